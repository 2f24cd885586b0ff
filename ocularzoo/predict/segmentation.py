"""Segment whole photographs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ocularzoo.imaging.charts import with_key
from ocularzoo.imaging.overlay import draw_overlay
from ocularzoo.imaging.plausibility import vessel_doubts
from ocularzoo.imaging.preprocess import Placement
from ocularzoo.predict.base import Predictor, Result, Scene, model_doubts


@dataclass(frozen=True)
class Segmentation(Result):
    """Every array has the upright photograph's height and width."""

    canvas_probabilities: dict[str, np.ndarray] = field(repr=False)
    placement: Placement = field(repr=False)
    threshold: float
    # By stream or expert, then by class; averaged over any windows.
    gates: dict[str, dict[str, float]] = field(default_factory=dict, kw_only=True)

    @cached_property
    def probabilities(self) -> dict[str, np.ndarray]:
        """float32 from 0 to 1 per class; 0 outside the field of view."""
        return {name: self.placement.restore(p) for name, p in self.canvas_probabilities.items()}

    @cached_property
    def masks(self) -> dict[str, np.ndarray]:
        return self._masks()

    def _masks(self) -> dict[str, np.ndarray]:
        return {
            name: self.placement.restore(probability, self.threshold)
            for name, probability in self.canvas_probabilities.items()
        }

    def overlay(self) -> np.ndarray:
        overlay = draw_overlay(self.rgb, self.masks)
        return with_key(overlay, list(self.masks)) if len(self.masks) > 1 else overlay


class Segmenter(Predictor[Segmentation]):
    """One network, from a photograph to a mask per class."""

    @property
    def columns(self) -> list[str]:
        return [f"mask_{name}" for name in self.entry.classes]

    def _predict(self, scenes: Sequence[Scene], tta: bool) -> list[Segmentation]:
        results, threshold = [], self.entry.threshold
        for scene, reading in zip(scenes, self._run_whole(scenes, tta), strict=True):
            probabilities, placement, gates = reading
            doubts = self._photo_doubts(scene)
            if self.preprocessing.fundus and "vessel" in probabilities and not doubts:
                doubts = vessel_doubts(probabilities["vessel"], placement)
            sclera = probabilities.get("sclera")
            if sclera is not None and not np.any(sclera[placement.target.slices] > threshold):
                doubts.append("no sclera is visible")
            doubts += model_doubts(self.entry)
            results.append(
                Segmentation(scene.rgb, doubts, probabilities, placement, threshold, gates=gates)
            )
        return results
