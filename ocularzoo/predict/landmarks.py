"""Find the centres of the optic disc and the fovea, and tell the left eye from the right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.landmarks import Landmarks, read_landmarks
from ocularzoo.imaging.overlay import draw_overlay
from ocularzoo.imaging.plausibility import NO_DISC
from ocularzoo.predict.base import Predictor, Result, Scene, model_doubts

_COLUMNS = ("laterality", "disc_x", "disc_y", "fovea_x", "fovea_y")


@dataclass(frozen=True)
class LandmarkResult(Result, Landmarks):
    """Positions are in the upright photograph's pixels."""

    @property
    def values(self) -> dict[str, float | str]:
        absent = Circle(math.nan, math.nan, math.nan)
        disc, fovea = self.disc or absent, self.fovea or absent
        cells = (self.laterality or "", disc.x, disc.y, fovea.x, fovea.y)
        return dict(zip(_COLUMNS, cells, strict=True))

    def overlay(self) -> np.ndarray:
        circles = [self.disc] if self.disc else []
        return draw_overlay(self.rgb, {}, circles=circles, cross=self.fovea)


class LandmarkFinder(Predictor[LandmarkResult]):
    @property
    def columns(self) -> list[str]:
        return list(_COLUMNS)

    def _predict(self, scenes: Sequence[Scene], tta: bool) -> list[LandmarkResult]:
        results = []
        # The flips cost little at this size, and a mirrored photograph gets the mirrored answer.
        for scene, reading in zip(scenes, self._run_whole(scenes, tta=True), strict=True):
            probabilities, placement, _ = reading
            found = read_landmarks(probabilities, placement, self.entry.threshold)
            doubts = self._photo_doubts(scene) or ([] if found.disc else [NO_DISC])
            doubts += model_doubts(self.entry)
            results.append(LandmarkResult(rgb=scene.rgb, doubts=doubts, **vars(found)))
        return results
