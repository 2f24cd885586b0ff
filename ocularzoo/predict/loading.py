"""Choose an entry's predictor, and load the model that it builds on."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.landmarks import LANDMARK_CLASSES
from ocularzoo.predict.base import Predictor
from ocularzoo.predict.disc_window import DiscSegmenter
from ocularzoo.predict.landmarks import LandmarkFinder
from ocularzoo.predict.runtimes import Device, Runtime, load_runtime
from ocularzoo.predict.segmentation import Segmenter
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.index import with_base

TASKS = ("segmentation", "landmarks")


def load_predictor(entry: Entry, *, device: Device = "auto", callers: int = 1) -> Predictor[Any]:
    """`callers` is how many threads will predict at once; the cores are divided among them."""
    predictor = None
    for part in reversed(with_base(entry)):
        predictor = make_predictor(
            part, partial(load_runtime, device=device, callers=callers), predictor
        )
    assert predictor is not None
    return predictor


def load_segmenter(entry: Entry, device: Device, callers: int) -> Segmenter:
    model = (
        load_predictor(entry, device=device, callers=callers) if entry.task == TASKS[0] else None
    )
    if not isinstance(model, Segmenter):
        raise OcularZooError(f"{entry.name} is no segmenter")
    return model


def make_predictor(
    entry: Entry, load: Callable[[Entry], Runtime], base: Predictor[Any] | None
) -> Predictor[Any]:
    """`base` is the loaded model that the entry builds on."""
    if entry.task not in TASKS:
        raise OcularZooError(
            f"{entry.name} has the task {entry.task!r}, where {' or '.join(TASKS)} is needed"
        )
    runtime = load(entry)
    if entry.task == "landmarks":
        if set(entry.classes) != set(LANDMARK_CLASSES):
            raise OcularZooError(f"{entry.name} must have the classes {list(LANDMARK_CLASSES)}")
        return LandmarkFinder(entry, runtime)
    if entry.preprocessing.get("disc_window"):
        if not isinstance(base, LandmarkFinder) or "disc" not in entry.classes:
            raise OcularZooError(
                f"{entry.name} has a disc_window, so it needs the class disc and must build on a "
                "landmark model: builds_on='landmarks'"
            )
        return DiscSegmenter(entry, runtime, base)
    if base is None:
        return Segmenter(entry, runtime)
    if not isinstance(base, Segmenter) or len(base.entry.classes) != 1:
        raise OcularZooError(
            f"{entry.name} sorts the mask of {base.entry.name}, which must be a segmenter of one "
            "class"
        )
    from ocularzoo.predict.sorting import Sorter  # which alone needs SciPy

    return Sorter(entry, runtime, base)
