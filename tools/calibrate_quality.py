#!/usr/bin/env python
"""Fit the weights of ocularzoo/imaging/quality.py on training photographs, degraded in known ways.

The target is the Dice of each degraded photograph's vessel mask with that of its original. A
third of the photographs are held out, and give the printed errors and the tables for the limits.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit
from tqdm import tqdm

import ocularzoo
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.quality import WEIGHTS, quality_signs
from ocularzoo.imaging.resize import shrink_to
from ocularzoo.predict.base import Scene

PHOTOS = (
    "DRIVE/training/images/*",
    "CHASE_DB1/Image_0[1-4]?.jpg",
    "HRF/images/0[1-5]_*",
    "Drishti-GS/Training/Images/*",
    "IDRiD/A. Segmentation/1. Original Images/a. Training Set/*",
)
PER_SOURCE = 9
random = np.random.default_rng(0)


def blur(rgb: np.ndarray, strength: float) -> np.ndarray:
    return cv2.GaussianBlur(rgb, (0, 0), (0.5 + 6 * strength) * rgb.shape[1] / 1024)


def darken(rgb: np.ndarray, strength: float) -> np.ndarray:
    return rgb * 0.05**strength


def overexpose(rgb: np.ndarray, strength: float) -> np.ndarray:
    return rgb * (1 + strength * (330 / np.percentile(rgb[..., 1], 60) - 1))


def haze(rgb: np.ndarray, strength: float) -> np.ndarray:
    """As a cataract scatters light."""
    clear = 0.08**strength
    return blur(rgb, strength / 2) * clear + (1 - clear) * cv2.blur(rgb, (rgb.shape[1] // 6,) * 2)


def shadow(rgb: np.ndarray, strength: float) -> np.ndarray:
    """As a small pupil or an eyelid casts."""
    y, x = np.ogrid[-1 : 1 : rgb.shape[0] * 1j, -1 : 1 : rgb.shape[1] * 1j]
    turn = random.uniform(0, 2 * np.pi)
    return rgb * expit(7 * (x * np.cos(turn) + y * np.sin(turn) + 1 - 1.5 * strength))[..., None]


def shrink(rgb: np.ndarray, strength: float) -> np.ndarray:
    small = shrink_to(rgb.astype(np.uint8), round(700 * 0.25**strength))
    return cv2.resize(small, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC)


DEGRADATIONS: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    function.__name__: function for function in (blur, darken, overexpose, haze, shadow, shrink)
}


def degrade(rgb: np.ndarray, kind: str, strength: float) -> np.ndarray:
    """The sensor's noise and the JPEG come after the optics."""
    pixels = DEGRADATIONS[kind](rgb.astype(np.float32), strength)
    pixels = pixels + random.standard_normal(rgb.shape, np.float32) * random.uniform(0.3, 1.5)
    jpeg = encode_jpeg(pixels.round().clip(0, 255).astype(np.uint8))
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB)  # type: ignore[return-value]


def collect(photos: list[Path]) -> list[dict[str, float | str]]:
    model = ocularzoo.load("vessels")
    samples: list[dict[str, float | str]] = []
    for number, path in enumerate(tqdm(photos)):
        rgb = shrink_to(read_photo(path).rgb, 1280)
        versions = [("none", rgb)]
        versions += [
            (kind, degrade(rgb, kind, random.uniform(low, low + 0.5)))
            for kind in DEGRADATIONS
            for low in (0, 0.5)
        ]
        results = model.predict_scenes([Scene(pixels) for _, pixels in versions])
        original = results[0].masks["vessel"]
        for (kind, pixels), result in zip(versions, results, strict=True):
            mask = result.masks["vessel"]
            dice = 2 * (mask & original).sum() / (mask.sum() + original.sum())
            signs = quality_signs(pixels, result.canvas_probabilities["vessel"], result.placement)
            samples.append({"photo": number, "kind": kind, "dice": dice, **signs})
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    root = parser.parse_args().data_root
    photos = [path for pattern in PHOTOS for path in sorted(root.glob(pattern))[:PER_SOURCE]]
    if not photos:
        parser.error(f"{root} holds none of {PHOTOS}")
    samples = collect(photos)
    table = {name: np.array([sample[name] for sample in samples]) for name in samples[0]}
    signs, dice = np.column_stack([table[name] for name in WEIGHTS]), table["dice"]
    held = table["photo"] % 3 == 0

    def errors(weights: np.ndarray) -> np.ndarray:
        return (expit(signs @ weights) - dice)[~held]

    weights = least_squares(errors, np.zeros(len(WEIGHTS))).x
    score = expit(signs @ weights)
    print("WEIGHTS =", dict(zip(WEIGHTS, weights.round(3).tolist(), strict=True)))
    error, correlation = np.abs(score - dice)[held].mean(), np.corrcoef(score[held], dice[held])
    print(f"{held.sum()} held out: mean error {error:.3f}, correlation {correlation[0, 1]:.3f}")
    table["score"] = score
    pairs = (("score", "haze"), ("sharpness", "blur"), ("dark", "darken"), ("bright", "overexpose"))
    for name, kind in pairs:
        originals = np.percentile(table[name][table["kind"] == "none"], [0, 50, 100]).round(3)
        print(f"{name}: originals (least, median, most) {originals}; against Dice under {kind}:")
        chosen = np.flatnonzero(table["kind"] == kind)
        for part in np.array_split(chosen[table[name][chosen].argsort()], 8):
            print(f"  {np.median(table[name][part]):.3f}  {np.median(dice[part]):.3f}")


if __name__ == "__main__":
    main()
