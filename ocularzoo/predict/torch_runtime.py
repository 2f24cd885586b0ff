"""Run a network in PyTorch: batched and in half precision on a GPU, as it is on a CPU."""

import math
import threading

import numpy as np
import torch

from ocularzoo.imaging.windows import Outputs
from ocularzoo.predict.network import CanvasNetwork, TwoEyeNetwork, build_network
from ocularzoo.predict.runtimes import input_shape
from ocularzoo.zoo.entry import Entry

_GPU_BATCH_PIXELS = 2**22


class TorchRuntime:
    """On the CPU this is the reference that the compiled path is tested against.

    A `network` runs in place of the entry's own, and needs no weights from the zoo.
    """

    def __init__(
        self, entry: Entry, device: str, network: CanvasNetwork | TwoEyeNetwork | None = None
    ) -> None:
        self._network = (network or build_network(entry)).to(device).eval()
        self._device = device
        self._on_gpu = device != "cpu"
        self._turn = threading.Lock()  # one batch at a time bounds the GPU's memory
        self.name = "PyTorch, GPU, float16" if self._on_gpu else "PyTorch"
        self.batch_size = min(max(_GPU_BATCH_PIXELS // math.prod(input_shape(entry)), 1), 8)
        self.output_names = self._network.output_names

    def __call__(self, *inputs: np.ndarray) -> Outputs:
        with self._turn, torch.inference_mode():
            tensors = [torch.from_numpy(array).to(self._device) for array in inputs]
            with torch.autocast(self._device, torch.float16, enabled=self._on_gpu):
                outputs = self._network(*tensors)
            # An overflow of float16 would pass for an empty mask.
            if self._on_gpu and self._network.overflowed(outputs):
                outputs = self._network(*tensors)
            return {name: values.float().cpu().numpy() for name, values in outputs.items()}
