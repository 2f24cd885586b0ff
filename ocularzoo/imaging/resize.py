"""Resizing without aliasing."""

import cv2
import numpy as np


def resize(
    array: np.ndarray, width: int, height: int, *, enlarge: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """Resize an HxW or HxWxC array: by area when shrinking, with `enlarge` otherwise."""
    source = array
    # OpenCV halves several times faster than it shrinks by an arbitrary factor.
    while source.shape[1] >= 4 * width and source.shape[0] >= 4 * height:
        half = (source.shape[1] // 2, source.shape[0] // 2)
        source = cv2.resize(source, half, interpolation=cv2.INTER_LINEAR)
    interpolation = cv2.INTER_AREA if width < source.shape[1] else enlarge
    resized = cv2.resize(source, (width, height), interpolation=interpolation)
    return resized.reshape(height, width, *array.shape[2:])


def shrink_quickly(array: np.ndarray, width: int, height: int) -> np.ndarray:
    """Up to three times as fast as `resize` and a shade softer: for masks."""
    if array.shape[1] >= 2 * width and array.shape[0] >= 2 * height:
        array = cv2.resize(array, (array.shape[1] // 2, array.shape[0] // 2))
    return resize(array, width, height)


def shrink_to(array: np.ndarray, longest_side: int) -> np.ndarray:
    """Shrink until no side exceeds `longest_side`; a smaller array is returned as it is."""
    height, width = array.shape[:2]
    scale = longest_side / max(height, width)
    if scale >= 1:
        return array
    return resize(array, max(round(width * scale), 1), max(round(height * scale), 1))
