"""OcularZoo: a model zoo for eye images. Importing it loads neither NumPy nor torch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ocularzoo.errors import InputError, OcularZooError, WeightsError

if TYPE_CHECKING:
    from ocularzoo.predict.runtimes import Device
    from ocularzoo.predict.segmentation import Segmenter

__version__ = "0.1.0"
__all__ = ["InputError", "OcularZooError", "WeightsError", "list_models", "load"]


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


def load(name: str, *, device: Device = "auto") -> Segmenter:
    """A model that is ready to `predict`, on a GPU if there is one.

    Raises:
        OcularZooError: If the name is unknown or the weights cannot be had intact.
    """
    from ocularzoo.predict.loading import load_predictor
    from ocularzoo.zoo.index import find_entry

    return load_predictor(find_entry(name), device=device)
