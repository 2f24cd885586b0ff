#!/usr/bin/env python
"""Let a model label arteries and veins for self-training, on cameras that have no such labels.

A vessel is marked uncertain if the model is unsure, or changes its mind on the turned picture.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

import ocularzoo
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.resize import shrink_to

PHOTOS = (
    "Drishti-GS/Training/Images/*",
    "CHASE_DB1/Image_0[1-4]?.jpg",
    "IDRiD/A. Segmentation/1. Original Images/a. Training Set/*",
)
SIDE_PX = 1024
SURE = 0.75
MOST_UNCERTAIN = 0.45


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the zoo name of the first stage")
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--out", type=Path, default=Path("work_dirs/model_labelled_av"))
    options = parser.parse_args()
    photos = [path for pattern in PHOTOS for path in sorted(options.data_root.glob(pattern))]
    if not photos:
        parser.error(f"{options.data_root} holds none of {PHOTOS}")
    for folder in (options.out / "images", options.out / "masks"):
        folder.mkdir(parents=True, exist_ok=True)

    model = ocularzoo.load(options.model)
    for photo in tqdm(photos):
        rgb = shrink_to(read_photo(photo).rgb, SIDE_PX)
        result, turned = model.predict(rgb), model.predict(rgb.swapaxes(0, 1))
        if result.status != "ok":
            continue
        artery, vein = result.masks.values()
        vessels = artery | vein
        likeliest = np.maximum(*map(result.placement.restore, result.canvas_probabilities.values()))
        agreed = (artery == turned.masks["artery"].T) & (vein == turned.masks["vein"].T)
        uncertain = vessels & ~(agreed & (likeliest > SURE))
        if uncertain.sum() > MOST_UNCERTAIN * vessels.sum():
            continue
        # RITE's colours: green is both, and white is uncertain.
        colours = np.dstack([artery & ~vein, artery & vein, vein & ~artery]) | uncertain[..., None]
        Image.fromarray(rgb).save(options.out / "images" / f"{photo.stem}.png", compress_level=1)
        Image.fromarray(colours * np.uint8(255)).save(options.out / "masks" / f"{photo.stem}.png")


if __name__ == "__main__":
    main()
