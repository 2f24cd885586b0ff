"""Hand a model's graph to the user."""

from pathlib import Path

from ocularzoo.predict.graph_cache import cached_graph
from ocularzoo.storage import write_atomically
from ocularzoo.zoo.index import find_entry


def export_model(name: str, out: Path | None = None) -> Path:
    """Write ONNX to `out` if it ends in `.onnx`, and else to NAME.onnx in that folder."""
    out = out or Path()
    target = out if out.suffix == ".onnx" else out / f"{name}.onnx"
    graph = cached_graph(find_entry(name))
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, graph.read_bytes())
    return target
