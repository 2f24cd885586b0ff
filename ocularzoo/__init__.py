"""OcularZoo: a model zoo for eye images. Importing it loads neither NumPy nor torch."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from ocularzoo.errors import InputError, OcularZooError, WeightsError

if TYPE_CHECKING:
    from ocularzoo.biomarkers.measuring import measure
    from ocularzoo.predict.runtimes import Device
    from ocularzoo.workflows.analysis.api import analyze
    from ocularzoo.workflows.tao.api import tao

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "OcularZooError",
    "WeightsError",
    "analyze",
    "list_models",
    "load",
    "measure",
    "tao",
]


_LAZY = {
    "analyze": "ocularzoo.workflows.analysis.api",
    "measure": "ocularzoo.biomarkers.measuring",
    "tao": "ocularzoo.workflows.tao.api",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'ocularzoo' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def list_models() -> list[dict[str, str]]:
    """Every model's `name`, `task`, `status`, `config` and `summary`."""
    from ocularzoo.zoo.index import list_entries

    return [
        {
            "name": entry.name,
            "task": entry.task,
            "status": entry.status,
            "config": str(entry.config_path),
            "summary": entry.summary,
        }
        for entry in list_entries()
    ]


def load(name: str, *, device: Device = "auto") -> Any:
    """A model that is ready to `predict`, on a GPU if there is one.

    It is a `Predictor` of one photograph, a `Diagnoser` of a left and a right eye, or an
    `Answerer` of questions.

    Raises:
        OcularZooError: If the name is unknown or the weights cannot be had intact.
    """
    from ocularzoo.zoo.index import find_entry

    entry = find_entry(name)
    if entry.is_two_eye:
        from ocularzoo.predict.diagnosis import load_diagnoser

        return load_diagnoser(entry, device=device)
    if entry.answers_questions:
        from ocularzoo.predict.answering import load_answerer

        return load_answerer(entry, device=device)
    from ocularzoo.predict.loading import load_predictor

    return load_predictor(entry, device=device)
