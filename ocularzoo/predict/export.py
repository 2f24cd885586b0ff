"""Write an entry's network as ONNX."""

import json
import logging
import tempfile
import warnings
from pathlib import Path

import torch

from ocularzoo.predict.network import build_network
from ocularzoo.predict.runtimes import input_shape
from ocularzoo.zoo.entry import Entry

_MOST_BYTES_IN_GRAPH = 1.8e9  # protobuf ends at 2 GB


def export_onnx(entry: Entry, path: Path, *, batched: bool = True) -> None:
    """One of the networks in `predict.network`. The metadata has the entry's settings.

    The weights of a very large network go to PATH.data. A graph that is not `batched` takes one
    input at a time, and is quicker to write.
    """
    network = build_network(entry)
    inputs = network.example(*input_shape(entry))
    for library in ("torch.onnx", "onnxscript"):
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter's own deprecations
        program = torch.onnx.export(
            network,
            tuple(example if batched else example[:1] for example in inputs.values()),
            input_names=list(inputs),
            output_names=network.output_names,
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC},) * len(inputs) if batched else None,
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    for node in graph:
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    facts = {
        "classes": entry.classes,
        "preprocessing": entry.preprocessing,
        "windows": entry.windows,
        "threshold": entry.threshold,
        "builds_on": entry.builds_on,
        "segmenters": entry.segmenters,
    }
    program.model.metadata_props.update({key: json.dumps(value) for key, value in facts.items()})
    size = sum(tensor.nbytes for tensor in (*network.parameters(), *network.buffers()))
    with tempfile.TemporaryDirectory(prefix=".exporting-", dir=path.parent) as scratch:
        program.save(Path(scratch, path.name), external_data=size > _MOST_BYTES_IN_GRAPH)
        # The graph comes last, so that it never stands without its weights.
        for written in sorted(Path(scratch).iterdir(), reverse=True):
            written.replace(path.with_name(written.name))
