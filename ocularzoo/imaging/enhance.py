"""Contrast enhancement. Every function takes and returns HxWx3 uint8 RGB."""

import cv2
import numpy as np

MID_GREY = 128
_USM_GAIN = 4
_TARGET_CONTRAST = 12.0


def unsharp_mask(rgb: np.ndarray, sigma_px: float, fov: np.ndarray | None = None) -> np.ndarray:
    """Unsharp masking (USM): clip(4 * (I - Gaussian(I)) + 128).

    With `fov`, the Gaussian averages over the field of view alone and the rest turns mid-grey.
    Without it, the black border raises a halo that hides the vessels near the rim.
    """
    background = _enlarge(_coarse_background(rgb, sigma_px, fov), rgb)
    sharpened = cv2.addWeighted(rgb, _USM_GAIN, background, -_USM_GAIN, MID_GREY, dtype=cv2.CV_8U)
    return sharpened if fov is None else _grey_outside(sharpened, fov)


def normalise_contrast(rgb: np.ndarray, sigma_px: float, fov: np.ndarray) -> np.ndarray:
    """USM whose gain undoes exposure and vignetting, so that cameras look alike.

    Detail is divided by the local brightness, then scaled to a fixed mean deviation of green.
    """
    coarse = _coarse_background(rgb, sigma_px, fov)
    detail = cv2.subtract(rgb, _enlarge(coarse, rgb), dtype=cv2.CV_32F)
    green = np.ascontiguousarray(coarse[..., 1])
    # The offset keeps the noise of unlit regions from being amplified without bound.
    gain = _enlarge(1 / (green + 0.3 * green.mean() + 2), rgb)
    sample = np.abs(detail[::3, ::3, 1] * gain[::3, ::3])[fov[::3, ::3]]
    deviation = max(float(sample.mean()) if sample.size else 0.0, 0.004)
    detail = cv2.multiply(detail, cv2.merge([gain] * 3), scale=_TARGET_CONTRAST / deviation)
    return _grey_outside(cv2.add(detail, (MID_GREY,) * 4, dtype=cv2.CV_8U), fov)


def _coarse_background(rgb: np.ndarray, sigma_px: float, fov: np.ndarray | None) -> np.ndarray:
    """The Gaussian blur as float32, on a grid just fine enough to carry it."""
    step = max(int(sigma_px / 3), 1)
    size = (max(rgb.shape[1] // step, 1), max(rgb.shape[0] // step, 1))

    def blur(array: np.ndarray) -> np.ndarray:
        coarse = cv2.resize(array, size, interpolation=cv2.INTER_AREA).astype(np.float32)
        return cv2.GaussianBlur(coarse, (0, 0), sigma_px * size[0] / rgb.shape[1])

    if fov is None:
        return blur(rgb)
    inside = fov.view(np.uint8)
    coverage = blur(inside * np.uint8(255))[..., None] / 255
    return blur(cv2.copyTo(rgb, inside)) / np.maximum(coverage, 1e-3)


def _enlarge(coarse: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(coarse, like.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def _grey_outside(rgb: np.ndarray, fov: np.ndarray) -> np.ndarray:
    return cv2.copyTo(rgb, fov.view(np.uint8), np.full_like(rgb, MID_GREY))
