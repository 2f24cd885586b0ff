"""From a photograph to a network's square input, and from its output back to the photograph."""

from dataclasses import dataclass
from typing import Literal, get_args

import cv2
import numpy as np

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.enhance import MID_GREY, normalise_contrast, unsharp_mask
from ocularzoo.imaging.fov import Box, FieldOfView, find_field_of_view
from ocularzoo.imaging.resize import resize

Enhancement = Literal["none", "usm", "contrast"]
MAX_SIZE_PX = 8192
_SIGMA_PER_PX = 10 / 512


@dataclass(frozen=True)
class Placement:
    """Where the box around a photograph's field of view lies on the square canvas."""

    fov: FieldOfView
    target: Box
    canvas_px: int

    def onto_canvas(self, content: np.ndarray, fill: float) -> np.ndarray:
        """Surround an array of the target's size with `fill`."""
        canvas = np.full((self.canvas_px, self.canvas_px, *content.shape[2:]), fill, content.dtype)
        canvas[self.target.slices] = content
        return canvas

    def in_view(self, point: np.ndarray) -> bool:
        """Whether (x, y) on the canvas lies in the field of view."""
        box, target = self.fov.box, self.target
        scale = box.width / target.width
        x, y = (point - (target.left, target.top)) * scale + (box.left, box.top)
        return cv2.pointPolygonTest(self.fov.outline.astype(np.float32), (x, y), False) >= 0

    def restore(self, probability: np.ndarray, threshold: float | None = None) -> np.ndarray:
        """Map one class's probabilities from the canvas to the photograph; 0 outside the field.

        With `threshold`, return the boolean mask instead.
        """
        box, frame = self.fov.box, self.fov.frame
        inside = resize(probability[self.target.slices], box.width, box.height)
        inside = inside if threshold is None else inside > threshold
        restored = np.zeros((frame.height, frame.width), inside.dtype)
        np.multiply(inside, self.fov.mask(box), out=restored[box.slices])
        return restored


@dataclass(frozen=True)
class Preprocessing:
    """The settings that a config trains with and its zoo entry records.

    Attributes:
        size: Side of the square canvas in pixels. The aspect ratio is kept.
        fundus: Crop to the field of view, and expect a colour fundus photograph.
        enhance: `usm` is W-Net+'s unsharp mask, and `contrast` also evens out exposure and
            has no halo at the rim. Sigma is 10 px at a size of 512.
    """

    size: int
    fundus: bool = True
    enhance: Enhancement = "none"

    def __post_init__(self) -> None:
        if self.enhance not in get_args(Enhancement):
            choices = ", ".join(get_args(Enhancement))
            raise OcularZooError(f"enhance is {self.enhance!r}; choose one of {choices}")
        if not isinstance(self.size, int) or not 16 <= self.size <= MAX_SIZE_PX:
            raise OcularZooError(f"size is {self.size!r}; give 16 to {MAX_SIZE_PX} pixels")

    def __call__(self, rgb: np.ndarray) -> tuple[np.ndarray, Placement]:
        """Turn HxWx3 uint8 RGB into a size x size x 3 uint8 canvas."""
        fov = find_field_of_view(rgb) if self.fundus else FieldOfView.whole(rgb)
        box = fov.box
        scale = self.size / max(box.width, box.height)
        width, height = max(round(box.width * scale), 1), max(round(box.height * scale), 1)
        target = Box((self.size - width) // 2, (self.size - height) // 2, width, height)
        placement = Placement(fov, target, self.size)
        content = resize(rgb[box.slices], width, height, enlarge=cv2.INTER_CUBIC)
        if self.enhance == "none":
            return placement.onto_canvas(content, 0), placement
        sigma_px = self.size * _SIGMA_PER_PX
        if self.enhance == "usm":
            content = unsharp_mask(content, sigma_px)
        else:
            content = normalise_contrast(content, sigma_px, fov.mask(box, content.shape))
        return placement.onto_canvas(content, MID_GREY), placement
