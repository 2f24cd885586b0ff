"""From one photograph to its eye's parts, its anomalies, and their places around the pupil."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import cv2
import numpy as np

from ocularzoo.biomarkers.limbus import fit_limbus
from ocularzoo.biomarkers.polar import PolarView, to_polar
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.fov import Box
from ocularzoo.imaging.overlay import draw_overlay
from ocularzoo.imaging.resize import shrink_quickly, shrink_to
from ocularzoo.predict.base import model_doubts
from ocularzoo.predict.outer_eye import OuterEye, find_outer_eye
from ocularzoo.predict.segmentation import Segmenter
from ocularzoo.workflows.tao.checks import CloseUp, failed_checks, find_glare, why_not_assessable
from ocularzoo.workflows.tao.given_masks import GLARE

Region = Literal["sclera", "whole"]
_CLOSE_UP_PX = 640


@dataclass(frozen=True)
class View:
    """One that is not assessable has only its `picture` and `checks`.

    `masks` lie within `box`, and `limbus` is in the photograph's pixels. `glare` is the share of
    the sclera that glare hides, and `doubts` are those of the anomaly model.
    """

    picture: np.ndarray
    checks: list[str]
    overlay: np.ndarray | None = None
    box: Box | None = None
    masks: dict[str, np.ndarray] = field(default_factory=dict)
    limbus: Circle | None = None
    polar: PolarView | None = None
    glare: float | None = None
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Cascade:
    """Without an `anomaly_model`, the anomalies of `classes` are among the masks that are given."""

    parts_model: Segmenter
    anomaly_model: Segmenter | None
    classes: list[str]
    region: Region = "sclera"

    def examine(self, rgb: np.ndarray, gaze: str, given: Mapping[str, np.ndarray]) -> View:
        """`given` holds boolean masks of the whole photograph, to use in place of any found."""
        if "sclera" in given:
            eye = OuterEye.of_masks(given["sclera"], given["iris"])
        else:
            eye = find_outer_eye(self.parts_model, rgb)
        if eye is None:
            return _not_assessable(rgb, "closed")
        box, picture = eye.box, shrink_to(rgb[eye.box.slices], _CLOSE_UP_PX)

        def small(mask: np.ndarray) -> np.ndarray:
            return shrink_quickly(mask.view(np.uint8) * np.uint8(255), *picture.shape[1::-1])

        sclera_shares = small(eye.sclera)
        sclera, iris = sclera_shares > 127, small(eye.iris) > 127
        if (limbus := fit_limbus(sclera, iris)) is None:
            return _not_assessable(rgb, "no_iris" if sclera.any() else "closed")
        close_up = CloseUp(picture, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), sclera, iris, limbus)
        glare = small(given[GLARE][box.slices]) > 127 if GLARE in given else None
        glare = find_glare(close_up) if glare is None else glare & sclera
        if obstacle := why_not_assessable(close_up, glare):
            return _not_assessable(rgb, obstacle)

        circle, scale = limbus.circle, box.width / picture.shape[1]
        checks = [*failed_checks(close_up, glare, gaze, circle.radius * scale)]
        anomalies, doubts = self._anomalies(rgb, eye, given)
        findings = {name: small(mask) for name, mask in anomalies.items()}
        x, y = (np.array([circle.x, circle.y]) + 0.5) * scale - 0.5 + (box.left, box.top)
        return View(
            picture,
            ["two_eyes", *checks] if eye.has_rival else checks,
            _overlay(close_up, findings, glare),
            box,
            {"sclera": eye.sclera, "iris": eye.iris, **anomalies},
            replace(circle, x=x, y=y, radius=circle.radius * scale),
            to_polar(sclera_shares * ~glare, findings, circle),
            np.count_nonzero(glare) / np.count_nonzero(sclera),
            doubts,
        )

    def _anomalies(
        self, rgb: np.ndarray, eye: OuterEye, given: Mapping[str, np.ndarray]
    ) -> tuple[dict[str, np.ndarray], list[str]]:
        masks, within, doubts = given, eye.box.slices, []
        if self.anomaly_model:
            is_cropped = self.region == "sclera"
            result = self.anomaly_model.predict(rgb[within] if is_cropped else rgb)
            masks, general = result.masks, model_doubts(self.anomaly_model.entry)
            doubts = [doubt for doubt in result.doubts if doubt not in general]
            within = np.s_[:, :] if is_cropped else within
        return {name: masks[name][within] & eye.sclera for name in self.classes}, doubts


def _not_assessable(rgb: np.ndarray, check: str) -> View:
    return View(shrink_to(rgb, _CLOSE_UP_PX), [check])


def _overlay(view: CloseUp, findings: Mapping[str, np.ndarray], glare: np.ndarray) -> np.ndarray:
    """The findings tinted, the sclera outlined, and glare hatched."""
    marked = {name: shares > 63 for name, shares in findings.items()}
    overlay = draw_overlay(view.rgb, marked, circles=[view.limbus.circle], cross=view.limbus.circle)
    rows, columns = np.nonzero(glare)
    hatched = (rows + columns) % 6 < 2
    overlay[rows[hatched], columns[hatched]] = 90
    pixels = view.sclera.view(np.uint8)
    outlines, _ = cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.polylines(overlay, outlines, True, (255, 0, 220), 1, cv2.LINE_AA)
    return overlay
