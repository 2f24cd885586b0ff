"""Contrast enhancement. Every function takes and returns HxWx3 uint8 RGB."""

import math

import cv2
import numpy as np

MID_GREY = 128
_USM_GAIN = 4
_TARGET_CONTRAST = 12.0
_LEAST_DEVIATION = 0.004
# Just above any training photograph's, times the root of the side: vessels are finer when small.
_MOST_GRAIN = 12
_WIDEST_SMOOTHING_PX = 2
_STRETCHED_SPAN = 220
_LEAST_SPAN = 16


def unsharp_mask(rgb: np.ndarray, sigma_px: float) -> np.ndarray:
    """Unsharp masking (USM): clip(4 * (I - Gaussian(I)) + 128)."""
    background = _enlarge(_coarse_blur(rgb, sigma_px), rgb)
    return cv2.addWeighted(rgb, _USM_GAIN, background, -_USM_GAIN, MID_GREY, dtype=cv2.CV_8U)


def clahe(rgb: np.ndarray) -> np.ndarray:
    """Contrast-limited adaptive histogram equalisation (CLAHE) of L in LAB: clip 2, 8 x 8 tiles."""
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB)
    lab[..., 0] = cv2.createCLAHE(2.0, (8, 8)).apply(lab[..., 0])
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)


def stretch_levels(rgb: np.ndarray) -> np.ndarray:
    """Spread each channel from black to white, so that dim and tinted pictures look like others."""
    # The upper end lies below a reflection or a burnt-in date, which are white in any light.
    low, high = np.percentile(rgb[::2, ::2], (0.5, 98), axis=(0, 1))
    span = np.maximum(high - low, max(0.6 * np.max(high - low), _LEAST_SPAN))
    curves = (np.arange(256)[:, None] - low) * (_STRETCHED_SPAN / span)
    return cv2.LUT(rgb, curves.round().clip(0, 255).astype(np.uint8)[None])


def normalise_contrast(rgb: np.ndarray, sigma_px: float, fov: np.ndarray) -> np.ndarray:
    """USM whose gain undoes exposure and vignetting, so that cameras look alike.

    Detail is divided by the local brightness, then scaled to a fixed mean deviation of green.
    The blur averages over `fov` alone, since a black border would raise a halo that hides the
    vessels near the rim. Outside `fov` the result is mid-grey. The grain of a dark photograph
    would drown the vessels, so it is smoothed away.
    """
    inside = fov.view(np.uint8)
    coverage = _coarse_blur(inside * np.uint8(255), sigma_px)[..., None] / 255
    coarse = _coarse_blur(cv2.copyTo(rgb, inside), sigma_px) / np.maximum(coverage, 1e-3)
    detail = cv2.subtract(rgb, _enlarge(coarse, rgb), dtype=cv2.CV_32F)
    green = np.ascontiguousarray(coarse[..., 1])
    # The offset keeps the noise of unlit regions from being amplified without bound.
    gain = _enlarge(1 / (green + 0.3 * green.mean() + 2), rgb)
    deviation, grain = _deviation_and_grain(detail, gain, fov)
    if (excess := grain * math.sqrt(max(fov.shape)) / _MOST_GRAIN - 1) > 0:
        detail = cv2.GaussianBlur(detail, (0, 0), min(0.3 + 1.2 * excess, _WIDEST_SMOOTHING_PX))
        deviation, _ = _deviation_and_grain(detail, gain, fov)
    detail = cv2.multiply(detail, cv2.merge([gain] * 3), scale=_TARGET_CONTRAST / deviation)
    enhanced = cv2.add(detail, (MID_GREY,) * 4, dtype=cv2.CV_8U)
    return cv2.copyTo(enhanced, inside, np.full_like(rgb, MID_GREY))


def _deviation_and_grain(
    detail: np.ndarray, gain: np.ndarray, fov: np.ndarray
) -> tuple[float, float]:
    """Green's mean deviation, and as a share of it, that of a pixel from its two neighbours."""
    green = detail[::3, :, 1]
    centre, weight, inside = green[:, ::3], gain[::3, ::3], fov[::3, ::3]
    if not inside.any():
        return _LEAST_DEVIATION, 0
    deviation = max(float(np.abs(centre * weight)[inside].mean()), _LEAST_DEVIATION)
    beside = cv2.filter2D(green, -1, np.array([[0.5, 0, 0.5]]))[:, ::3]
    return deviation, float(np.abs((centre - beside) * weight)[inside].mean()) / deviation


def _coarse_blur(array: np.ndarray, sigma_px: float) -> np.ndarray:
    """The Gaussian blur as float32, on a grid just fine enough to carry it."""
    step = max(int(sigma_px / 3), 1)
    size = (max(array.shape[1] // step, 1), max(array.shape[0] // step, 1))
    coarse = cv2.resize(array, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    return cv2.GaussianBlur(coarse, (0, 0), sigma_px * size[0] / array.shape[1])


def _enlarge(coarse: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(coarse, like.shape[1::-1], interpolation=cv2.INTER_LINEAR)
