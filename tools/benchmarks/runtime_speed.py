#!/usr/bin/env python
"""Time one forward pass of each trained segmenter on each CPU runtime, in float32."""

import os
from functools import partial

import numpy as np
from timing import side_by_side

from ocularzoo.predict.compiled_runtime import CompiledRuntime
from ocularzoo.predict.graph_cache import cached_graph
from ocularzoo.predict.loading import TASKS
from ocularzoo.predict.runtimes import input_shape
from ocularzoo.predict.torch_runtime import TorchRuntime
from ocularzoo.zoo.index import list_entries

if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    import onnxruntime

    session_options = onnxruntime.SessionOptions()
    # Its idle threads would spin during the others' turns.
    session_options.add_session_config_entry("session.force_spinning_stop", "1")
    for entry in list_entries():
        if entry.status != "trained" or entry.task not in TASKS:
            continue
        canvas = np.random.default_rng(0).integers(0, 256, (1, *input_shape(entry), 3), np.uint8)
        session = onnxruntime.InferenceSession(cached_graph(entry), session_options)
        seconds = side_by_side(
            {
                "PyTorch": partial(TorchRuntime(entry, "cpu"), canvas),
                "ONNX Runtime": partial(session.run, None, {"canvas": canvas}),
                "OpenVINO": partial(CompiledRuntime(entry), canvas),
            },
            rounds=10,
        )
        print(entry.name, ", ".join(f"{name} {s * 1000:.0f} ms" for name, s in seconds.items()))
