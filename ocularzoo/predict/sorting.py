"""Sort another model's mask into classes, as `artery-vein` does with that of `vessels`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ocularzoo.imaging.resize import resize
from ocularzoo.predict.base import Scene, model_doubts
from ocularzoo.predict.continuity import vote_along_vessels
from ocularzoo.predict.runtimes import Runtime
from ocularzoo.predict.segmentation import Segmentation, Segmenter
from ocularzoo.zoo.entry import Entry


@dataclass(frozen=True)
class SortedSegmentation(Segmentation):
    """`canvas_probabilities` are those of each class, given that a pixel is in `whole`."""

    whole: Segmentation = field(repr=False)

    @cached_property
    def probabilities(self) -> dict[str, np.ndarray]:
        (whole,) = self.whole.probabilities.values()
        return {
            name: whole * self.placement.restore(probability)
            for name, probability in self.canvas_probabilities.items()
        }

    def _masks(self) -> dict[str, np.ndarray]:
        """Every pixel of the whole gets its likeliest class, and any other above the threshold."""
        (whole,) = self.whole.masks.values()
        pixels = np.flatnonzero(whole)
        likelihoods = np.stack(
            [self.placement.sample(p, pixels) for p in self.canvas_probabilities.values()]
        )
        bar = np.minimum(likelihoods.max(axis=0), self.threshold)
        masks = {name: np.zeros(whole.shape, bool) for name in self.canvas_probabilities}
        for mask, likelihood in zip(masks.values(), likelihoods, strict=True):
            mask.ravel()[pixels] = likelihood >= bar
        return masks


class Sorter(Segmenter):
    """The classes' masks add up to the mask of `outliner`, and overlap where vessels cross."""

    def __init__(self, entry: Entry, runtime: Runtime, outliner: Segmenter) -> None:
        super().__init__(entry, runtime)
        self.outliner = outliner

    def _predict(self, scenes: Sequence[Scene], tta: bool) -> list[Segmentation]:
        wholes = self.outliner.predict_scenes(scenes, tta)
        # The flips mend about a fifth of the mistakes.
        sorted_ = self._run_whole(scenes, tta=True)
        results: list[Segmentation] = []
        for scene, whole, reading in zip(scenes, wholes, sorted_, strict=True):
            probabilities, placement, gates = reading
            (outline,) = whole.canvas_probabilities.values()
            target = placement.target
            outline = resize(outline[whole.placement.target.slices], target.width, target.height)
            # Half the threshold keeps the thin vessels that shrinking fades.
            lines = placement.onto_canvas(outline > whole.threshold / 2, False)
            results.append(
                SortedSegmentation(
                    scene.rgb,
                    whole.doubts + model_doubts(self.entry),
                    vote_along_vessels(probabilities, lines),
                    placement,
                    self.entry.threshold,
                    whole,
                    gates=gates,
                )
            )
        return results
