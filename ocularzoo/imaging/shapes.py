"""Tidy the mask of something that is one solid piece."""

import cv2
import numpy as np


def largest_part(mask: np.ndarray) -> np.ndarray:
    """The largest connected part of an HxW boolean mask, with its holes filled."""
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    left, top, width, height = cv2.boundingRect(pixels)
    solid = np.zeros(mask.shape, np.uint8)
    if width:
        window = pixels[top : top + height, left : left + width]
        outlines, _ = cv2.findContours(window, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        largest = max(outlines, key=cv2.contourArea)
        cv2.drawContours(solid, [largest], -1, (1,), cv2.FILLED, offset=(left, top))
    return solid.view(bool)
