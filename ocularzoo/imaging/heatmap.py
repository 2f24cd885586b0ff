"""Draw a classifier's heat map over the photograph that it saw."""

import cv2
import numpy as np

from ocularzoo.imaging.eye_form import window_of
from ocularzoo.imaging.fov import FieldOfView
from ocularzoo.imaging.resize import resize

_SIDE_PX = 768
_OPACITY = 0.6


def draw_heatmap(rgb: np.ndarray, fov: FieldOfView, heat: np.ndarray, caption: str) -> np.ndarray:
    """The field of view as uint8 RGB. `heat` runs from 0 to 1, on the eye's square form."""
    box = window_of(fov)
    scale = _SIDE_PX / max(box.width, box.height)
    width, height = max(round(box.width * scale), 1), max(round(box.height * scale), 1)
    picture = resize(rgb[box.slices], width, height, enlarge=cv2.INTER_CUBIC)
    heat = cv2.resize(heat, (width, height)) * fov.mask(box, picture.shape)
    # Its blues and greens stand out on a red retina.
    colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_WINTER)[..., ::-1]
    opacity = _OPACITY * heat[..., None]
    picture = (picture * (1 - opacity) + colours * opacity).round().astype(np.uint8)
    cv2.putText(
        picture,
        caption,
        (8, height - 10),
        cv2.FONT_HERSHEY_SIMPLEX,
        0.55,
        (255,) * 3,
        1,
        cv2.LINE_AA,
    )
    return picture


def draw_evidence(
    rgb: np.ndarray, fov: FieldOfView, heat: np.ndarray, side: str, chance: float
) -> np.ndarray:
    """One eye's Grad-CAM, faded by the class's chance: of an absent one it shows only the rim."""
    return draw_heatmap(rgb, fov, heat * chance, f"{side} eye: p = {chance:.2f}")
