"""Reasons to doubt that a picture is what a model was trained on.

The limits lie between the values of public fundus photographs from seven sources and those of
outer eyes and everyday pictures. They catch the wrong kind of picture; they do not grade quality.
"""

from collections.abc import Mapping

import cv2
import numpy as np

from ocularzoo.imaging.fov import FieldOfView
from ocularzoo.imaging.preprocess import Placement
from ocularzoo.imaging.resize import resize
from ocularzoo.imaging.shapes import largest_part

NO_DISC = "no optic disc was found"
BARE_DISC = "no vessels show on the optic disc"
NO_CUP = "no cup was found in the optic disc"
_THUMBNAIL_PX = 64
_LEAST_VESSEL_ON_DISC = 0.03


def photo_doubts(rgb: np.ndarray, fov: FieldOfView, *, fundus: bool) -> list[str]:
    """Doubts from the colours of an HxWx3 uint8 photograph."""
    box = fov.box
    step = max(min(box.width, box.height) // (4 * _THUMBNAIL_PX), 1)
    sample = np.ascontiguousarray(rgb[box.slices][::step, ::step])
    thumbnail = resize(sample, _THUMBNAIL_PX, _THUMBNAIL_PX).astype(np.float32)
    inside = fov.mask(box, thumbnail.shape).view(np.uint8)
    inside = cv2.erode(inside, np.ones((9, 9), np.uint8), borderValue=(0,)).view(bool)
    pixels = thumbnail[inside]
    if len(pixels) == 0 or np.ptp(pixels, axis=0).max() < 3:
        return ["the picture is blank"]
    if not fundus:
        return []
    if max(box.width, box.height) < _THUMBNAIL_PX:
        return [f"the field of view spans under {_THUMBNAIL_PX} pixels, too few to show a retina"]
    if np.median(np.ptp(pixels, axis=1)) < 2:
        return ["the picture is greyscale, but the model is for colour fundus photographs"]
    red, green, blue = pixels.T + 1
    # A round field is itself a sign of a fundus camera, so it earns some slack.
    most_blue, darkest = (0.9, 0.35) if _is_round(fov) else (0.6, 0.25)
    if np.median(blue / red) > most_blue or np.median(green / red) > 1.25:
        return ["the colours are not those of a fundus photograph"]
    if _darkest_detail(thumbnail[..., 0], inside) > darkest:
        return ["the picture has dark shapes unlike a fundus photograph"]
    return []


def vessel_doubts(probability: np.ndarray, placement: Placement) -> list[str]:
    """Doubts from a canvas of vessel probabilities: a retina's vessels form long trees."""
    content = probability[placement.target.slices]
    inside = placement.fov.mask(placement.fov.box, content.shape)
    mask = (content > 0.4) & inside
    parts = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]
    extent = np.hypot(parts[:, cv2.CC_STAT_WIDTH], parts[:, cv2.CC_STAT_HEIGHT])
    in_trees = parts[extent > placement.canvas_px / 4, cv2.CC_STAT_AREA].sum()
    if in_trees < max(0.015 * np.count_nonzero(inside), 0.55 * np.count_nonzero(mask)):
        return ["hardly any vessel tree is visible: a very poor photograph, or not a fundus"]
    return []


def disc_doubts(probabilities: Mapping[str, np.ndarray], threshold: float) -> list[str]:
    """Doubts from the canvas of a window around the disc: a disc is a clear-cut oval."""
    disc = largest_part(probabilities["disc"] > threshold)
    outlines, _ = cv2.findContours(disc.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines or len(outlines[0]) < 20:
        return ["the optic disc could not be outlined"]
    centre, axes, degrees = cv2.fitEllipseDirect(outlines[0])
    oval = np.zeros(disc.shape, np.uint8)
    cv2.ellipse(oval, (centre, axes, degrees), (1,), cv2.FILLED)
    area = np.count_nonzero(disc)
    if np.count_nonzero(oval != disc) > 0.12 * area or min(axes) < 0.55 * max(axes):
        return ["the outline of the optic disc is not the usual oval"]
    if np.count_nonzero(np.abs(probabilities["disc"] - 0.5) < 0.4) > 0.6 * area:
        return ["the edge of the optic disc is unclear"]
    if "cup" in probabilities and not (probabilities["cup"][disc] > threshold).any():
        return [NO_CUP]
    return []


def is_bare(disc: np.ndarray, vessels: np.ndarray) -> bool:
    """Any bright blur in a dense cataract can pass for a disc, but no vessels cross it."""
    return bool(np.count_nonzero(disc & vessels) < _LEAST_VESSEL_ON_DISC * np.count_nonzero(disc))


def _is_round(fov: FieldOfView) -> bool:
    outline = fov.outline.astype(np.float32)
    _, radius = cv2.minEnclosingCircle(outline)
    return cv2.contourArea(outline) > 0.78 * np.pi * radius**2


def _darkest_detail(red: np.ndarray, inside: np.ndarray) -> float:
    """How far the darkest hundredth lies below its surroundings, as a log ratio.

    A retina is nearly featureless in red, where a pupil, lashes or fur are not.
    """
    level, weight = np.log(red + 8), inside.astype(np.float32)
    total, coverage = (cv2.GaussianBlur(array, (0, 0), 3) for array in (level * weight, weight))
    return float(np.percentile(total[inside] / coverage[inside] - level[inside], 99))
