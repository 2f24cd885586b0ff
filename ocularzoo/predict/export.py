"""Write an entry's network as ONNX."""

import json
import logging
import warnings
from pathlib import Path

import onnx
import torch

from ocularzoo.predict.network import build_network
from ocularzoo.zoo.entry import Entry


def export_onnx(entry: Entry, path: Path) -> None:
    """`canvas` (BxSxSx3 uint8 RGB) to `probabilities` (BxCxSxS); metadata has the rest."""
    network = build_network(entry)
    size = entry.preprocessing["size"]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter's own deprecations
        program = torch.onnx.export(
            network,
            (torch.zeros(2, size, size, 3, dtype=torch.uint8),),
            input_names=["canvas"],
            output_names=["probabilities"],
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this machine
    facts = {
        "classes": entry.classes,
        "preprocessing": entry.preprocessing,
        "threshold": entry.threshold,
        "builds_on": entry.builds_on,
    }
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in facts.items()})
    path.write_bytes(model.SerializeToString())
