"""The optic disc and cup, and where the fovea lies from them."""

import math

import cv2
import numpy as np

from ocularzoo.imaging.circle import Circle


def disc_measures(disc: np.ndarray, cup: np.ndarray | None, side: str | None) -> dict[str, float]:
    """Of HxW boolean masks that are not empty. The disc includes the cup."""
    top, bottom, left, right = _bounds(disc)
    values = {"disc_height_px": bottom - top, "disc_width_px": right - left}
    if cup is None:
        return values
    cup_top, cup_bottom, cup_left, cup_right = _bounds(cup)
    # Sub-pixel edges of a cup that touches the disc's may land just beyond them.
    cup_top, cup_left = max(cup_top, top), max(cup_left, left)
    cup_bottom, cup_right = min(cup_bottom, bottom), min(cup_right, right)
    values |= {
        "cup_height_px": cup_bottom - cup_top,
        "cup_width_px": cup_right - cup_left,
        "cdr_vertical": (cup_bottom - cup_top) / (bottom - top),
        "cdr_horizontal": (cup_right - cup_left) / (right - left),
        "cdr_area": np.count_nonzero(cup) / np.count_nonzero(disc),
        "rim_superior_px": cup_top - top,
        "rim_inferior_px": bottom - cup_bottom,
        "rim_left_px": cup_left - left,
        "rim_right_px": right - cup_right,
    }
    if side:
        nasal, temporal = ("left", "right") if side == "L" else ("right", "left")
        values["rim_nasal_px"] = values[f"rim_{nasal}_px"]
        values["rim_temporal_px"] = values[f"rim_{temporal}_px"]
    return values


def fovea_measures(disc: Circle, x: float, y: float) -> dict[str, float]:
    distance = math.hypot(x - disc.x, y - disc.y)
    return {
        "disc_fovea_distance_px": distance,
        "disc_fovea_distance_diameters": distance / (2 * disc.radius),
        "disc_fovea_angle_deg": math.degrees(math.atan2(y - disc.y, abs(x - disc.x))),
    }


def _bounds(mask: np.ndarray) -> tuple[float, float, float, float]:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    inside = mask[top : top + height, left : left + width]
    rows, columns = inside.sum(axis=1), inside.sum(axis=0)
    return (
        top - _overhang(rows),
        top + height - 1 + _overhang(rows[::-1]),
        left - _overhang(columns),
        left + width - 1 + _overhang(columns[::-1]),
    )


def _overhang(chords: np.ndarray) -> float:
    """How far an outline reaches beyond the centres of its outermost row of pixels.

    Near the tip of a round shape, the square of a chord grows in step with its depth.
    """
    if len(chords) < 3 or chords[1] <= chords[0] or chords[2] <= chords[1]:
        return 0.5
    outer, inner = float(chords[0]) ** 2, float(chords[2]) ** 2
    return min(2 * outer / (inner - outer), 1)
