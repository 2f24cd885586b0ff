"""Read masks into the one multi-label form: HxWxC, a channel per class, which may overlap.

In memory a channel holds 0, 1 or IGNORE. In a file, 255 means "ignore" only if a legend says so.
"""

import tokenize
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from ocularzoo.errors import InputError
from ocularzoo.imaging import labelme
from ocularzoo.imaging.legends import Legend, read_labels
from ocularzoo.imaging.limits import check_file, check_pixel_count, content_hash, naming
from ocularzoo.imaging.mask_image import (
    COLOUR_TOLERANCE,
    MaskImage,
    corners,
    has_patch,
    name_values,
    read_mask_image,
)
from ocularzoo.imaging.raster import turn_upright

_FEWEST_SHADES = 8


def read_masks(
    source: Path | Sequence[Path], classes: Sequence[str], legend: Legend | None = None
) -> np.ndarray:
    """Read one file per class, an HxWxC `.npy` file, LabelMe's JSON or a label image as HxWxC.

    Without a legend, a label image is read by its classes: one class as a binary mask, `disc`
    and `cup` from 0/128/255, `artery` and `vein` from colours, and others as 0 for the
    background and 1 to C.

    Raises:
        InputError: Naming the file, if it is unreadable or holds a value with no meaning.
    """
    if isinstance(source, Path) and source.suffix.lower() == labelme.SUFFIX:
        with _opening(source):
            return labelme.read_labelme(source, classes)
    if legend is not None and (not isinstance(source, Path) or source.suffix.lower() == ".npy"):
        raise InputError(f"{source}: a legend applies to one label image, not to masks per class")
    if not isinstance(source, Path):
        channels = [read_binary_mask(path) for path in source]
        for path, channel in zip(source, channels, strict=True):
            if channel.shape != channels[0].shape:
                raise InputError(f"{path}: its size differs from that of {source[0]}")
        return np.dstack(channels).view(np.uint8)
    if legend is None and len(classes) == 1:
        return read_binary_mask(source)[..., None].view(np.uint8)
    with _opening(source):
        if source.suffix.lower() == ".npy":
            return _read_array(source, len(classes)).view(np.uint8)
        return read_labels(read_mask_image(source), classes, legend)


def read_binary_mask(path: Path) -> np.ndarray:
    """Read 0/1, 0/255, one colour on black, a palette, 1-bit or JPEG as an HxW boolean mask."""
    with _opening(path):
        if path.suffix.lower() == ".npy":
            return _read_array(path, 1)[..., 0]
        return _foreground(read_mask_image(path))


def read_soft_masks(paths: Sequence[str], level: int) -> np.ndarray:
    """Read one grey map of agreement per class as HxWxC uint8: 1 from `level` up."""
    channels = []
    for path in map(Path, paths):
        with _opening(path):
            channels.append(read_mask_image(path).colours[..., 0] >= level)
    return np.dstack(channels).view(np.uint8)


def mask_hash(path: Path) -> str:
    """Of its content. An InputError names the file, which is not the photograph of its row."""
    with naming(path):
        return content_hash(path)


def fit_mask(mask: np.ndarray, shape: Sequence[int], orientation: int) -> np.ndarray:
    """Upright, for a photograph of this shape and EXIF turn. Raises InputError for another size."""
    height, width = shape[:2]
    if mask.shape[:2] == (height, width):
        return mask
    # A tool that ignores EXIF draws its masks on the unturned pixels.
    turned = turn_upright(mask, orientation)
    if turned.shape[:2] == (height, width):
        return turned
    raise InputError(
        f"the mask is {mask.shape[1]} x {mask.shape[0]}, but the photograph is {width} x {height}"
    )


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    with naming(path):
        check_file(path)
        yield


def _read_array(path: Path, class_count: int) -> np.ndarray:
    try:
        array = np.atleast_3d(np.lib.format.open_memmap(path, "r"))
    except (OSError, ValueError, EOFError, SyntaxError, TypeError, tokenize.TokenError) as error:
        raise InputError(f"not a plain NumPy array: {error}") from error
    if array.dtype.kind not in "buif" or not array.size:
        raise InputError(f"expected numbers, but it holds {array.size} of the type {array.dtype}")
    if array.ndim != 3 or array.shape[2] != class_count:
        raise InputError(f"expected the shape HxWx{class_count}, but it is {array.shape}")
    check_pixel_count(*array.shape[:2])
    unknown = (array != 0) & (array != (255 if array.max() == 255 else 1))
    if unknown.any():
        found = name_values(array[unknown])
        raise InputError(f"expected 0 and 1, or 0 and 255, but it also holds {found}")
    return np.asarray(array != 0)


def _foreground(image: MaskImage) -> np.ndarray:
    level = image.colours[..., 0] if image.grey else np.maximum.reduce(cv2.split(image.colours))
    shades = np.flatnonzero(cv2.calcHist([level], [0], None, [256], [0, 256]))
    low, high = int(shades[0]), int(shades[-1])
    is_colour_map = not image.grey and low > COLOUR_TOLERANCE
    if is_colour_map and image.indices is not None and image.indices.max() <= 1:
        return image.indices[..., 0] == 1
    if high <= 1:
        return level == 1
    # A colour may have any brightness; a grey foreground is white.
    full = 255 if image.grey else high
    mask = level > full // 2
    if high > 128 and (image.lossy or len(shades) >= _FEWEST_SHADES):
        # Compression and resizing leave many shades along edges; a stray label covers an area.
        clear = not has_patch((level > 0.19 * full) & (level < 0.81 * full))
    else:
        off, on = shades <= COLOUR_TOLERANCE, shades >= full - COLOUR_TOLERANCE
        clear = bool((off | on).all() and off.sum() <= 1)
        if clear and not image.grey:
            clear = bool(np.ptp(image.colours[mask], axis=0).max() <= 2 * COLOUR_TOLERANCE)
    if not clear:
        raise InputError(
            "a binary mask holds 0 and 1, 0 and 255, or one colour on black, but this one holds "
            f"the {name_values(image.colours[level > low] if high > low else image.colours[0])}. "
            "Save it in black and white or, for training, give the dataset a legend"
        )
    if corners(mask).all() and 0.5 < mask.mean() < 1:
        raise InputError(
            "the background looks white, so the mask may be inverted. Invert it or, for training, "
            "give the dataset a legend"
        )
    return mask
