#!/usr/bin/env python
"""Time `lesions-fast` against its teacher on IDRiD's test photographs, from pixels to masks."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from timing import side_by_side

import ocularzoo
from ocularzoo.imaging.photo import read_photo


def segment(model: Any, photos: list[np.ndarray]) -> list[dict[str, np.ndarray]]:
    return [model.predict(photo).masks for photo in photos]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    options = parser.parse_args()
    paths = sorted(options.data_root.glob("IDRiD/A. Segmentation/1*/b*/*.jpg"))[:4]
    photos = [read_photo(path).rgb for path in paths]
    models = {name: ocularzoo.load(name) for name in ("lesions", "lesions-fast")}
    seconds = side_by_side({n: partial(segment, model, photos) for n, model in models.items()}, 3)
    for name, total in seconds.items():
        print(f"{name}: {total / len(photos) * 1000:.0f} ms, {seconds['lesions'] / total:.1f}x")


if __name__ == "__main__":
    main()
