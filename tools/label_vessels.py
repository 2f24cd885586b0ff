#!/usr/bin/env python
"""Let a model label the training photographs of Drishti-GS and IDRiD, for self-training.

They add disc-centred views and heavy disease, which the vessel sets lack. IDRiD's own lesion
masks overrule the model, so its commonest mistake is unlearnt and not repeated.
"""

import argparse
import shutil
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

import ocularzoo
from ocularzoo.imaging.folders import list_files
from ocularzoo.imaging.fov import FieldOfView
from ocularzoo.imaging.mask_png import encode_mask
from ocularzoo.imaging.masks import read_binary_mask

PHOTO_FOLDERS = (
    "Drishti-GS/Training/Images",
    "IDRiD/A. Segmentation/1. Original Images/a. Training Set",
)
LESION_MASKS = "IDRiD/A. Segmentation/2. All Segmentation Groundtruths/a. Training Set/[1-4]*"


def without_rim_blots(mask: np.ndarray, fov: FieldOfView) -> np.ndarray:
    """Drop parts that never leave the rim: the first stage mistakes a camera's notch for them."""
    depth = cv2.distanceTransform(np.pad(fov.mask(), 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    parts = cv2.connectedComponents(mask.view(np.uint8))[1]
    return mask & np.isin(parts, parts[mask & (depth > 0.04 * fov.box.width)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the zoo name of the first stage")
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--out", type=Path, default=Path("work_dirs/model_labelled"))
    options = parser.parse_args()
    photos: list[Path] = []
    for folder in (options.data_root / name for name in PHOTO_FOLDERS):
        if not folder.is_dir():
            parser.error(f"{folder} is missing")
        photos += list_files(folder)
    for folder in (options.out / "images", options.out / "masks"):
        folder.mkdir(parents=True, exist_ok=True)

    model = ocularzoo.load(options.model)
    for photo in tqdm(photos):
        result = model.predict(photo, tta=True)
        if result.status != "ok":
            continue
        mask = result.masks["vessel"]
        for lesions in options.data_root.glob(f"{LESION_MASKS}/{photo.stem}_*"):
            mask &= ~read_binary_mask(lesions)
        mask = without_rim_blots(mask, result.placement.fov)
        shutil.copyfile(photo, options.out / "images" / photo.name)
        (options.out / "masks" / f"{photo.stem}.png").write_bytes(encode_mask(mask))


if __name__ == "__main__":
    main()
