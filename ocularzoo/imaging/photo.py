"""Read a photograph as upright 8-bit RGB, whatever its format."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import cv2
import numpy as np
from PIL import ExifTags, Image

from ocularzoo.errors import InputError
from ocularzoo.imaging.limits import check_file, check_pixel_count, reading
from ocularzoo.imaging.raster import exif_orientation, open_raster, turn_upright

MIN_SIDE_PX = 16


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
        deep_colour = _has_deep_colour(image)
        orientation = exif_orientation(image)
        pixels = _decode_deep_colour(source) if deep_colour else decode_pixels(image)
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
    pixels = np.ascontiguousarray(_to_8_bits(pixels))
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if channels == 1 else pixels


def _to_8_bits(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind not in "buif" or not np.isfinite(pixels).all() or pixels.min() < 0:
        raise InputError("pixel values must be finite numbers, none of them negative")
    if pixels.dtype.kind in "bf" and pixels.max() <= 1:
        return np.rint(pixels * 255).astype(np.uint8)
    # Cameras store 10, 12 or 14 bits in 16 and the file does not say which.
    used_bits = int(pixels.max()).bit_length()
    # Text that is burnt in at full white says nothing about the camera.
    below_white = int(pixels.max(where=pixels != 65535, initial=0)).bit_length()
    used_bits = below_white if 8 < below_white <= 12 else used_bits
    depth = max(used_bits + used_bits % 2, 8)
    return (pixels.astype(np.uint32) >> (depth - 8)).clip(max=255).astype(np.uint8)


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
    if image.mode in ("RGB", "RGBA", "I", "F") or image.mode.startswith("I;16"):
        return np.asarray(image)
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _has_deep_colour(image: Image.Image) -> bool:
    """Pillow keeps the top 8 bits of 16-bit colour, which leaves 4 bits of a 12-bit camera."""
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        tags = image.getexif()
        deep = bool(np.max(tags.get(ExifTags.Base.BitsPerSample, 8)) > 8)
        if deep and tags.get(ExifTags.Base.PlanarConfiguration) == 2:
            raise InputError("16-bit TIFF with separate colour planes; save it interleaved")
        return deep
    decoder_arguments = image.tile[0].args if image.format in ("PNG", "PPM") else None  # type: ignore[attr-defined]
    return ";16" in str(decoder_arguments) or "65535" in str(decoder_arguments)


def _decode_deep_colour(file: IO[bytes]) -> np.ndarray:
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None or pixels.ndim != 3:
        raise InputError("the 16-bit image is damaged or truncated")
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
