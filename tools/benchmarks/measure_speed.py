#!/usr/bin/env python
"""Time `ocularzoo.measure` against VascX and PVBM on the same 1,024 px masks, from their files.

The masks are the experts' arteries and veins of HRF's test images, with the models' disc and cup.
The peers need an environment of their own:

    python3 -m venv peers && peers/bin/pip install retinalysis-vascx==2.1.0 pvbm==3.0.1.8
"""

import argparse
import json
import math
import subprocess
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from labelled import labelled_photos
from PIL import Image
from timing import side_by_side

import ocularzoo
from ocularzoo.datasets import HRFArteryVeinDataset
from ocularzoo.imaging.fov import find_field_of_view
from ocularzoo.imaging.mask_png import encode_mask
from ocularzoo.imaging.resize import shrink_to

SIDE_PX = 1024
MASKS = ("vessel", "artery", "vein", "disc", "cup", "fov")


def squared(pixels: np.ndarray) -> np.ndarray:
    small = shrink_to(pixels, SIDE_PX)
    return np.pad(small, [(0, SIDE_PX - len(small))] + [(0, 0)] * (small.ndim - 1))


def write_masks(folder: Path, rgb: np.ndarray, labels: np.ndarray) -> None:
    artery, vein = np.moveaxis(squared((labels == 1) * np.uint8(255)) > 127, 2, 0)
    rgb = squared(rgb)
    masks = ocularzoo.load("disc-cup").predict(rgb).masks
    masks |= {"artery": artery, "vein": vein, "vessel": artery | vein}
    masks["fov"] = find_field_of_view(rgb).mask()
    folder.mkdir()
    for name, mask in masks.items():
        (folder / f"{name}.png").write_bytes(encode_mask(mask))
    Image.fromarray(artery + np.uint8(2) * vein).save(folder / "artery_vein.png")
    fovea = ocularzoo.load("landmarks").predict(rgb).fovea
    (folder / "fovea.json").write_text(json.dumps([fovea.x, fovea.y]))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data-root", default="data")
    parser.add_argument("--peers", required=True, help="the Python of the peers' environment")
    parser.add_argument("--eyes", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    command = [options.peers, str(Path(__file__).with_name("peer_server.py"))]
    finite: dict[str, int] = {}
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as peers,
    ):
        folders = [Path(scratch, str(number)) for number in range(options.eyes)]
        photos = labelled_photos(HRFArteryVeinDataset(options.data_root, "test"))
        for folder, photo in zip(folders, islice(photos, options.eyes), strict=True):
            write_masks(folder, *photo)

        def ours() -> None:
            for folder in folders:
                masks = {name: np.asarray(Image.open(folder / f"{name}.png")) > 0 for name in MASKS}
                fovea = json.loads((folder / "fovea.json").read_text())
                values = ocularzoo.measure(**masks, fovea=fovea)  # type: ignore[arg-type]
                finite["OcularZoo"] = sum(map(math.isfinite, values.values()))

        def theirs(peer: str) -> None:
            assert peers.stdin
            assert peers.stdout
            for folder in folders:
                print(json.dumps([peer, str(folder)]), file=peers.stdin, flush=True)
                finite[peer] = int(peers.stdout.readline())

        others = {peer: partial(theirs, peer) for peer in ("VascX", "PVBM")}
        seconds = side_by_side({"OcularZoo": ours, **others}, options.rounds)
    for name, total in seconds.items():
        each, ratio = total / options.eyes, total / seconds["OcularZoo"]
        print(f"{name}: {each * 1000:.0f} ms per eye, {ratio:.1f}x, {finite[name]} values")


if __name__ == "__main__":
    main()
