#!/usr/bin/env python
"""Let a model place the disc and the fovea in ODIR-5K's photographs, for self-training.

They add many cameras and diseases. A label is kept only if its geometry is an eye's and its side
is the one in the file's name. Patients whose number ends in 0 or 5 are left for testing.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from ocularzoo.imaging.sides import split_side
from ocularzoo.imaging.tables import write_csv
from ocularzoo.predict.loading import load_predictor
from ocularzoo.zoo.index import find_entry

PHOTOS = "ODIR-5K/preprocessed_images/*[1-46-9]_*.jpg"
# The checks below are strict, so faint spots may count: those are the cases worth learning.
THRESHOLD = 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the zoo name of the first stage")
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--out", type=Path, default=Path("work_dirs/model_labelled_centres.csv"))
    parser.add_argument("--every", type=int, default=3, help="take one photograph in so many")
    options = parser.parse_args()
    photos = sorted(options.data_root.glob(PHOTOS))[:: options.every]
    if not photos:
        parser.error(f"{options.data_root / PHOTOS} is missing")

    model = load_predictor(replace(find_entry(options.model), threshold=THRESHOLD))
    rows = []
    for photo in tqdm(photos):
        found = model.predict(photo)
        if found.disc and found.fovea and found.laterality == split_side(photo.stem)[1]:
            across, down = abs(found.fovea.x - found.disc.x), found.fovea.y - found.disc.y
            if 0.24 < across / len(found.rgb) < 0.45 and -0.25 < down / across < 0.45:
                rows.append({"image": photo.resolve(), "split": "train", **found.values})
    options.out.parent.mkdir(parents=True, exist_ok=True)
    write_csv(options.out, list(rows[0]), rows)
    print(f"Kept {len(rows)} of {len(photos)}")


if __name__ == "__main__":
    main()
