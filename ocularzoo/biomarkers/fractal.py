"""The box-counting dimension."""

import math

import cv2
import numpy as np

_BOXES_ACROSS = 2 ** np.arange(2, 8)
_FEWEST_SIZES = 3


def fractal_dimension(mask: np.ndarray) -> float:
    """Of an HxW boolean mask, not of its skeleton; NaN if it spans under 16 px.

    The smallest square centred on the mask is cut into 4, 8, ... 128 boxes a side, so that neither
    the resolution, nor the border, nor mirroring moves the grid against the mask.
    """
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    side = max(width, height)
    across = _BOXES_ACROSS[side >= _BOXES_ACROSS]
    if len(across) < _FEWEST_SIZES:
        return math.nan
    totals = cv2.integral(mask.view(np.uint8)[top : top + height, left : left + width])

    def bounds(boxes: int, extent: int) -> tuple[np.ndarray, np.ndarray]:
        edges = (np.arange(boxes + 1) * side / boxes - (side - extent) / 2).clip(0, extent)
        return np.floor(edges[:-1]).astype(int), np.ceil(edges[1:]).astype(int)

    counts = []
    for boxes in across:
        (upper, lower), (start, end) = bounds(boxes, height), bounds(boxes, width)
        bands = totals[lower] - totals[upper]
        counts.append(np.count_nonzero(bands[:, end] - bands[:, start]))
    return float(np.polyfit(np.log(across), np.log(counts), 1)[0])
