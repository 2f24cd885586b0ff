"""Segment the optic disc in a window around it: locate, crop, segment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocularzoo.biomarkers.optic_disc import disc_measures
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.fov import Box
from ocularzoo.imaging.landmarks import strongest_spot
from ocularzoo.imaging.plausibility import NO_DISC, disc_doubts
from ocularzoo.imaging.preprocess import Placement
from ocularzoo.imaging.shapes import largest_part
from ocularzoo.predict.base import Scene, model_doubts
from ocularzoo.predict.landmarks import LandmarkFinder
from ocularzoo.predict.runtimes import Runtime
from ocularzoo.predict.segmentation import Segmentation, Segmenter
from ocularzoo.zoo.entry import Entry

_RATIOS = ("cdr_vertical", "cdr_horizontal")
_MOST_ADJUSTMENTS = 3
_SETTLED = 0.12  # in disc radii, of the window's move and growth together


@dataclass(frozen=True)
class DiscSegmentation(Segmentation):
    """The disc and the cup are one solid piece each, and the cup lies within the disc."""

    def _masks(self) -> dict[str, np.ndarray]:
        masks = super()._masks()
        disc = masks["disc"] = largest_part(masks["disc"])
        if "cup" in masks:
            masks["cup"] = largest_part(masks["cup"] & disc)
        return masks

    @property
    def values(self) -> dict[str, float | str]:
        cup = self.masks.get("cup")
        if cup is None:
            return {}
        measures = disc_measures(self.masks["disc"], cup, None) if cup.any() else {}
        return {name: measures.get(name, math.nan) for name in _RATIOS}


class DiscSegmenter(Segmenter):
    """`locator` places the window. It is then fitted to the disc that the network outlines."""

    def __init__(self, entry: Entry, runtime: Runtime, locator: LandmarkFinder) -> None:
        super().__init__(entry, runtime)
        self.locator = locator

    @property
    def columns(self) -> list[str]:
        return super().columns + list(_RATIOS if "cup" in self.entry.classes else ())

    def _predict(self, scenes: Sequence[Scene], tta: bool) -> list[Segmentation]:
        located = self.locator.predict_scenes(scenes, tta)
        return [
            self._outline(scene, found.disc, found.doubts + model_doubts(self.entry))
            for scene, found in zip(scenes, located, strict=True)
        ]

    def _outline(self, scene: Scene, disc: Circle | None, doubts: list[str]) -> Segmentation:
        if disc is None:
            size = self.preprocessing.size
            nothing = {name: np.zeros((size, size), np.float32) for name in self.entry.classes}
            placement = Placement(scene.fov, Box(0, 0, size, size), size)
            doubts = list(dict.fromkeys([*doubts, NO_DISC]))
            return DiscSegmentation(scene.rgb, doubts, nothing, placement, self.entry.threshold)
        for _ in range(_MOST_ADJUSTMENTS):
            # The flips cost little at this size, and steady the cup's faint edge.
            prepared = self.preprocessing(scene.rgb, disc=disc)
            ((probabilities, placement, gates),) = self.run_network([prepared], tta=True)
            probabilities = placement.without_padding(probabilities)
            spot = strongest_spot(probabilities["disc"])
            if spot is None or spot[1] < self.entry.threshold:
                break
            before, disc = disc, placement.restore_circle(spot[0])
            if disc.distance_to(before) + abs(disc.radius - before.radius) < _SETTLED * disc.radius:
                break
        doubts = doubts + disc_doubts(probabilities, self.entry.threshold)
        return DiscSegmentation(
            scene.rgb, doubts, probabilities, placement, self.entry.threshold, gates=gates
        )
