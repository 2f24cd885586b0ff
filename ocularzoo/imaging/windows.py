"""Run a network over a large canvas in overlapping windows."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.fov import Box

PROBABILITIES = "probabilities"
# A network's outputs by name: PROBABILITIES is CxHxW, and any other is a value per class.
Outputs = dict[str, np.ndarray]


@dataclass(frozen=True)
class Windows:
    """mmseg's `crop_size` and `stride`, each as (height, width) in pixels of the canvas."""

    crop_size: list[int]
    stride: list[int]

    def __post_init__(self) -> None:
        pairs = np.array([self.crop_size, self.stride], object)
        whole = pairs.shape == (2, 2) and all(isinstance(n, int) for n in pairs.flat)
        if not whole or not ((pairs[0] <= 8 * pairs[1]) & (pairs[0] >= pairs[1])).all():
            raise OcularZooError(
                "Sliding windows need crop_size and stride as (height, width), and a stride from "
                f"an eighth of the crop to all of it, not {self.crop_size} and {self.stride}"
            )

    @classmethod
    def of(cls, test_cfg: Mapping[str, Any]) -> Windows | None:
        sliding = test_cfg.get("mode") == "slide"
        pairs = (np.ravel(test_cfg.get(key, ())).tolist() for key in ("crop_size", "stride"))
        return cls(*pairs) if sliding else None

    def shape_on(self, height: int, width: int) -> tuple[int, int]:
        return min(self.crop_size[0], height), min(self.crop_size[1], width)

    def run(
        self,
        network: Callable[[list[Box]], Iterable[Outputs]],
        canvas_shape: Sequence[int],
        content: Box | None = None,
    ) -> Outputs:
        """Blend the outputs that `network` gives for the windows over `content`.

        A window counts least at its edges, where it sees least, so no seams show.
        """
        content = content or Box(0, 0, canvas_shape[1], canvas_shape[0])
        height, width = self.shape_on(*canvas_shape)
        tops = _starts(content.top, content.height, height, self.stride[0], canvas_shape[0])
        lefts = _starts(content.left, content.width, width, self.stride[1], canvas_shape[1])
        boxes = [Box(left, top, width, height) for top, left in product(tops, lefts)]
        taper = np.outer(_taper(height), _taper(width))
        coverage = np.full(canvas_shape, 1e-12, np.float32)
        totals: Outputs = {}
        for box, outputs in zip(boxes, network(boxes), strict=True):
            if not totals:
                totals = {name: np.zeros_like(value) for name, value in outputs.items()}
                classes = len(outputs[PROBABILITIES])
                totals[PROBABILITIES] = np.zeros((classes, *canvas_shape), np.float32)
            coverage[box.slices] += taper
            for name, value in outputs.items():
                if name == PROBABILITIES:
                    totals[name][:, *box.slices] += value * taper
                else:
                    totals[name] += value / len(boxes)
        totals[PROBABILITIES] /= coverage
        return totals


def _starts(start: int, length: int, window: int, stride: int, limit: int) -> Iterator[int]:
    """Evenly spread, at most `stride` apart."""
    spare = length - window
    places = np.linspace(0, spare, math.ceil(spare / stride) + 1) if spare > 0 else [spare / 2]
    return (int(np.clip(round(start + place), 0, limit - window)) for place in places)


def _taper(length: int) -> np.ndarray:
    return np.minimum(np.arange(length) + 0.5, np.arange(length)[::-1] + 0.5).astype(np.float32)
