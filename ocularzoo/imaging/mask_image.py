"""Decode a mask file's pixels, before any meaning is given to them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ocularzoo.errors import InputError
from ocularzoo.imaging.depth import decode_deep_colour, has_deep_colour
from ocularzoo.imaging.raster import exif_orientation, open_raster, turn_upright

COLOUR_TOLERANCE = 8  # GIF palettes turn black into (4, 2, 4)


@dataclass(frozen=True)
class MaskImage:
    """`colours` is uint8, HxWx1 if grey and else HxWx3. `indices` is HxWx1, from a palette."""

    colours: np.ndarray
    indices: np.ndarray | None
    lossy: bool

    @property
    def grey(self) -> bool:
        return bool(self.colours.shape[2] == 1)


def read_mask_image(path: Path) -> MaskImage:
    with open_raster(path) as image:
        colours = _small_numbers(path) if has_deep_colour(image) else None
        orientation = exif_orientation(image)
        colours = _colours(image) if colours is None else colours
        indices = np.asarray(image)[..., None] if image.mode == "P" else None
        lossy = image.format in ("JPEG", "MPO")
    if colours.shape[2] == 3:
        red, green, blue = cv2.split(colours)
        if max(cv2.absdiff(red, green).max(), cv2.absdiff(red, blue).max()) <= COLOUR_TOLERANCE:
            colours = np.maximum.reduce([red, green, blue])[..., None]
    upright_indices = None if indices is None else turn_upright(indices, orientation)
    return MaskImage(turn_upright(colours, orientation), upright_indices, lossy)


def corners(pixels: np.ndarray) -> np.ndarray:
    return pixels[[0, 0, -1, -1], [0, -1, 0, -1]]


def has_patch(pixels: np.ndarray) -> bool:
    """Whether an HxW selection covers an area, and not only edges and specks."""
    return bool(cv2.erode(pixels.view(np.uint8), np.ones((7, 7), np.uint8)).any())


def name_values(pixels: np.ndarray) -> str:
    """The first few distinct values of N or NxC pixels, for a message."""
    sample = pixels.reshape(len(pixels), -1)[:: max(len(pixels) // 10_000, 1)]
    distinct = np.unique(sample, axis=0).tolist()
    shown = ", ".join(str(row[0] if len(row) == 1 else tuple(row)) for row in distinct[:5])
    return f"value {shown}" if len(distinct) == 1 else f"values {shown}"


def _colours(image: Image.Image) -> np.ndarray:
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        return _narrow(np.asarray(image))[..., None]
    if image.has_transparency_data:
        return _flatten(np.asarray(image.convert("RGBA")))
    mode = "L" if image.mode in ("1", "L") else "RGB"
    return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))


def _small_numbers(path: Path) -> np.ndarray | None:
    """16-bit colour that lies wholly in its low 8 bits, which Pillow would read as black."""
    with path.open("rb") as file:
        colours = decode_deep_colour(file)[..., :3]
    return colours.astype(np.uint8) if 0 < colours.max() <= 255 else None


def _narrow(values: np.ndarray) -> np.ndarray:
    values = np.where(values == 65535, 255, values)
    narrow = values.clip(0, 255).astype(np.uint8)
    if (narrow != values).any():
        raise InputError(f"the mask holds the unknown {name_values(values[narrow != values])}")
    return narrow


def _flatten(rgba: np.ndarray) -> np.ndarray:
    """Transparent pixels are background, and a layer of one colour is drawn by its alpha."""
    colours, alpha = rgba[..., :3], rgba[..., 3:]
    visible = colours * (alpha > 0)
    if alpha.min() < alpha.max() and ((colours == colours[0, 0]).all() or not visible.any()):
        return np.ascontiguousarray(alpha)
    return visible
