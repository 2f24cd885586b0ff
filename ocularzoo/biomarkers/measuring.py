"""Every measurement of one eye, from whichever masks there are."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ocularzoo.biomarkers.columns import (
    PIXEL_COLUMNS,
    VESSEL_KINDS,
    ZONES,
    equivalent_prefix,
    in_microns,
    is_scale,
)
from ocularzoo.biomarkers.grid import Grid
from ocularzoo.biomarkers.optic_disc import disc_measures, fovea_measures
from ocularzoo.biomarkers.vasculature import Field, vessel_measures
from ocularzoo.errors import InputError
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.fov import Box
from ocularzoo.imaging.limits import check_pixel_count
from ocularzoo.imaging.shapes import largest_part

_LONGEST_SIDE_PX = 32_000  # OpenCV samples no larger picture


def measure(
    *,
    vessel: ArrayLike | None = None,
    artery: ArrayLike | None = None,
    vein: ArrayLike | None = None,
    disc: ArrayLike | None = None,
    cup: ArrayLike | None = None,
    fov: ArrayLike | None = None,
    fovea: tuple[float, float] | None = None,
    laterality: str | None = None,
    um_per_px: float | None = None,
) -> dict[str, float]:
    """Every column's value, in the masks' pixels; NaN where it cannot be measured.

    Args:
        vessel, artery, vein, disc, cup, fov: HxW masks: boolean, 0/1 or 0/255. An empty one
            counts as missing. Of `disc` and `cup` the largest part counts. Without `fov`, the
            whole frame is the field of view.
        fovea: Its (x, y).
        laterality: `L` or `R`, for the nasal and temporal rims. The fovea also tells it.
        um_per_px: The camera's scale, for the columns in microns.

    Raises:
        InputError: If a mask is not binary, or the masks differ in size.
    """
    given = {"vessel": vessel, "artery": artery, "vein": vein, "disc": disc, "cup": cup, "fov": fov}
    masks = {name: _binary(name, mask) for name, mask in given.items() if mask is not None}
    if len({mask.shape for mask in masks.values()}) > 1:
        sizes = ", ".join(f"{name} is {mask.shape}" for name, mask in masks.items())
        raise InputError(f"The masks differ in size: {sizes}")
    if laterality not in (None, "L", "R"):
        raise InputError(f"laterality is {laterality!r}; give 'L' or 'R'")
    if um_per_px is not None and not is_scale(um_per_px):
        raise InputError(f"um_per_px is {um_per_px!r}; give a number above 0")
    if fovea is not None and (np.shape(fovea) != (2,) or np.asarray(fovea).dtype.kind not in "uif"):
        raise InputError(f"fovea is {fovea!r}; give its (x, y)")
    if fovea is not None and not np.isfinite(fovea).all():
        fovea = None  # as in the row of a photograph without one

    values = dict.fromkeys(PIXEL_COLUMNS, math.nan)
    if fovea is not None:
        values["fovea_x"], values["fovea_y"] = fovea
    circle = None
    if "disc" in masks and masks["disc"].any():
        circle = _measure_disc(masks, fovea, laterality, values)
    if masks:
        _measure_vessels(masks, circle, values)
    values |= in_microns(values, float(um_per_px or math.nan))
    return {name: float(value) for name, value in values.items()}


def _binary(name: str, mask: ArrayLike) -> np.ndarray:
    array = np.asarray(mask)
    if array.ndim != 2 or not array.size or max(array.shape) > _LONGEST_SIDE_PX:
        raise InputError(
            f"{name} must be an HxW mask of up to {_LONGEST_SIDE_PX:,} px a side, but its shape "
            f"is {array.shape}"
        )
    check_pixel_count(*array.shape)
    if array.dtype == bool:
        # Pillow's booleans hold 255, which OpenCV would read as such.
        levels = np.ascontiguousarray(array).view(np.uint8)
        return levels.view(bool) if levels.max() <= 1 else levels != 0
    marked = np.not_equal(array, 0, order="C") if array.dtype.kind in "uif" else None
    if marked is None or not any((array[marked] == full).all() for full in (1, 255)):
        raise InputError(f"{name} must be boolean, 0/1 or 0/255. Threshold probabilities first.")
    return marked


def _measure_disc(
    masks: dict[str, np.ndarray],
    fovea: tuple[float, float] | None,
    laterality: str | None,
    values: dict[str, float],
) -> Circle | None:
    box = Box(*cv2.boundingRect((masks["disc"] | masks.get("cup", False)).view(np.uint8)))
    disc = largest_part(masks["disc"][box.slices])
    cup = largest_part(masks["cup"][box.slices]) if "cup" in masks else None
    cup = cup if cup is not None and cup.any() else None
    if cup is not None:
        whole = largest_part(disc | cup)
        # A cup that lies apart from the disc belongs to none.
        disc, cup = (whole, cup) if whole[cup].all() and whole[disc].all() else (disc, None)
    circle = Circle.of(disc)
    assert circle is not None
    circle = Circle(circle.x + box.left, circle.y + box.top, circle.radius)
    values |= {"disc_x": circle.x, "disc_y": circle.y, "disc_diameter_px": 2 * circle.radius}
    if fovea is not None:
        values |= fovea_measures(circle, *fovea)
        laterality = laterality or ("L" if fovea[0] > circle.x else "R")
    values |= disc_measures(disc, cup, laterality)
    return circle


def _measure_vessels(
    masks: dict[str, np.ndarray], disc: Circle | None, values: dict[str, float]
) -> None:
    shape = next(iter(masks.values())).shape
    in_view = masks["fov"] if "fov" in masks else np.ones(shape, bool)
    fov = in_view.view(np.uint8) * np.uint8(255)
    box = Box(*cv2.boundingRect(fov))
    if not box.width:
        return
    field = Field.lay_out(Grid.over(box), fov, disc)
    values |= field.coverage()
    if "fov" in masks:
        values["field_diameter_px"] = max(box.width, box.height)
    for kind in VESSEL_KINDS:
        if kind in masks and (mask := masks[kind].view(np.uint8) * fov).any():
            values |= vessel_measures(kind, mask, field)
    for prefix in map(equivalent_prefix, ZONES):
        values[f"{prefix}avr"] = values[f"{prefix}crae_px"] / values[f"{prefix}crve_px"]
