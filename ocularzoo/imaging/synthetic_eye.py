"""Drawings of an outer eye with known scleral anomalies and glare."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

SCLERA_CLASSES = ("vessel", "yellow_black_spot", "blood_spot")
EYE_PARTS = ("sclera", "iris")
_SUBPIXEL_BITS = 4


class Spot(NamedTuple):
    """A round `yellow_black_spot`, `blood_spot` or `glare` that moves with the gaze.

    `degrees` run clockwise from the top of the picture. The distance from the pupil's centre and
    the radius are in radii of the iris.
    """

    kind: str
    degrees: float
    distance: float = 1.5
    radius: float = 0.2


def draw_outer_eye(
    seed: int,
    size_px: int = 256,
    gaze: tuple[float, float] | None = None,
    *,
    spots: Sequence[Spot] | None = None,
    openness: float = 1,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """A square uint8 RGB picture, and masks of SCLERA_CLASSES, `glare`, `sclera` and `iris`.

    The anomalies overlap, and keep their labels under glare. `gaze` is the iris's offset to the
    right and down, from -1 to 1. `spots` replace the random spots and glare. An `openness` of 0
    closes the lids.
    """
    random = np.random.default_rng(seed)
    canvas = _Canvas(random, size_px)
    across, down = random.uniform(-1, 1, 2) if gaze is None else gaze
    lids = random.uniform(0.24, 0.36) * (1 - (canvas.x / random.uniform(0.47, 0.6)) ** 2)
    from_slit = np.abs(canvas.y - random.uniform(-0.15, 0.15) * canvas.x)
    opening = from_slit < lids * openness
    offsets = (canvas.x - 0.24 * across) + 1j * (canvas.y - 0.17 * down)
    from_pupil = np.abs(offsets)
    iris_radius = random.uniform(0.13, 0.18)
    iris = opening & (from_pupil < iris_radius)
    sclera = opening & ~iris

    def blots(kind: str, within: np.ndarray, most: int, radii: tuple[float, float]) -> np.ndarray:
        if spots is None:
            return canvas.blots(within, most, radii) & within
        mask = np.zeros_like(within)
        for spot in (spot for spot in spots if spot.kind == kind):
            centre = spot.distance * np.exp(1j * np.radians(spot.degrees - 90))
            mask |= np.abs(offsets / iris_radius - centre) < spot.radius
        return mask & within

    canvas.picture[:] = np.array([232, 178, 150]) * random.uniform(0.4, 1)
    if openness < 1:
        canvas.absorb((from_slit < lids * openness + 0.01) & (lids > 0), (0.8,) * 3, blur=0.004)
    canvas.paint(opening, np.array([232, 226, 220]) + random.uniform(-6, 6, 3))
    pigment = blots("pigment", sclera, 1, (0.012, 0.035))
    yellow = blots("yellow_black_spot", sclera, 2, (0.025, 0.07))
    blood = blots("blood_spot", sclera, 2, (0.012, 0.05))
    vessel = canvas.vessels(sclera & (np.abs(canvas.y) > 0.75 * lids)) & sclera
    canvas.absorb(yellow, (0.03, 0.12, 0.5), blur=0.006)
    canvas.absorb(pigment, (0.6, 0.62, 0.6), blur=0.004)
    canvas.absorb(blood, (0.15, 0.7, 0.68), blur=0.003)
    canvas.absorb(vessel, (0.1, 0.55, 0.52), blur=0.002)
    brown, blue = np.array([[95, 62, 38], [85, 110, 130]]) * random.uniform(0.5, 1.3)
    canvas.paint(iris, brown + random.uniform() ** 3 * (blue - brown))
    canvas.paint(opening & (from_pupil < iris_radius * random.uniform(0.25, 0.5)), (14, 12, 12))
    canvas.picture *= (1 - 0.9 * (canvas.x**2 + canvas.y**2) + 0.04 * canvas.waves(6))[..., None]

    glare = blots("glare", opening, 3, (0.015, 0.06))
    # A lamp's reflection has a warm fringe and the dark lines of lashes, which mimic anomalies.
    canvas.absorb(glare, (0, random.uniform(0.1, 0.4), random.uniform(0.2, 0.6)), blur=0.008)
    canvas.paint(glare, (255, 255, random.uniform(225, 255)), random.uniform(0.6, 1), blur=0.006)
    canvas.absorb(canvas.vessels(glare) & glare, (0.15, 0.35, 0.35), blur=0.002)

    picture = canvas.picture * random.uniform(0.75, 1.08) * random.uniform(0.97, 1.03, 3)
    picture += random.standard_normal(picture.shape, np.float32) * random.uniform(1, 5)
    masks = dict(zip(SCLERA_CLASSES, (vessel, yellow | pigment, blood), strict=True))
    masks |= {"glare": glare, "sclera": sclera, "iris": iris}
    return picture.clip(0, 255).astype(np.uint8), masks


class _Canvas:
    """Lengths are shares of the side, and `x` and `y` run from -0.5 to 0.5."""

    def __init__(self, random: np.random.Generator, size_px: int) -> None:
        self.random = random
        self.size_px = size_px
        self.y, self.x = (np.mgrid[:size_px, :size_px].astype(np.float32) + 0.5) / size_px - 0.5
        self.picture = np.zeros((size_px, size_px, 3), np.float32)

    def paint(
        self,
        mask: np.ndarray,
        colour: Sequence[float] | np.ndarray,
        opacity: float = 1,
        blur: float = 0.003,
    ) -> None:
        self.picture += (
            opacity * self._soft(mask, blur) * (np.array(colour, np.float32) - self.picture)
        )

    def absorb(self, mask: np.ndarray, shares: Sequence[float], blur: float) -> None:
        strength = self.random.uniform(0.55, 1.1)
        self.picture *= 1 - strength * self._soft(mask, blur) * np.array(shares, np.float32)

    def waves(self, knots: int) -> np.ndarray:
        values = self.random.standard_normal((knots, knots), np.float32)
        return cv2.resize(values, self.x.shape, interpolation=cv2.INTER_CUBIC)

    def blots(self, within: np.ndarray, most: int, radii: tuple[float, float]) -> np.ndarray:
        mask = np.zeros(self.x.shape, bool)
        count = int(self.random.integers(most + 1))
        ragged = 1 + 0.18 * self.waves(24)
        for x, y in self._places(within, count):
            width, height = self.random.uniform(*radii) * self.random.uniform(0.7, 1.4, 2)
            mask |= np.hypot((self.x - x) / width, (self.y - y) / height) < ragged
        return mask

    def vessels(self, roots: np.ndarray) -> np.ndarray:
        """Winding, forking lines from `roots` towards the middle."""
        random = self.random
        lines = np.zeros(self.x.shape, np.uint8)
        starts = self._places(roots, int(random.integers(3, 9)))
        branches = [(s, np.arctan2(-s[1], -s[0]) + random.normal(0, 0.5), 2) for s in starts]
        while branches:
            start, heading, order = branches.pop()
            angles = heading + np.cumsum(random.normal(0, 0.3, 9))
            steps = 0.013 * np.column_stack([np.cos(angles), np.sin(angles)])
            points = np.vstack([start, start + np.cumsum(steps, axis=0)])
            pixels = ((points + 0.5) * self.size_px * 2**_SUBPIXEL_BITS).astype(np.int32)
            thickness = max(round((order + 1) * self.size_px / 256), 1)
            cv2.polylines(lines, [pixels], False, (1,), thickness, shift=_SUBPIXEL_BITS)
            if order > 1:
                branches += [(points[-1], angles[-1] + turn, order - 1) for turn in (-0.6, 0.6)]
        return lines.view(bool)

    def _places(self, within: np.ndarray, count: int) -> np.ndarray:
        candidates = np.column_stack([self.x[within], self.y[within]])
        return self.random.choice(candidates, count) if len(candidates) else candidates

    def _soft(self, mask: np.ndarray, blur: float) -> np.ndarray:
        return cv2.GaussianBlur(mask.astype(np.float32), (0, 0), blur * self.size_px)[..., None]
