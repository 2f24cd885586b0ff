#!/usr/bin/env python
"""Time the whole `ocularzoo predict` command against the bare eager network on four flips.

The baseline is how Little W-Net predicts, without its reading, resizing, writing and start-up.
The photographs are DRIVE's test half three times over, and the written masks are scored.
"""

import argparse
import csv
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from timing import run_command, seconds_of, side_by_side

from ocularzoo.datasets import DriveVesselDataset
from ocularzoo.imaging.flips import FLIP_AXES
from ocularzoo.imaging.masks import read_binary_mask
from ocularzoo.models import WNet

COPIES = 3
BASELINE_IMAGES = 5


def eager_four_flips() -> Callable[[], None]:
    network = WNet().to(memory_format=torch.contiguous_format).eval()
    image = torch.rand(1, 3, 512, 512)

    @torch.no_grad()
    def run() -> None:
        for axes in FLIP_AXES * BASELINE_IMAGES:
            flipped = image.flip(axes)
            network.second(torch.cat([flipped, network.first(flipped)], 1)).sigmoid().flip(axes)

    return run


def pooled_dice(out: Path, samples: dict[str, dict[str, str]]) -> float:
    overlap = size = 0
    with (out / "results.csv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table):
            sample = samples[row["file"]]
            fov = read_binary_mask(Path(sample["fov_path"]))
            truth = read_binary_mask(Path(sample["seg_map_path"]))[fov]
            mask = read_binary_mask(out / row["mask_vessel"])[fov]
            overlap += int(np.count_nonzero(truth & mask))
            size += int(np.count_nonzero(truth) + np.count_nonzero(mask))
    return 2 * overlap / size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", required=True, help="DRIVE's folder, or its parent")
    parser.add_argument("--model", default="wnet-drive")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    dataset = DriveVesselDataset(options.data_root, "test")

    with tempfile.TemporaryDirectory() as scratch:
        photos, out = Path(scratch, "photos"), Path(scratch, "out")
        photos.mkdir()
        samples = {}
        for number in range(COPIES * len(dataset)):
            sample = dataset.get_data_info(number % len(dataset))
            samples[str(shutil.copy(sample["img_path"], photos / f"{number}.tif"))] = sample

        def command(*flags: str) -> None:
            shutil.rmtree(out, ignore_errors=True)
            call = ("predict", options.model, photos, "--out", out, "--device", "cpu", *flags)
            run_command(*call, home=Path(scratch, "home"))

        first = seconds_of(command) / len(samples)
        dice = {"one pass": pooled_dice(out, samples)}
        seconds = side_by_side(
            {"eager": eager_four_flips(), "one pass": command, "--tta": lambda: command("--tta")},
            options.rounds,
        )
        dice["--tta"] = pooled_dice(out, samples)

    baseline = seconds.pop("eager") / BASELINE_IMAGES
    print(f"eager network alone, four flips at 512 px: {baseline * 1000:.0f} ms per image")
    for name, total in seconds.items():
        each = total / len(samples)
        print(f"{name}: {each * 1000:.0f} ms, {baseline / each:.1f}x, Dice {dice[name]:.4f}")
    print(f"first run, which exports the graph: {first * 1000:.0f} ms, {baseline / first:.1f}x")


if __name__ == "__main__":
    main()
