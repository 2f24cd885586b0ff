"""Read checkpoints without running anything in them, and load weights strictly."""

import hashlib
import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from ocularzoo.errors import WeightsError

FORMAT_KEY, FORMAT = "ocularzoo_format", 1


class _Discarded:
    """Stands in for the log history that stock mmengine pickles into its checkpoints."""

    def __init__(self, *_: object) -> None: ...


_PLAIN_DATA: list[Any] = [
    (_Discarded, "mmengine.logging.history_buffer.HistoryBuffer"),
    (_Discarded, "builtins.getattr"),
    *(
        (function, f"numpy.{core}.multiarray.{function.__name__}")
        for function in (np.empty(0).__reduce__()[0], np.float64(0).__reduce__()[0])
        for core in ("core", "_core")
        if callable(function)
    ),
    np.ndarray,
    np.dtype,
    *(type(np.dtype(code)) for code in "?bBhHiIlLefd"),
]


def read_checkpoint(path: Path | str, map_location: Any = "cpu") -> dict[str, Any]:
    """Read a `.safetensors` or `.pth` file into a dict with a `state_dict`.

    Raises:
        WeightsError: If the file is missing, damaged or holds anything but tensors and plain data.
    """
    path = Path(path).expanduser()
    if path.is_dir():
        raise WeightsError(f"{path} is a folder; give one of the checkpoints in it")
    if not path.is_file():
        raise WeightsError(f"The checkpoint {path} does not exist")
    try:
        if path.suffix == ".safetensors":
            with safetensors.safe_open(path, "pt") as file:
                _require_known_format(path, file.metadata() or {})
            return {"state_dict": safetensors.torch.load_file(path)}
        with torch.serialization.safe_globals(_PLAIN_DATA):
            content = torch.load(path, map_location=map_location, weights_only=True)
    except pickle.UnpicklingError:
        raise WeightsError(
            f"Refused {path}: it is damaged, or holds pickled objects, which could run code. "
            "Ask its author for safetensors."
        ) from None
    except (safetensors.SafetensorError, RuntimeError, EOFError, OSError, LookupError) as error:
        raise WeightsError(f"The checkpoint {path} is damaged or truncated: {error}") from error
    checkpoint = (
        content
        if isinstance(content, dict) and "state_dict" in content
        else {"state_dict": content}
    )
    if not isinstance(checkpoint["state_dict"], dict):
        raise WeightsError(f"{path} holds no weights")
    _require_known_format(path, checkpoint)
    # mmengine would execute this text as a config file when it resumes.
    checkpoint.get("meta", {}).pop("config", None)
    if "message_hub" in checkpoint:
        drop_log_history(checkpoint)
    return checkpoint


def _require_known_format(path: Path, marks: Mapping[str, Any]) -> None:
    """A file without the mark is another program's, or plain weights."""
    if str(marks.get(FORMAT_KEY, FORMAT)) != str(FORMAT):
        raise WeightsError(f"{path} has format {marks[FORMAT_KEY]}, which needs a newer OcularZoo")


def drop_log_history(checkpoint: dict[str, Any]) -> None:
    """Remove the only parts of mmengine's checkpoints that need pickle. The logs keep them."""
    hub = checkpoint["message_hub"]
    hub["log_scalars"] = {}
    hub["runtime_info"].pop("eta", None)
    hub["resumed_keys"] = dict.fromkeys(hub["runtime_info"], True)


def load_weights(model: nn.Module, weights: Mapping[str, Tensor], source: object) -> None:
    """Fill every tensor of `model`, or raise WeightsError and say what does not fit."""
    weights = {re.sub(r"^module\.", "", str(name)): tensor for name, tensor in weights.items()}
    check_fit(model.state_dict(), weights, source)
    model.load_state_dict(weights)


def check_fit(
    expected: Mapping[str, Tensor], weights: Mapping[str, Tensor], source: object
) -> None:
    """Raises WeightsError unless the names and shapes are the same."""
    problems = {
        "missing": [name for name in expected if name not in weights],
        "unexpected": [name for name in weights if name not in expected],
        "of another shape": [
            name
            for name in expected
            if name in weights and getattr(weights[name], "shape", None) != expected[name].shape
        ],
    }
    details = [
        f"{len(names)} {kind} (first: {names[0]})" for kind, names in problems.items() if names
    ]
    if details:
        raise WeightsError(
            f"The tensors in {source} do not fit this model: {'; '.join(details)}. "
            "Use the config that they were trained with."
        )


def digest_of(tensors: Mapping[str, Tensor]) -> bytes:
    """The SHA-256 of the tensors' names, shapes and values."""
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{tuple(tensor.shape)}".encode())
        digest.update(tensor.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return digest.digest()


def save_weights(weights: Mapping[str, Tensor], path: Path) -> None:
    tensors = {name: tensor.contiguous().clone() for name, tensor in weights.items()}
    path.write_bytes(safetensors.torch.save(tensors, {FORMAT_KEY: str(FORMAT)}))
