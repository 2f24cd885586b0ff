"""The one form in which a two-eye classifier and its segmenters see every photograph."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import cv2
import numpy as np

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.enhance import clahe
from ocularzoo.imaging.fov import Box, FieldOfView
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.resize import resize

# Shares of the field's size. Cropping off a thinner border than _THIN would only blur the rest.
_MARGIN, _THIN = 0.004, 0.016
_SIZES_PX = range(32, 2049, 32)


@dataclass(frozen=True)
class EyeForm:
    """The field of view, stretched over a square, on black.

    Attributes:
        size: Side of the square in pixels.
        jpeg_quality: Compress as the training photographs were. None loses nothing.
        clahe: Equalise the lightness for the classifier. The segmenters enhance for themselves.
    """

    size: int = 480
    jpeg_quality: int | None = None
    clahe: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.size, int) or self.size not in _SIZES_PX:
            raise OcularZooError(
                f"size is {self.size!r}; give a multiple of 32, up to {_SIZES_PX[-1]} pixels"
            )
        if self.jpeg_quality is not None and self.jpeg_quality not in range(1, 101):
            raise OcularZooError(f"jpeg_quality is {self.jpeg_quality!r}; give 1 to 100, or None")

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> EyeForm:
        if unknown := set(settings) - {field.name for field in fields(cls)}:
            raise OcularZooError(
                f"preprocessing takes size, jpeg_quality and clahe, not {min(unknown)!r}"
            )
        return cls(**settings)

    def encode(self, rgb: np.ndarray, fov: FieldOfView) -> bytes:
        """A photograph in this form, as the content of a JPEG or PNG file."""
        box = window_of(fov)
        square = resize(rgb[box.slices], self.size, self.size, enlarge=cv2.INTER_CUBIC)
        picture = square * fov.mask(box, square.shape)[..., None]
        if self.jpeg_quality is None:
            return cv2.imencode(".png", picture[..., ::-1])[1].tobytes()
        return encode_jpeg(picture, self.jpeg_quality)

    def canvas(self, picture: np.ndarray) -> np.ndarray:
        """What the classifier sees of a decoded picture."""
        return clahe(picture) if self.clahe else picture


def decode_picture(content: bytes) -> np.ndarray:
    picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB)
    assert picture is not None
    return picture


def window_of(fov: FieldOfView) -> Box:
    """The part of a photograph that its form shows."""
    box = fov.box
    size, frame = np.array([box.width, box.height]), np.array([fov.frame.width, fov.frame.height])
    low = np.array([box.left, box.top])
    high = low + size
    low = np.where(low <= _THIN * size, 0, low - _MARGIN * size).round()
    high = np.where(frame - high <= _THIN * size, frame, high + _MARGIN * size).round()
    return Box(*map(int, (*low, *(high - low))))
