"""The raster on which vessels are traced, so that a large mask costs little more than a small."""

from dataclasses import dataclass

import cv2
import numpy as np

from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.fov import Box
from ocularzoo.imaging.resize import shrink_quickly

REFERENCE_FIELD_PX = 1024
_LARGEST_UNSHRUNK_PX = 1280


@dataclass(frozen=True)
class Grid:
    """Covers `box`, the bounds of the field of view, with `width` x `height` cells."""

    box: Box
    width: int
    height: int

    @classmethod
    def over(cls, box: Box) -> Grid:
        side = max(box.width, box.height)
        scale = REFERENCE_FIELD_PX / side if side > _LARGEST_UNSHRUNK_PX else 1
        return cls(box, max(round(box.width * scale), 1), max(round(box.height * scale), 1))

    @property
    def step_px(self) -> float:
        """The side of a cell, in the mask's pixels."""
        return max(self.box.width, self.box.height) / max(self.width, self.height)

    @property
    def unit_px(self) -> float:
        """What one pixel would be at the reference size. Limits in this unit ignore resolution."""
        return max(self.box.width, self.box.height) / REFERENCE_FIELD_PX

    def shrink(self, mask: np.ndarray) -> np.ndarray:
        """An HxW uint8 mask of 0 and 255 to the coverage of each cell, from 0 to 255."""
        return shrink_quickly(mask[self.box.slices], self.width, self.height)

    def to_mask(self, cells: np.ndarray) -> np.ndarray:
        return (cells + 0.5) * self._steps - 0.5 + (self.box.left, self.box.top)

    def to_cells(self, points: np.ndarray) -> np.ndarray:
        return (points - (self.box.left, self.box.top) + 0.5) / self._steps - 0.5

    def ring(self, disc: Circle, radii: tuple[float, float]) -> np.ndarray:
        """uint8, 255 in the cells between two multiples of the disc's radius."""
        centre = np.round(self.to_cells(np.array([disc.x, disc.y])) * 16).astype(int).tolist()
        ring = np.zeros((self.height, self.width), np.uint8)
        for multiple, value in zip(radii[::-1], (255, 0), strict=True):
            # OpenCV fills about half a cell beyond the radius.
            radius = max(round((multiple * disc.radius / self.step_px - 0.5) * 16), 0)
            cv2.circle(ring, centre, radius, (value,), cv2.FILLED, shift=4)
        return ring

    @property
    def _steps(self) -> tuple[float, float]:
        return self.box.width / self.width, self.box.height / self.height
