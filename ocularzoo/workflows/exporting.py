"""Hand a model's graph to the user."""

from pathlib import Path

from ocularzoo.errors import OcularZooError
from ocularzoo.predict.export import export_onnx
from ocularzoo.zoo.index import find_entry


def export_model(name: str, out: Path | None = None) -> Path:
    """Write ONNX to `out` if it ends in `.onnx`, and else to NAME.onnx in that folder."""
    out = out or Path()
    target = out if out.suffix == ".onnx" else out / f"{name}.onnx"
    entry = find_entry(name)
    if entry.answers_questions:
        raise OcularZooError(f"{name} runs in PyTorch only; a language model is not exported")
    target.parent.mkdir(parents=True, exist_ok=True)
    export_onnx(entry, target)
    return target
