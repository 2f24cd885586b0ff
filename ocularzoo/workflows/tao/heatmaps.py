"""Polar pictures of an eye, as an examiner who faces it sees them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from ocularzoo.biomarkers.polar import MergedViews
from ocularzoo.biomarkers.zone_charts import Chart
from ocularzoo.imaging.overlay import class_colours

_MAP_PX, _MAP_RADIUS = 300, 3
_UNSEEN_GREY = 205
# In the drawing's units, of which the rim lies at 100.
_HUB, _RIM, _LABELS = 30, 100, 104
_PALE, _DEEP = np.array([255, 247, 236]), np.array([179, 0, 0])
_SCALE_ENDS = (0.05, 0.1, 0.2, 0.5, 1)


class Wedge(NamedTuple):
    """An SVG path. An unseen zone has no `score` and no `fill`."""

    name: str
    path: str
    score: float | None
    fill: str | None


class Label(NamedTuple):
    text: str
    x: float
    y: float
    anchor: str


def merged_map(merged: MergedViews) -> np.ndarray:
    """As uint8 RGB: the findings of all views on the sclera, which is grey where it is unseen."""
    seen, findings = merged.unrolled(_MAP_PX, _MAP_RADIUS)
    picture = cv2.merge([_UNSEEN_GREY + (255 - _UNSEEN_GREY) * seen] * 3)
    for name, colour in class_colours(findings).items():
        tint = 0.8 * np.array(colour, np.float32)
        picture += np.sqrt(findings[name].clip(0, 1))[..., None] * (tint - picture)
    pixels = picture.round().astype(np.uint8)
    middle, iris_px = (_MAP_PX // 2,) * 2, _MAP_PX // (2 * _MAP_RADIUS)
    cv2.circle(pixels, middle, iris_px, (90, 90, 90), cv2.FILLED, cv2.LINE_AA)
    cv2.circle(pixels, middle, 2 * iris_px, (150, 150, 150), 1, cv2.LINE_AA)
    return pixels


def scale_end(eyes: Mapping[str, Any], class_name: str) -> float:
    """The score of the deepest colour: a round figure, and the same for both eyes."""
    zones = (zone for eye in eyes.values() for own in eye["zones"].values() for zone in own)
    peak = max(zone["scores"][class_name] or 0 for zone in zones)
    return next(end for end in _SCALE_ENDS if end >= min(peak, 1))


def wedges(
    chart: Chart, side: str, zones: Mapping[str, Sequence[Any]], class_name: str, end: float
) -> Iterator[Wedge]:
    """A ring for each division, from the inside out."""
    radii = np.linspace(_HUB, _RIM, len(chart.divisions) + 1)
    for division, inner, outer in zip(chart.divisions, radii, radii[1:], strict=False):
        for zone, found in zip(division.zones, zones[division.name], strict=True):
            start, score = division.start_in(zone, side), found["scores"][class_name]
            angles = np.linspace(start, start + zone.span, math.ceil(zone.span / 5) + 1)
            points = [_point(a, outer) for a in angles] + [_point(a, inner) for a in angles[::-1]]
            path = "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points) + "Z"
            yield Wedge(zone.name, path, score, None if score is None else colour_of(score / end))


def labels(chart: Chart, side: str) -> Iterator[Label]:
    """Those of the last division lie around the rim, and the others within their zones."""
    width = (_RIM - _HUB) / len(chart.divisions)
    for index, division in enumerate(chart.divisions, start=1):
        is_last = index == len(chart.divisions)
        for zone in division.zones:
            middle = division.start_in(zone, side) + zone.span / 2
            x, y = _point(middle, _LABELS if is_last else _HUB + (index - 0.5) * width)
            anchor = "middle" if not is_last or abs(x) < 10 else "start" if x > 0 else "end"
            yield Label(zone.label, round(x, 1), round(y * (1.05 if is_last else 1), 1), anchor)


def colour_of(share: float) -> str:
    return "#" + bytes(np.rint(_PALE + min(share, 1) * (_DEEP - _PALE)).astype(np.uint8)).hex()


def _point(degrees: float, radius: float) -> tuple[float, float]:
    return radius * math.sin(math.radians(degrees)), -radius * math.cos(math.radians(degrees))
