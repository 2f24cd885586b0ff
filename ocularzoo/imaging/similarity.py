"""Find photographs that are the same picture, though resized, recompressed or brightened."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ocularzoo.imaging.fov import find_field_of_view
from ocularzoo.imaging.resize import resize, shrink_to

_SIDE_PX = 64
_ALIKE = 0.9
_ROWS_AT_ONCE = 1024


def signature(rgb: np.ndarray) -> np.ndarray:
    """The fine detail of a thumbnail, as a unit vector; without the rim, which is alike in all."""
    small = shrink_to(rgb, 8 * _SIDE_PX)
    fov = find_field_of_view(small)
    green = resize(small[fov.box.slices][..., 1], _SIDE_PX, _SIDE_PX).astype(np.float32)
    inside = fov.mask(fov.box, green.shape).view(np.uint8)
    core = cv2.erode(inside, np.ones((7, 7), np.uint8), borderValue=(0,))
    detail = (green - cv2.GaussianBlur(green, (0, 0), 1.2)) * core
    # The root keeps one bright spot, such as the optic disc, from deciding alone.
    vector = (np.sign(detail) * np.sqrt(np.abs(detail))).ravel()
    return (vector / max(np.linalg.norm(vector), 1e-6)).astype(np.float16)


def alike_pairs(signatures: Sequence[np.ndarray]) -> Iterator[tuple[int, int]]:
    """For each picture that has any, the first earlier one that it repeats, and its own index."""
    matrix = np.array(signatures, np.float32)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        end = start + _ROWS_AT_ONCE
        for index, is_alike in enumerate(matrix[start:end] @ matrix[:end].T > _ALIKE, start):
            if is_alike[:index].any():
                yield int(is_alike.argmax()), index
