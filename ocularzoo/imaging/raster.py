"""Open raster files with Pillow, for photographs and masks alike."""

import itertools
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageSequence, UnidentifiedImageError

from ocularzoo.errors import InputError
from ocularzoo.imaging.limits import TOO_MANY_PIXELS, check_pixel_count

# Pillow knows more formats, some of which start outside programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
_TURNS = {3: cv2.ROTATE_180, 6: cv2.ROTATE_90_CLOCKWISE, 8: cv2.ROTATE_90_COUNTERCLOCKWISE}
_REDUCED = 1  # a bit of NewSubfileType
_DECODING_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    LookupError,
    TypeError,
    RuntimeError,
    struct.error,
)

# The limit in limits.py applies instead.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def open_raster(source: Path | IO[bytes]) -> Iterator[Image.Image]:
    """Open an image lazily. Damage found while the block decodes it becomes an InputError too."""
    try:
        with _identify(source) as image:
            check_pixel_count(*image.size)
            _check_single_picture(image)
            yield image
    except UnidentifiedImageError:
        raise InputError(
            "the file is damaged, is a TIFF with more than 16 bits per colour (such as floats), or "
            "is none of JPEG, PNG, TIFF, BMP, GIF, PPM, WebP, JPEG 2000, AVIF, HEIC and DICOM"
        ) from None
    except Image.DecompressionBombError:
        raise InputError(TOO_MANY_PIXELS) from None
    except PermissionError:
        raise InputError("there is no permission to read the file") from None
    except _DECODING_ERRORS as error:
        raise InputError(f"the image is damaged or truncated: {error}") from error


def exif_orientation(image: Image.Image) -> int:
    """The turn (EXIF 1 to 8) that the pixels still need; Pillow turns TIFF and HEIC as it loads."""
    image.load()
    orientation = image.getexif().get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1


def turn_upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in _TURNS and pixels.dtype == np.uint8 and pixels.shape[2:] == (3,):
        return cv2.rotate(pixels, _TURNS[orientation])  # five times as fast as NumPy
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def _identify(source: Path | IO[bytes]) -> Image.Image:
    try:
        return Image.open(source, formats=_FORMATS)
    except UnidentifiedImageError:
        import pillow_heif  # slow to import, and rarely needed

        pillow_heif.register_heif_opener()
        return Image.open(source, formats=("HEIF",))


def _check_single_picture(image: Image.Image) -> None:
    """Further frames may be previews, but one that is as large as the first is another picture."""
    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _REDUCED:
        raise InputError(
            "the file starts with a small preview, as a camera's raw files do; export the "
            "photograph as TIFF, PNG or JPEG"
        )
    if image.format in ("MPO", "HEIF") or not getattr(image, "is_animated", False):
        return
    width, height = image.size
    further = itertools.islice(ImageSequence.Iterator(image), 1, None)
    if any(frame.width * frame.height >= width * height for frame in further):
        raise InputError("the file holds several pictures; save each as its own file")
    image.seek(0)
