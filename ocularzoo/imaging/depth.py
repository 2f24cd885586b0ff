"""Samples of more than 8 bits: decode those that Pillow would cut, and reduce them to 8."""

from typing import IO

import cv2
import numpy as np
from PIL import ExifTags, Image

from ocularzoo.errors import InputError

# The markers SOC and SIZ, and the place of the first channel's depth after them.
_JPEG2000_START, _JPEG2000_DEPTH = b"\xff\x4f\xff\x51", slice(38, 39)


def to_8_bits(pixels: np.ndarray, stated_bits: int | None = None) -> np.ndarray:
    """Without `stated_bits`, of 8 or more, the brightest pixel tells the depth."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind not in "buif" or not np.isfinite(pixels).all() or pixels.min() < 0:
        raise InputError("pixel values must be finite numbers, none of them negative")
    if pixels.dtype.kind in "bf" and pixels.max() <= 1:
        return np.rint(pixels * 255).astype(np.uint8)
    depth = stated_bits or _used_bits(pixels)
    return (pixels.astype(np.uint32) >> (depth - 8)).clip(max=255).astype(np.uint8)


def _used_bits(pixels: np.ndarray) -> int:
    """Cameras store 10, 12 or 14 bits in 16, and most files do not say which."""
    bits = int(pixels.max()).bit_length()
    # Text that is burnt in at full white says nothing about the camera.
    below_white = int(pixels.max(where=pixels != 65535, initial=0)).bit_length()
    bits = below_white if 8 < below_white <= 12 else bits
    return max(bits + bits % 2, 8)


def has_deep_colour(image: Image.Image) -> bool:
    """Pillow keeps the top 8 bits of 16-bit colour, which leaves 4 bits of a 12-bit camera.

    Ask before the image is loaded.
    """
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        tags = image.getexif()
        deep = bool(np.max(tags.get(ExifTags.Base.BitsPerSample, 8)) > 8)
        if deep and tags.get(ExifTags.Base.PlanarConfiguration) == 2:
            raise InputError("16-bit TIFF with separate colour planes; save it interleaved")
        return deep
    if image.format == "JPEG2000":
        image.fp.seek(0)  # type: ignore[attr-defined]
        sizes = image.fp.read().partition(_JPEG2000_START)[2]  # type: ignore[attr-defined]
        return sizes[_JPEG2000_DEPTH] > b"\x07"  # the bits, less one
    decoder_arguments = image.tile[0].args if image.format in ("PNG", "PPM") else None  # type: ignore[attr-defined]
    return ";16" in str(decoder_arguments) or "65535" in str(decoder_arguments)


def decode_deep_colour(file: IO[bytes]) -> np.ndarray:
    """HxWx3 RGB or HxWx4 RGBA, with all its bits."""
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None or pixels.ndim != 3:
        raise InputError("the 16-bit image is damaged or truncated")
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
