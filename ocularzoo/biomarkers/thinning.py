"""Guo and Hall's (1989) thinning, on the list of a mask's pixels and not on its whole frame.

The commoner method of Zhang and Suen eats a vessel that runs at exactly 45 degrees.
"""

import itertools

import cv2
import numpy as np

# (dy, dx) anticlockwise from the right. Bit i of a pixel's code is its neighbour i.
_NEIGHBOURS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


def _removable(side: int) -> np.ndarray:
    """For each code, whether the pass from this side (0 or 4) removes the pixel."""
    x = np.roll(np.arange(256) >> np.arange(8)[:, None] & 1, -side, axis=0).astype(bool)
    edge, corner, next_edge = x[::2], x[1::2], np.roll(x[::2], -1, axis=0)
    pieces = (~edge & (corner | next_edge)).sum(axis=0)
    neighbours = np.minimum((edge | corner).sum(axis=0), (corner | next_edge).sum(axis=0))
    faces_side = ~((x[1] | x[2] | ~x[7]) & x[0])
    return (pieces == 1) & (neighbours >= 2) & (neighbours <= 3) & faces_side


_PASSES = (_removable(0), _removable(4))


def thin(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat indices of the skeleton, in order, and their distances to the background.

    `mask` is HxW boolean, and empty along the frame.
    """
    kernel = np.zeros((3, 3), np.float32)
    for bit, (dy, dx) in enumerate(_NEIGHBOURS):
        kernel[dy + 1, dx + 1] = 1 << bit
    codes: np.ndarray = cv2.filter2D(mask.view(np.uint8), -1, kernel).ravel()
    depth = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5).ravel()
    pixels = np.flatnonzero(mask)
    # Deep pixels wait their turn, which keeps a filled area from costing its size cubed.
    layer = depth[pixels].astype(np.uint16)
    waiting = np.split(pixels[np.argsort(layer, kind="stable")], np.bincount(layer).cumsum()[1:-1])
    active = waiting[0]
    for turn in itertools.count(1):
        active = np.concatenate([active, *waiting[turn : turn + 1]])
        before = len(active)
        for removable in _PASSES:
            goes = removable[codes[active]]
            gone, active = active[goes], active[~goes]
            for bit, (dy, dx) in enumerate(_NEIGHBOURS):
                codes[gone - (dy * mask.shape[1] + dx)] -= 1 << bit
        if len(active) == before and turn >= len(waiting):
            break
    active.sort()
    return active, depth[active]
