"""Run an exported graph with OpenVINO."""

import functools
import queue
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ocularzoo.imaging.windows import Outputs
from ocularzoo.predict.graph_cache import cached_graph
from ocularzoo.zoo.entry import Entry


@functools.cache
def _core() -> Any:
    """The process's only Core.

    Each Core installs a signal stack and restores the previous one when it is freed. Freed out of
    order, they leave a dangling stack, and the next signal crashes the process.
    """
    # OpenVINO reports its own import over the network, unless this module cannot be found.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    # Its first use of NumPy can deadlock if two threads make it at once.
    openvino.Tensor(np.zeros(1)).data  # noqa: B018
    return openvino.Core()


def _flatten_layer_norms(graph: Any) -> None:
    """OpenVINO reorders a BxHxWxC map slowly for each norm, a quarter of a ConvNeXt's time."""
    from openvino import opset13 as ops

    for node in graph.get_ordered_ops():
        if node.get_type_name() != "MVN" or node.get_input_partial_shape(1).to_string() != "[1]":
            continue
        if (shape := node.get_output_partial_shape(0)).is_static and len(shape) == 4:
            sides, settings = list(shape.to_shape()), node.get_attributes()
            rows = ops.reshape(node.input_value(0), [-1, sides[-1]], False)
            normed = ops.mvn(rows, [1], True, settings["eps"], settings["eps_mode"])
            node.output(0).replace(ops.reshape(normed, sides, False).output(0))


def _may_generate_code(graph: Any) -> bool:
    """OpenVINO's snippets speed up only attention, and with AVX2 they take every value for NaN."""
    kinds = {node.get_type_name() for node in graph.get_ops()}
    return "Softmax" in kinds and kinds.isdisjoint(("IsNaN", "IsInf", "IsFinite"))


def _infer_requests(graph: Any, callers: int) -> queue.SimpleQueue[Any]:
    _flatten_layer_norms(graph)
    # Left alone, OpenVINO drops to 16 bits on some processors and the masks differ by machine.
    options = {"INFERENCE_PRECISION_HINT": "f32", "NUM_STREAMS": callers}
    options["SNIPPETS_MODE"] = "ENABLE" if _may_generate_code(graph) else "DISABLE"
    # Pinned threads would crowd onto the same cores when two commands run.
    compiled = _core().compile_model(graph, "CPU", options | {"ENABLE_CPU_PINNING": False})
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for _ in range(callers):
        requests.put(compiled.create_infer_request())
    return requests


class CompiledRuntime:
    """Each calling thread gets its share of the cores."""

    name = "OpenVINO"
    batch_size = 1

    def __init__(self, entry: Entry, callers: int = 1) -> None:
        core = _core()
        path = cached_graph(entry)
        try:
            graph = core.read_model(path)
        except RuntimeError:  # the cached file is damaged
            graph = core.read_model(cached_graph(entry, rebuild=True))
        self.output_names = [output.any_name for output in graph.outputs]
        # It compiles while the caller loads the next model or reads the first photograph.
        compiler = ThreadPoolExecutor(1)
        self._idle_requests = compiler.submit(_infer_requests, graph, callers)
        compiler.shutdown(wait=False)

    def __call__(self, *inputs: np.ndarray) -> Outputs:
        idle = self._idle_requests.result()
        request = idle.get()
        try:
            outputs = []
            for row in zip(*inputs, strict=True):
                # Only asynchronous requests are spread over the streams.
                request.start_async([array[None] for array in row])
                request.wait()
                outputs.append([tensor.data[0].copy() for tensor in request.output_tensors])
            return dict(
                zip(self.output_names, map(np.stack, zip(*outputs, strict=True)), strict=True)
            )
        finally:
            idle.put(request)
