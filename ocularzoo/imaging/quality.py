"""Grade a fundus photograph by how well its vessels show.

The weights and the limits come from tools/calibrate_quality.py, which degrades good photographs.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ocularzoo.imaging.preprocess import Placement
from ocularzoo.imaging.resize import resize

_SIDE_PX = 640
_CELLS_ACROSS = 12
_DARK_LEVEL, _BRIGHT_LEVEL = 12, 245
WEIGHTS = {"constant": -3.815, "certainty": 4.354, "spread": 3.344}


@dataclass(frozen=True)
class Quality:
    """Each figure lies between 0 and 1.

    Attributes:
        score: The expected Dice of the vessel mask with that of a good photograph of the same eye.
        sharpness: The share of the vessels' contrast that lies in the finest detail.
        dark, bright: The share of the field in which green is too dark or too bright for detail.
    """

    score: float
    sharpness: float
    dark: float
    bright: float


# Each is about where degraded photographs keep a Dice of 0.75 with their originals.
LIMITS = Quality(score=0.7, sharpness=0.11, dark=0.5, bright=0.35)


def assess_quality(rgb: np.ndarray, probability: np.ndarray, placement: Placement) -> Quality:
    """`probability` is the canvas of a vessel model for the HxWx3 uint8 photograph."""
    signs = quality_signs(rgb, probability, placement)
    logit = sum(weight * signs[name] for name, weight in WEIGHTS.items())
    return Quality(
        (1 + math.tanh(logit / 2)) / 2, signs["sharpness"], signs["dark"], signs["bright"]
    )


def quality_signs(
    rgb: np.ndarray, probability: np.ndarray, placement: Placement
) -> dict[str, float]:
    """The signs, all taken at one size. `certainty` is the model's mean probability on its vessels,
    and `spread` the share of the field that has vessels nearby.
    """
    box, target = placement.fov.box, placement.target
    width, height = (
        max(round(side * _SIDE_PX / placement.canvas_px), 1)
        for side in (target.width, target.height)
    )
    green = resize(cv2.extractChannel(rgb[box.slices], 1), width, height, enlarge=cv2.INTER_CUBIC)
    inside: np.ndarray = placement.fov.mask(box, green.shape).view(np.uint8)
    inside = cv2.erode(inside, np.ones((21, 21), np.uint8), borderValue=(0,))
    area = max(cv2.countNonZero(inside), 1)
    content = probability[target.slices]
    vessels, squares = (resize(p, width, height) * inside for p in (content, content * content))
    mass = cv2.sumElems(vessels)[0] + 1

    # Noise is as often bright as dark, so it cancels in these means over the vessels.
    level = np.log(green + np.float32(8))
    own, fine, coarse = (
        cv2.sumElems(squares * blurred)[0] / mass
        for blurred in (level, *(cv2.GaussianBlur(level, (0, 0), sigma) for sigma in (1, 4)))
    )
    contrast = max(coarse - own, 1e-3)
    cells, in_view = (
        cv2.resize(a.astype(np.float32), (_CELLS_ACROSS,) * 2, interpolation=cv2.INTER_AREA)
        for a in (squares, inside)
    )
    return {
        "constant": 1,
        "certainty": cv2.sumElems(squares)[0] / mass,
        "spread": float(np.minimum(cells / 0.03, in_view).sum() / max(in_view.sum(), 1e-6)),
        "sharpness": min(max((fine - own) / contrast, 0), 1),
        "dark": np.count_nonzero(green[inside > 0] < _DARK_LEVEL) / area,
        "bright": np.count_nonzero(green[inside > 0] > _BRIGHT_LEVEL) / area,
    }
