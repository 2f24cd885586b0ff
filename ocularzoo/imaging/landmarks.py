"""Landmarks as masks: a spot is drawn for each in training, and its centre is read back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.preprocess import Placement

# `temporal` lies beside the disc, towards the fovea. It tells the side with the fovea out of frame.
LANDMARK_CLASSES = ("disc", "fovea", "temporal")
_RADII_FROM_DISC_TO_FOVEA = 5
_RADII_FROM_DISC_TO_TEMPORAL = 2
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Landmarks:
    """None stands for what is not in the picture. The radii are rough."""

    disc: Circle | None
    fovea: Circle | None
    laterality: Literal["L", "R"] | None


def read_landmarks(
    probabilities: Mapping[str, np.ndarray], placement: Placement, threshold: float
) -> Landmarks:
    """From the canvas of each of LANDMARK_CLASSES to the photograph."""
    probabilities = placement.without_padding(probabilities)

    def spot_of(name: str) -> Circle | None:
        spot = strongest_spot(probabilities[name])
        return placement.restore_circle(spot[0]) if spot and spot[1] > threshold else None

    disc, fovea, temporal = map(spot_of, LANDMARK_CLASSES)
    if disc and placement.fov.depth_at(disc.x, disc.y) < -disc.radius:
        disc = None
    towards = temporal or fovea
    # A spot that the canvas' edge cuts has its centre further out than it seems.
    if fovea and placement.fov.depth_at(fovea.x, fovea.y) < 0.5 * fovea.radius:
        fovea = None
    if not (disc and towards) or abs(towards.x - disc.x) < disc.radius:
        return Landmarks(disc, fovea, None)
    return Landmarks(disc, fovea, "L" if towards.x > disc.x else "R")


def draw_landmarks(disc: np.ndarray, fovea: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """HxWx3 uint8 of 0 and 1, with a spot of a usual disc's size for each of LANDMARK_CLASSES."""
    step = (fovea - disc) / _RADII_FROM_DISC_TO_FOVEA
    radius = round(float(np.hypot(*step)) * 2**_SUBPIXEL_BITS)
    spots = np.zeros((len(LANDMARK_CLASSES), *shape[:2]), np.uint8)
    centres = (disc, fovea, disc + _RADII_FROM_DISC_TO_TEMPORAL * step)
    for spot, centre in zip(spots, centres, strict=True):
        fixed_point = np.round(centre * 2**_SUBPIXEL_BITS).astype(int).tolist()
        cv2.circle(spot, fixed_point, radius, (1,), cv2.FILLED, shift=_SUBPIXEL_BITS)
    return np.dstack(list(spots))


def strongest_spot(probability: np.ndarray) -> tuple[Circle, float] | None:
    """The spot with the most probability, cut at half of the peak, and its own peak."""
    above = probability > probability.max() / 2
    count, parts = cv2.connectedComponents(above.view(np.uint8))
    if count < 2:
        return None
    spot = parts == np.bincount(parts[above], probability[above] ** 2).argmax()
    circle = Circle.of(spot)
    return (circle, float(probability[spot].max())) if circle else None
