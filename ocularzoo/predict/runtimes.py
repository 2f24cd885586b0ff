"""What runs a network: a compiled graph on a CPU, PyTorch on a GPU."""

import ctypes
import sys
from typing import Literal, Protocol, get_args

import numpy as np

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.windows import Outputs, Windows
from ocularzoo.zoo.entry import Entry

Device = Literal["auto", "cpu", "cuda"]


class Runtime(Protocol):
    """Several threads may call a runtime at once."""

    name: str
    batch_size: int
    output_names: list[str]

    def __call__(self, *inputs: np.ndarray) -> Outputs:
        """Run one of the networks in `predict.network` on a batch."""


def input_shape(entry: Entry) -> tuple[int, int]:
    """The height and width that the network sees at once: its canvas, or a window of it."""
    size = entry.preprocessing["size"]
    return Windows(**entry.windows).shape_on(size, size) if entry.windows else (size, size)


def load_runtime(entry: Entry, device: Device, callers: int) -> Runtime:
    if uses_gpu(device):
        from ocularzoo.predict.torch_runtime import TorchRuntime

        return TorchRuntime(entry, "cuda")
    from ocularzoo.predict.compiled_runtime import CompiledRuntime

    return CompiledRuntime(entry, callers)


def uses_gpu(device: Device) -> bool:
    if device not in get_args(Device):
        raise OcularZooError(f"device is {device!r}; choose one of {', '.join(get_args(Device))}")
    if device != "cpu" and _has_cuda():
        return True
    if device == "cuda":
        raise OcularZooError("PyTorch finds no CUDA device; leave --device out to use the CPU")
    return False


def _has_cuda() -> bool:
    """Ask the driver first, which spares machines without a GPU the import of torch."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    if driver.cuInit(0) != 0:
        return False
    import torch

    return torch.cuda.is_available()
