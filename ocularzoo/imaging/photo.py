"""Read a photograph as upright 8-bit RGB, whatever its format."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import cv2
import numpy as np
from PIL import ExifTags, Image

from ocularzoo.errors import InputError
from ocularzoo.imaging.depth import decode_deep_colour, has_deep_colour, to_8_bits
from ocularzoo.imaging.limits import check_file, check_pixel_count, reading
from ocularzoo.imaging.raster import exif_orientation, open_raster, turn_upright

MIN_SIDE_PX = 16
_PHOTOMETRIC, _WHITE_IS_ZERO = ExifTags.Base.PhotometricInterpretation, 0


@dataclass(frozen=True)
class Photo:
    """Upright HxWx3 uint8 RGB pixels, and the only metadata that is ever read from a file.

    `orientation` is the EXIF turn that was applied; `pixel_spacing_mm` is (row, column).
    """

    rgb: np.ndarray
    orientation: int = 1
    laterality: Literal["L", "R"] | None = None
    pixel_spacing_mm: tuple[float, float] | None = None


def read_photo(source: Path | str | IO[bytes]) -> Photo:
    """Read a file by its content, not its extension.

    Raises:
        InputError: With the cause, if the file is missing, damaged, too large or no image.
    """
    if isinstance(source, Path | str):
        with _open(Path(source)) as file:
            return read_photo(file)
    if _is_dicom(source):
        from ocularzoo.imaging.dicom import read_dicom

        pixels, laterality, spacing = read_dicom(source)
        return Photo(to_rgb8(pixels), laterality=laterality, pixel_spacing_mm=spacing)
    with open_raster(source) as image:
        deep_colour = has_deep_colour(image)
        orientation = exif_orientation(image)
        pixels = decode_deep_colour(source) if deep_colour else decode_pixels(image)
    return Photo(turn_upright(to_rgb8(pixels), orientation), orientation)


def read_identity(path: Path) -> tuple[object | None, str | None]:
    """From a DICOM header: what one patient's files share, and the eye. Never store the first."""
    try:
        with _open(path) as file:
            if not _is_dicom(file):
                return None, None
            from ocularzoo.imaging.dicom import identity

            return identity(file)
    except InputError:
        return None, None


def to_rgb8(pixels: np.ndarray) -> np.ndarray:
    """Bring HxW grey or HxWxC grey, RGB or RGBA pixels of any depth to HxWx3 uint8."""
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4):
        raise InputError(f"expected HxW, HxWx3 or HxWx4 pixels, but the shape is {pixels.shape}")
    height, width, channels = pixels.shape
    check_pixel_count(width, height)
    if min(width, height) < MIN_SIDE_PX:
        raise InputError(f"the image is {width} x {height}; each side needs {MIN_SIDE_PX} pixels")
    if channels == 4:
        # Whatever colour hides under full transparency is no part of the picture.
        visible = pixels[..., 3:] > 0
        pixels = pixels[..., :3] * visible if visible.any() else pixels[..., :3]
    pixels = np.ascontiguousarray(to_8_bits(pixels))
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if channels == 1 else pixels


def _open(path: Path) -> IO[bytes]:
    check_file(path)
    with reading():
        return path.open("rb")


def _is_dicom(file: IO[bytes]) -> bool:
    with reading():
        signature = file.read(132)[128:]
    file.seek(0)
    return signature == b"DICM"


def decode_pixels(image: Image.Image) -> np.ndarray:
    if image.mode.startswith("I;16") and image.getexif().get(_PHOTOMETRIC) == _WHITE_IS_ZERO:
        return 255 - to_8_bits(np.asarray(image))  # Pillow inverts only up to 8 bits
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        return np.asarray(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))
