"""Interpolate masks without smearing IGNORE into the labels."""

from collections.abc import Callable

import cv2
import numpy as np

from ocularzoo.imaging.legends import IGNORE


def resample_labels(labels: np.ndarray, resample: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Resample HxWxC labels to float32 fractions; a pixel that touches IGNORE is ignored.

    Fractions keep the position and width of vessels that are thinner than a pixel.
    `resample` must fill any border with NaN.
    """
    channels = []
    for channel in np.moveaxis(np.atleast_3d(labels), 2, 0):
        values = channel.astype(np.float32)
        values[values == IGNORE] = np.nan
        channels.append(cv2.patchNaNs(resample(values), IGNORE))
    return np.atleast_3d(cv2.merge(channels))
