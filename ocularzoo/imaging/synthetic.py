"""Drawings of a fundus with known vessels, for trying a pipeline without any data."""

from collections.abc import Collection

import cv2
import numpy as np

DRAWN_FINDINGS = ("haze", "exudates")


def draw_fundus(seed: int, size_px: int = 256) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """A square uint8 RGB picture, and boolean `vessel`, `artery` and `vein` masks that cross."""
    random = np.random.default_rng(seed)
    y, x = (np.mgrid[:size_px, :size_px] + 0.5) / size_px - 0.5
    radius = np.hypot(x, y)
    inside = radius < 0.48
    disc = np.array([random.choice([-0.25, 0.25]), random.uniform(-0.05, 0.05)])
    artery = _draw_tree(random, disc, size_px) & inside
    vein = _draw_tree(random, disc, size_px) & inside

    colour = np.array([200, 95, 45]) * random.uniform(0.7, 1.15) * random.uniform(0.9, 1.1, 3)
    picture = colour * (1 - 1.6 * radius**2)[..., None]
    picture += np.exp(-((np.hypot(x - disc[0], y - disc[1]) / 0.06) ** 4))[..., None] * (50, 90, 60)
    for mask, absorption in ((artery, (0.05, 0.22, 0.15)), (vein, (0.2, 0.34, 0.15))):
        picture *= (
            1 - cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.7)[..., None] * absorption
        )
    picture += random.normal(0, 3, picture.shape)
    rgb = (picture * inside[..., None]).clip(0, 255).astype(np.uint8)
    return rgb, {"vessel": artery | vein, "artery": artery, "vein": vein}


def with_findings(rgb: np.ndarray, findings: Collection[str], seed: int) -> np.ndarray:
    """A drawing with any of DRAWN_FINDINGS added."""
    random, size_px = np.random.default_rng(seed), len(rgb)
    picture = rgb.copy()
    for x, y in random.uniform(0.25, 0.75, (24 * ("exudates" in findings), 2)) * size_px:
        radius = round(random.uniform(0.015, 0.04) * size_px)
        cv2.circle(picture, (round(x), round(y)), radius, (250, 225, 110), cv2.FILLED, cv2.LINE_AA)
    if "haze" in findings:
        veiled = 0.55 * cv2.GaussianBlur(picture, (0, 0), size_px / 100) + (80, 70, 50)
        picture = (veiled * rgb.any(axis=2, keepdims=True)).astype(np.uint8)
    return picture


def _draw_tree(random: np.random.Generator, root: np.ndarray, size_px: int) -> np.ndarray:
    canvas = np.zeros((size_px, size_px), np.uint8)
    headings = np.arange(4) * np.pi / 2 + random.uniform(0, np.pi / 2)
    branches = [((root + 0.5) * size_px, heading, 3) for heading in headings]
    while branches:
        start, heading, order = branches.pop()
        angles = heading + np.cumsum(random.normal(0, 0.16, 14))
        steps = np.column_stack([np.cos(angles), np.sin(angles)]) * size_px / 70
        points = np.vstack([start, start + np.cumsum(steps, axis=0)])
        thickness = max(round(order * size_px / 256), 1)
        cv2.polylines(canvas, [points.round().astype(np.int32)], False, (1,), thickness)
        if order > 1:
            branches += [(points[-1], angles[-1] + turn, order - 1) for turn in (-0.5, 0.5)]
    return canvas.view(bool)
