#!/usr/bin/env python
"""Time the whole `ocularzoo analyze` command against the bare eager W-Net on four flips.

The command's time holds its start, the reading, four models, every measurement, all files and
the report. Its peak memory is printed too.
"""

import argparse
import shutil
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path

from predict_speed import BASELINE_IMAGES, eager_four_flips
from timing import run_command, side_by_side

CAMERAS = {
    "DRIVE, 565 x 584": "DRIVE/test/images/*",
    "Drishti-GS, 1,024 px": "Drishti-GS/Test/Images/*",
    "HRF, 3,504 x 2,336": "HRF/images/*",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--photos", type=int, default=30, help="per camera")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    peak_mb: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as scratch:

        def command(camera: str) -> None:
            out = Path(scratch, "out")
            shutil.rmtree(out, ignore_errors=True)
            photos = Path(scratch, camera)
            peak_mb[camera] = run_command("analyze", photos, "--out", out, "--device", "cpu")

        for camera, pattern in CAMERAS.items():
            Path(scratch, camera).mkdir()
            photos = cycle(sorted(options.data_root.glob(pattern)))
            for number, photo in zip(range(options.photos), photos, strict=False):
                shutil.copyfile(photo, Path(scratch, camera, f"{number}{photo.suffix}"))
        commands = {camera: partial(command, camera) for camera in CAMERAS}
        seconds = side_by_side({"eager": eager_four_flips(), **commands}, options.rounds)
    baseline = seconds.pop("eager") / BASELINE_IMAGES
    print(f"eager network alone, four flips at 512 px: {baseline * 1000:.0f} ms per image")
    for camera, total in seconds.items():
        each = total / options.photos
        print(f"{camera}: {each * 1000:.0f} ms, {baseline / each:.2f}x, {peak_mb[camera]:.0f} MB")


if __name__ == "__main__":
    main()
