"""Choose an entry's predictor by its task."""

from ocularzoo.errors import OcularZooError
from ocularzoo.predict.runtimes import Device, load_runtime
from ocularzoo.predict.segmentation import Segmenter
from ocularzoo.zoo.entry import Entry

_PREDICTORS = {"segmentation": Segmenter}


def load_predictor(entry: Entry, *, device: Device = "auto", callers: int = 1) -> Segmenter:
    """`callers` is how many threads will predict at once; the cores are divided among them."""
    if entry.task not in _PREDICTORS:
        raise OcularZooError(
            f"{entry.name} has the task {entry.task!r}; this release runs {', '.join(_PREDICTORS)}"
        )
    return _PREDICTORS[entry.task](entry, load_runtime(entry, device, callers))
