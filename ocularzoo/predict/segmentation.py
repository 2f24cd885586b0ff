"""Segment photographs with a zoo model."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image, ImageOps

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.flips import FLIP_AXES
from ocularzoo.imaging.overlay import draw_overlay
from ocularzoo.imaging.photo import decode_pixels, read_photo, to_rgb8
from ocularzoo.imaging.plausibility import photo_doubts, vessel_doubts
from ocularzoo.imaging.preprocess import Placement, Preprocessing
from ocularzoo.predict.runtimes import Runtime
from ocularzoo.zoo.entry import Entry

PhotoLike = str | PathLike[str] | np.ndarray | Image.Image


@dataclass(frozen=True)
class Segmentation:
    """One photograph's result. Every array has the upright photograph's height and width."""

    rgb: np.ndarray = field(repr=False)
    canvas_probabilities: dict[str, np.ndarray] = field(repr=False)
    placement: Placement = field(repr=False)
    threshold: float
    doubts: list[str]

    @property
    def status(self) -> Literal["ok", "flagged"]:
        return "flagged" if self.doubts else "ok"

    @property
    def reason(self) -> str:
        return "; ".join(self.doubts)

    @cached_property
    def probabilities(self) -> dict[str, np.ndarray]:
        """float32 from 0 to 1 per class; 0 outside the field of view."""
        return {name: self.placement.restore(p) for name, p in self.canvas_probabilities.items()}

    @cached_property
    def masks(self) -> dict[str, np.ndarray]:
        """Boolean per class."""
        return {
            name: self.placement.restore(probability, self.threshold)
            for name, probability in self.canvas_probabilities.items()
        }

    def overlay(self) -> np.ndarray:
        """The masks drawn on the photograph, as uint8 RGB of at most 1,280 px."""
        return draw_overlay(self.rgb, self.masks)


class Segmenter:
    """A loaded segmentation model. Threads may share it."""

    def __init__(self, entry: Entry, runtime: Runtime) -> None:
        self.entry = entry
        self.runtime = runtime
        try:
            self.preprocessing = Preprocessing(**entry.preprocessing)
        except TypeError as error:
            raise OcularZooError(
                f"The preprocessing of {entry.name} is invalid: {error}"
            ) from error

    def predict(self, photo: PhotoLike, *, tta: bool = False) -> Segmentation:
        """Segment a file, a Pillow image or an RGB array. `tta` averages four flips.

        Raises:
            InputError: With the cause, if the photograph cannot be read.
        """
        return self.predict_batch([photo], tta=tta)[0]

    __call__ = predict

    def predict_batch(
        self, photos: Iterable[PhotoLike], *, tta: bool = False
    ) -> list[Segmentation]:
        """Segment several photographs, in batches where the runtime gains by it."""
        results: list[Segmentation] = []
        unread = map(_pixels, photos)
        while pixels := list(islice(unread, self.runtime.batch_size)):
            canvases, placements = zip(*map(self.preprocessing, pixels), strict=True)
            probabilities = self._probabilities(np.stack(canvases), tta)
            results += list(map(self._result, pixels, probabilities, placements))
        return results

    def _probabilities(self, canvases: np.ndarray, tta: bool) -> np.ndarray:
        total = self.runtime(canvases)
        if not tta:
            return total
        for axes in FLIP_AXES[1:]:
            flipped = np.flip(canvases, tuple(axis - 1 for axis in axes))  # channels come last
            total += np.flip(self.runtime(np.ascontiguousarray(flipped)), axes)
        return total / len(FLIP_AXES)

    def _result(self, rgb: np.ndarray, channels: np.ndarray, placement: Placement) -> Segmentation:
        entry = self.entry
        probabilities = dict(zip(entry.classes, channels, strict=True))
        doubts = photo_doubts(rgb, placement.fov, fundus=self.preprocessing.fundus)
        if self.preprocessing.fundus and "vessel" in probabilities and not doubts:
            doubts = vessel_doubts(probabilities["vessel"], placement)
        if entry.status == "synthetic":
            doubts.append(
                f"{entry.name} was trained on generated images and only shows the pipeline"
            )
        return Segmentation(rgb, probabilities, placement, entry.threshold, doubts)


def _pixels(photo: PhotoLike) -> np.ndarray:
    if isinstance(photo, np.ndarray):
        return to_rgb8(photo)
    try:
        if isinstance(photo, Image.Image):
            return to_rgb8(decode_pixels(ImageOps.exif_transpose(photo)))
        return read_photo(Path(photo)).rgb
    except (InputError, OSError) as error:
        raise InputError(f"{getattr(photo, 'filename', photo)}: {error}") from error
