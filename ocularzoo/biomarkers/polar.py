"""The sclera in coordinates around the pupil, and the scores of its zones.

Lengths are in radii of the iris, so neither the place nor the size of an eye matters.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.resize import resize

# Coverage is measured in the ring from the limbus to here, which five good gazes show whole.
RING_RADIUS = 2
# A zone of which less shows, as a share of its part of the ring, is unseen.
LEAST_SEEN = 0.02
_RAYS, _STEP, _INNERMOST, _OUTERMOST = 720, 0.025, 0.5, 5
_RADII = np.arange(_INNERMOST + _STEP / 2, _OUTERMOST, _STEP, dtype=np.float32)
_ANGLES = (np.arange(_RAYS, dtype=np.float32)[:, None] + 0.5) * (2 * math.pi / _RAYS)
_CELL_AREAS = _RADII * (_STEP * 2 * math.pi / _RAYS)
_RING_AREAS = _CELL_AREAS * ((_RADII > 1) & (_RADII < RING_RADIUS))


@dataclass(frozen=True)
class PolarView:
    """Rays x radii as uint8, where 255 fills a cell: the sclera without glare, and what marks it.

    The rays run clockwise from the top of the picture.
    """

    clear: np.ndarray
    findings: dict[str, np.ndarray]


def to_polar(clear: np.ndarray, findings: Mapping[str, np.ndarray], limbus: Circle) -> PolarView:
    """From HxW uint8 maps, where 255 fills a pixel. A finding counts only where it is `clear`."""
    height, width = clear.shape
    # With a pixel about as large as a cell, no thin vessel falls between the samples.
    scale = min(1 / (_STEP * limbus.radius), 1)
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    reach = _RADII * limbus.radius
    x = (limbus.x + 0.5 + reach * np.sin(_ANGLES)) * (size[0] / width) - 0.5
    y = (limbus.y + 0.5 - reach * np.cos(_ANGLES)) * (size[1] / height) - 0.5
    x, y = x.astype(np.float32), y.astype(np.float32)

    def sample(layer: np.ndarray) -> np.ndarray:
        return cv2.remap(resize(layer, *size), x, y, cv2.INTER_LINEAR)

    marked = {name: sample(cv2.min(layer, clear)) for name, layer in findings.items()}
    return PolarView(sample(clear), marked)


@dataclass(frozen=True)
class ZoneScore:
    """`area` is the clear sclera summed over the views, and a score the share of it that a class
    marks, or None in an unseen zone. `coverage` is the share of the ring that some view shows.
    """

    coverage: float
    area: float
    scores: dict[str, float | None]


class MergedViews:
    """The views of one eye, laid over each other."""

    def __init__(self, views: Sequence[PolarView], classes: Sequence[str]) -> None:
        def stacked(layers: list[np.ndarray]) -> np.ndarray:
            return np.array(layers or [np.zeros((_RAYS, len(_RADII)))], np.float32) / 255

        clear = stacked([view.clear for view in views])
        self._seen, self._clear = clear.max(axis=0), clear.sum(axis=0)
        self._findings = {
            name: stacked([view.findings[name] for view in views]).sum(axis=0) for name in classes
        }

    def score(self, start: float = 0, span: float = 360) -> ZoneScore:
        """Of the zone from `start` degrees in the picture, clockwise; by default, of the eye."""
        width = 360 / _RAYS
        offsets = (np.arange(_RAYS) * width - start) % 360
        shares = sum(
            (np.minimum(edge + width, span) - np.maximum(edge, 0)).clip(0) / width
            for edge in (offsets, offsets - 360)
        )
        ring = float(np.sum(shares) * _RING_AREAS.sum())

        def area_of(layer: np.ndarray, cells: np.ndarray = _CELL_AREAS) -> float:
            return float(np.sum(shares * (layer * cells).sum(axis=1)))

        area, is_seen = area_of(self._clear), area_of(self._seen) >= LEAST_SEEN * ring
        scores = {c: area_of(m) / area if is_seen else None for c, m in self._findings.items()}
        return ZoneScore(area_of(self._seen, _RING_AREAS) / ring, area, scores)

    def unrolled(self, side_px: int, radius: float) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Squares out to `radius` around the pupil, from 0 to 1: what was seen, and in what share
        of the views that saw it each class was found.
        """
        y, x = (np.mgrid[:side_px, :side_px].astype(np.float32) + 0.5) * (2 / side_px) - 1
        rays = (np.arctan2(x, -y) / (2 * math.pi) % 1 * _RAYS - 0.5).clip(0, _RAYS - 1)
        radii = (np.hypot(x, y) * radius - _INNERMOST) / _STEP - 0.5

        def sample(layer: np.ndarray) -> np.ndarray:
            return cv2.remap(layer, radii, rays, cv2.INTER_LINEAR)

        clear = np.maximum(self._clear, 1)
        return sample(self._seen), {c: sample(m / clear) for c, m in self._findings.items()}
