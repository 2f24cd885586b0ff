"""Draw which colour is which class, and how a model's gates weigh each class."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from ocularzoo.imaging.overlay import class_colours
from ocularzoo.imaging.resize import shrink_to

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_ROW_PX, _BAR_PX, _MARGIN_PX = 26, 110, 12
_PAPER, _INK, _TRACK = (24, 24, 24), (240, 240, 240), (64, 64, 64)


def with_key(overlay: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    """Name the classes' colours in the overlay's top left corner, if it has room."""
    width = max(map(_text_width, classes)) + _ROW_PX + _MARGIN_PX
    key = np.full((_ROW_PX * len(classes), width, 3), _PAPER, np.uint8)
    _name_classes(key, classes, top=0)
    room = min(overlay.shape[:2]) // 5  # a round field of view leaves about that much
    if room >= 0.6 * max(key.shape):
        key = shrink_to(key, room)
        overlay[: key.shape[0], : key.shape[1]] = key
    return overlay


def draw_gates(gates: Mapping[str, Mapping[str, float]]) -> np.ndarray:
    """A row per class and a bar per weight, from 0 to 1. `gates[name][class]` is a weight."""
    classes = list(next(iter(gates.values())))
    left = max(map(_text_width, classes)) + _ROW_PX + _MARGIN_PX
    column = max(_BAR_PX + _text_width(" 0.00"), *map(_text_width, gates)) + _MARGIN_PX
    shape = (_ROW_PX * (len(classes) + 1) + _MARGIN_PX, left + column * len(gates), 3)
    chart = np.full(shape, _PAPER, np.uint8)
    _name_classes(chart, classes, top=_ROW_PX)
    for index, (name, weights) in enumerate(gates.items()):
        x = left + index * column
        _write(chart, name, x, 0)
        for row, (label, colour) in enumerate(class_colours(classes).items(), start=1):
            y = row * _ROW_PX
            bar = chart[y + 6 : y + _ROW_PX - 6, x : x + _BAR_PX]
            bar[:] = _TRACK
            bar[:, : round(weights[label] * _BAR_PX)] = colour
            _write(chart, f" {weights[label]:.2f}", x + _BAR_PX, y)
    return chart


def _name_classes(picture: np.ndarray, classes: Sequence[str], top: int) -> None:
    for row, (name, colour) in enumerate(class_colours(classes).items()):
        y = top + row * _ROW_PX
        picture[y + 6 : y + _ROW_PX - 6, 6 : _ROW_PX - 6] = colour
        _write(picture, name, _ROW_PX, y)


def _write(picture: np.ndarray, text: str, x: int, row_top: int) -> None:
    cv2.putText(picture, text, (x, row_top + _ROW_PX - 8), _FONT, 0.5, _INK, 1, cv2.LINE_AA)


def _text_width(text: str) -> int:
    return cv2.getTextSize(text, _FONT, 0.5, 1)[0][0]
