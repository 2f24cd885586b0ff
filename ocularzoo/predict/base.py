"""What every predictor shares: reading its input, and running its network on a canvas."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import batched, chain
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.flips import FLIP_AXES
from ocularzoo.imaging.fov import Box, FieldOfView, find_field_of_view
from ocularzoo.imaging.photo import decode_pixels, read_photo, to_rgb8
from ocularzoo.imaging.plausibility import photo_doubts
from ocularzoo.imaging.preprocess import Placement, Preprocessing
from ocularzoo.imaging.windows import PROBABILITIES, Outputs, Windows
from ocularzoo.predict.runtimes import Runtime
from ocularzoo.threads import default_workers, in_threads
from ocularzoo.zoo.entry import Entry

PhotoLike = str | PathLike[str] | np.ndarray | Image.Image


@dataclass(frozen=True, eq=False)
class Scene:
    """One upright HxWx3 uint8 RGB photograph, and what models have found in it so far.

    Models that build on each other, or that run side by side, compute nothing twice.
    """

    rgb: np.ndarray
    results: dict[tuple[str, bool], Any] = field(default_factory=dict)

    @cached_property
    def fov(self) -> FieldOfView:
        return find_field_of_view(self.rgb)

    @cached_property
    def fundus_doubts(self) -> list[str]:
        return photo_doubts(self.rgb, self.fov, fundus=True)


class Doubted:
    """A result with the reasons to doubt it."""

    doubts: list[str]

    @property
    def status(self) -> Literal["ok", "flagged"]:
        return "flagged" if self.doubts else "ok"

    @property
    def reason(self) -> str:
        return "; ".join(self.doubts)


@dataclass(frozen=True)
class Result(Doubted):
    """A prediction for one photograph."""

    rgb: np.ndarray = field(repr=False)
    doubts: list[str]

    @property
    def masks(self) -> dict[str, np.ndarray]:
        """Boolean per class, at the upright photograph's size."""
        return {}

    @property
    def values(self) -> dict[str, float | str]:
        """Further columns of the table."""
        return {}

    def overlay(self) -> np.ndarray:
        """The result drawn on the photograph, as uint8 RGB of at most 1,280 px."""
        raise NotImplementedError


class Reading(NamedTuple):
    """A network's probabilities per class on a canvas, and its gates' weights per class."""

    probabilities: dict[str, np.ndarray]
    placement: Placement
    gates: dict[str, dict[str, float]]


class Predictor[ResultType: Result]:
    """A loaded model. Threads may share it."""

    def __init__(self, entry: Entry, runtime: Runtime) -> None:
        self.entry = entry
        self.runtime = runtime
        self.windows = Windows(**entry.windows) if entry.windows else None
        try:
            self.preprocessing = Preprocessing(**entry.preprocessing)
        except TypeError as error:
            raise OcularZooError(
                f"The preprocessing of {entry.name} is invalid: {error}"
            ) from error

    @property
    def columns(self) -> list[str]:
        """The columns that a result fills, masks included."""
        raise NotImplementedError

    @property
    def gate_names(self) -> list[str]:
        """The streams and experts that the model weighs for each class, if any."""
        return self.runtime.output_names[1:]

    def predict(self, photo: PhotoLike, *, tta: bool = False) -> ResultType:
        """Run on a file, a Pillow image or an RGB array. `tta` averages four flips.

        Raises:
            InputError: With the cause, if the photograph cannot be read.
        """
        return self.predict_scenes([Scene(pixels_of(photo))], tta)[0]

    __call__ = predict

    def predict_batch(self, photos: Iterable[PhotoLike], *, tta: bool = False) -> list[ResultType]:
        """Run on several photographs, reading the next while the network runs."""

        def run(batch: Sequence[PhotoLike]) -> list[ResultType]:
            return self.predict_scenes([Scene(pixels_of(photo)) for photo in batch], tta)

        # The iterable may close an image or refill an array as soon as the next one is taken.
        held = (p if isinstance(p, str | PathLike) else pixels_of(p).copy() for p in photos)
        batches = batched(held, self.runtime.batch_size)
        return list(chain.from_iterable(in_threads(run, batches, default_workers())))

    def predict_scenes(self, scenes: Sequence[Scene], tta: bool = False) -> list[ResultType]:
        key = (self.entry.name, tta)
        if unseen := [scene for scene in scenes if key not in scene.results]:
            for scene, result in zip(unseen, self._predict(unseen, tta), strict=True):
                scene.results[key] = result
        return [scene.results[key] for scene in scenes]

    def _predict(self, scenes: Sequence[Scene], tta: bool) -> list[ResultType]:
        raise NotImplementedError

    def _run_whole(self, scenes: Sequence[Scene], tta: bool) -> list[Reading]:
        prepare = self.preprocessing
        prepared = [prepare(s.rgb, fov=s.fov if prepare.fundus else None) for s in scenes]
        return self.run_network(prepared, tta)

    def run_network(
        self, prepared: Sequence[tuple[np.ndarray, Placement]], tta: bool
    ) -> list[Reading]:
        """Read canvases, as `preprocessing` makes them."""
        if self.windows is None:
            found = list(self._averaged([canvas for canvas, _ in prepared], tta))
        else:
            found = [
                self.windows.run(
                    partial(self._on_windows, canvas, tta), canvas.shape[:2], at.target
                )
                for canvas, at in prepared
            ]
        readings = []
        for outputs, (_, placement) in zip(found, prepared, strict=True):
            named = {n: dict(zip(self.entry.classes, v, strict=True)) for n, v in outputs.items()}
            probabilities = named.pop(PROBABILITIES)
            gates = {n: {c: float(w) for c, w in weights.items()} for n, weights in named.items()}
            readings.append(Reading(probabilities, placement, gates))
        return readings

    def _on_windows(self, canvas: np.ndarray, tta: bool, boxes: list[Box]) -> Iterator[Outputs]:
        return self._averaged([canvas[box.slices] for box in boxes], tta)

    def _averaged(self, views: Sequence[np.ndarray], tta: bool) -> Iterator[Outputs]:
        flips = FLIP_AXES if tta else FLIP_AXES[:1]
        for batch in map(np.stack, batched(views, self.runtime.batch_size)):
            totals = self.runtime(batch)
            for axes in flips[1:]:
                flipped = np.flip(batch, tuple(axis - 1 for axis in axes))  # channels come last
                for name, values in self.runtime(np.ascontiguousarray(flipped)).items():
                    totals[name] += np.flip(values, axes) if name == PROBABILITIES else values
            for row in range(len(batch)):
                yield {name: values[row] / len(flips) for name, values in totals.items()}

    def _photo_doubts(self, scene: Scene) -> list[str]:
        if self.preprocessing.fundus:
            return list(scene.fundus_doubts)
        return photo_doubts(scene.rgb, FieldOfView.whole(scene.rgb), fundus=False)


def model_doubts(entry: Entry) -> list[str]:
    """What casts doubt on every result of a model."""
    if entry.status != "synthetic":
        return []
    return [f"{entry.name} was trained on generated images and only shows the pipeline"]


def pixels_of(photo: PhotoLike) -> np.ndarray:
    if isinstance(photo, np.ndarray):
        return to_rgb8(photo)
    try:
        if isinstance(photo, Image.Image):
            return to_rgb8(decode_pixels(ImageOps.exif_transpose(photo)))
        return read_photo(Path(photo)).rgb
    except (InputError, OSError) as error:
        raise InputError(f"{getattr(photo, 'filename', photo)}: {error}") from error
