"""Legends: which classes each value of a label image stands for."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np

from ocularzoo.errors import InputError
from ocularzoo.imaging.mask_image import (
    COLOUR_TOLERANCE,
    MaskImage,
    corners,
    has_patch,
    name_values,
)

IGNORE = 255

# Pairs of a grey value, palette index or (R, G, B), and the classes that it stands for.
Legend = Sequence[tuple[int | Sequence[int], Sequence[str] | Literal["ignore"]]]

LEGEND_ADVICE = "Give the dataset a legend that says what each value means"
_MOST_STRAY_PIXELS = 10
_ARTERY_VEIN: Legend = (
    ((0, 0, 0), ()),
    ((255, 0, 0), ("artery",)),
    ((0, 0, 255), ("vein",)),
    ((0, 255, 0), ("artery", "vein")),
    ((255, 0, 255), ("artery", "vein")),
    ((255, 255, 255), "ignore"),
)


def read_labels(image: MaskImage, classes: Sequence[str], legend: Legend | None) -> np.ndarray:
    """HxWxC uint8 of 0, 1 and IGNORE. Without a legend, the usual one for these classes."""
    if legend is None and set(classes) == {"artery", "vein"} and not image.grey:
        # The public sets hold stray shades of these colours.
        pure = np.where(image.colours > image.colours.max() // 2, 255, 0).astype(np.uint8)
        if corners(pure).all():
            raise InputError(
                f"white means uncertain, but here it is the background. {LEGEND_ADVICE}"
            )
        # RITE has a few cyan or yellow pixels between two labels. More would be a label itself.
        mixed = (pure[..., 1] > 0) & (pure[..., 0] != pure[..., 2])
        if np.count_nonzero(mixed) <= _MOST_STRAY_PIXELS:
            pure[mixed] = 255
        return _apply_legend(MaskImage(pure, None, image.lossy), classes, _ARTERY_VEIN)
    labels = _apply_legend(image, classes, legend or _usual_legend(image, classes))
    if legend is None and set(classes) == {"disc", "cup"}:
        disc, cup = (labels[..., classes.index(name)] for name in ("disc", "cup"))
        if cup.any() and np.array_equal(disc, cup):
            raise InputError(
                f"the mask has no rim (128), so it marks only one class. {LEGEND_ADVICE}"
            )
    return labels


def _usual_legend(image: MaskImage, classes: Sequence[str]) -> Legend:
    grey = image.colours[..., 0]
    if set(classes) == {"disc", "cup"}:
        if grey.max() <= 2 or (image.indices is not None and not image.grey):
            return ((0, ()), (1, ("disc",)), (2, ("disc", "cup")))
        # The rim is always 128; sets differ on whether black or white is the background.
        background = 255 if np.median(corners(grey)) > 128 else 0
        return tuple(
            ((value,) * 3, names)
            for value, names in (
                (background, ()),
                (128, ("disc",)),
                (255 - background, ("disc", "cup")),
            )
        )
    return ((0, ()), *((index, (name,)) for index, name in enumerate(classes, start=1)))


def _apply_legend(image: MaskImage, classes: Sequence[str], legend: Legend) -> np.ndarray:
    keys = np.array([np.broadcast_to(key, 3) for key, _ in legend], np.int16)
    by_number = all(isinstance(key, int) for key, _ in legend)
    pixels = image.colours
    if by_number and image.indices is not None:
        # A grey palette shows the numbers themselves, in whatever order it was saved.
        shows_numbers = image.grey and np.isin(pixels, keys).all()
        pixels = pixels if shows_numbers else image.indices
    gaps = np.abs(keys[:, None] - keys).max(axis=2)
    smallest_gap = int(gaps[gaps > 0].min(initial=255))
    if image.lossy and smallest_gap < 64 and len(np.unique(pixels)) > len(keys):
        raise InputError("lossy compression has mixed up the mask's values; export it as PNG")
    tolerance = 48 if image.lossy else COLOUR_TOLERANCE
    tolerance = tolerance if smallest_gap > 2 * tolerance else 0

    channels = cv2.split(pixels.astype(np.int16))
    nearest = np.zeros(pixels.shape[:2], np.uint8)
    best = np.full(pixels.shape[:2], 256, np.int16)
    for position, key in enumerate(keys):
        distance = np.maximum.reduce(
            [np.abs(channels[i % len(channels)] - key[i]) for i in range(3)]
        )
        nearest[distance < best] = position
        best = np.minimum(best, distance)
    unknown = best > tolerance
    if has_patch(unknown) if image.lossy else unknown.any():
        known = ", ".join(str(key) for key, _ in legend)
        raise InputError(
            f"the mask holds the unknown {name_values(pixels[unknown])}; the known values are "
            f"{known}. {LEGEND_ADVICE}"
        )
    return np.array([_channels(names, classes) for _, names in legend], np.uint8)[nearest]


def _channels(names: Sequence[str], classes: Sequence[str]) -> list[int]:
    if names == "ignore":
        return [IGNORE] * len(classes)
    if isinstance(names, str) or not set(names) <= set(classes):
        raise InputError(f"the legend has {names!r}; give 'ignore' or a list of {list(classes)}")
    return [int(name in names) for name in classes]
