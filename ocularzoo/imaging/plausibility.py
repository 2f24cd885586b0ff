"""Reasons to doubt that a picture is what a model was trained on."""

import numpy as np

from ocularzoo.imaging.fov import FieldOfView
from ocularzoo.imaging.preprocess import Placement


def photo_doubts(rgb: np.ndarray, fov: FieldOfView, *, fundus: bool) -> list[str]:
    return []


def vessel_doubts(probability: np.ndarray, placement: Placement) -> list[str]:
    return []
