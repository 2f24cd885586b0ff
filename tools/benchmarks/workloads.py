"""The photographs that every path is timed on. No speed was tuned on them."""

import random
import shutil
from itertools import cycle
from pathlib import Path

import cv2
from PIL import Image, ImageOps

from ocularzoo.imaging.gazes import GAZES
from ocularzoo.imaging.mask_png import encode_mask
from ocularzoo.imaging.photo import read_photo

_LARGE = (6000, 4000)
# The first pattern gives the small photograph, and the last the one that is enlarged.
_SOURCES = {
    "fundus": ("CSDI/images/*", "IDRiD-centres/*/*.jpg", "ODIR-5K/camera_originals/*"),
    "outer": ("EyeParts/rendered/images/*", "EyeParts/real/images/*"),
}


def write_workloads(data_root: Path, folder: Path, counts: dict[str, int]) -> None:
    """FOLDER/KIND/CASE for `small`, `large` and the batches named; masks go in CASE-masks."""
    for kind, patterns in _SOURCES.items():
        sets = [sorted(data_root.glob(pattern)) for pattern in patterns]
        if not all(sets):
            raise SystemExit(f"{data_root} must hold {', '.join(patterns)}")
        pool = [path for paths in sets for path in paths]
        random.Random(0).shuffle(pool)
        large = folder / f"{kind}.jpg"
        ImageOps.pad(Image.open(sets[-1][0]).convert("RGB"), _LARGE).save(large, quality=92)
        cases = {"small": [sets[0][0]], "large": [large]}
        cases |= {
            case: [path for _, path in zip(range(count), cycle(pool), strict=False)]
            for case, count in counts.items()
        }
        for case, sources in cases.items():
            (folder / kind / case).mkdir(parents=True)
            for number, source in enumerate(sources):
                photo = folder / kind / case / f"{_name(kind, number)}{source.suffix}"
                shutil.copyfile(source, photo)
                if kind == "fundus":
                    _write_mask(photo)


def _name(kind: str, number: int) -> str:
    """Neighbours are a patient's two eyes, or a subject's ten views."""
    if kind == "fundus":
        return f"{number // 2:04}_{('left', 'right')[number % 2]}"
    return f"S{number // 10:04}_{'LR'[number % 2]}_{list(GAZES)[number // 2 % 5]}"


def _write_mask(photo: Path) -> None:
    """The dark lines, which cost as much to read and score as an expert's vessels."""
    green = cv2.extractChannel(read_photo(photo).rgb, 1)
    dark = cv2.subtract(cv2.blur(green, (len(green) // 30,) * 2), cv2.blur(green, (3, 3))) > 4
    masks = photo.parent.with_name(f"{photo.parent.name}-masks")
    masks.mkdir(exist_ok=True)
    (masks / f"{photo.stem}.png").write_bytes(encode_mask(dark))
