"""Automatic mixed precision (AMP) on a CPU, which mmengine's wrapper refuses."""

import functools
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.logging import print_log
from mmengine.optim import OptimWrapper
from mmengine.registry import OPTIM_WRAPPERS
from torch import nn


@functools.cache
def cpu_has_bfloat16() -> bool:
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


@OPTIM_WRAPPERS.register_module()
class CpuAmpOptimWrapper(OptimWrapper):
    """Runs the forward pass in bfloat16 if the processor has it; emulating it is slower."""

    def __init__(self, loss_scale: object = None, dtype: object = None, **options: Any) -> None:
        # `loss_scale` and `dtype` come from configs written for GPUs; bfloat16 needs neither.
        super().__init__(**options)
        self.enabled = cpu_has_bfloat16()
        if not self.enabled:
            print_log("This CPU has no bfloat16; training in float32.", "current", logging.WARNING)

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast("cpu", enabled=self.enabled):
            yield
