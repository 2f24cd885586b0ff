"""A circle, as which the optic disc is located and its zones are laid out."""

import math
from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Circle:
    """In pixels, with (0, 0) at the centre of the top left pixel."""

    x: float
    y: float
    radius: float

    @classmethod
    def of(cls, mask: np.ndarray) -> Circle | None:
        """The centroid and the area of an HxW boolean mask; None if it is empty."""
        pixels = np.ascontiguousarray(mask).view(np.uint8)
        left, top, width, height = cv2.boundingRect(pixels)
        if not width:
            return None
        moments = cv2.moments(pixels[top : top + height, left : left + width], binaryImage=True)
        area = moments["m00"]
        x, y = left + moments["m10"] / area, top + moments["m01"] / area
        return cls(x, y, math.sqrt(area / math.pi))

    def distance_to(self, other: Circle) -> float:
        return math.hypot(other.x - self.x, other.y - self.y)
