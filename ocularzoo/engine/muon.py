"""Muon for convolutional networks; torch's own takes only matrices."""

from collections import defaultdict
from typing import Any

import torch
from mmengine.registry import OPTIMIZERS
from torch import Tensor

from ocularzoo.engine.amp import cpu_has_bfloat16

# The quintic of Jordan et al. (2024), which drives every singular value towards 1.
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 5
_ADAM_STEP_RMS = 0.2
_LARGE_SIDE = 64


@OPTIMIZERS.register_module()
class ConvMuon(torch.optim.Optimizer):
    """Orthogonalised momentum for kernels and matrices, and Adam for biases and norms.

    Small networks get further per step than with Adam alone. Steps are scaled to Adam's size,
    so one learning rate serves both. Only kernels and matrices decay.
    """

    def __init__(
        self,
        params: Any,
        lr: float = 1e-2,
        betas: tuple[float, float] = (0.9, 0.99),
        weight_decay: float = 0.05,
    ) -> None:
        super().__init__(params, {"lr": lr, "betas": betas, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            # Tensors of one shape are stepped together: calls cost more here than arithmetic.
            by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
            for parameter in group["params"]:
                if parameter.grad is not None:
                    by_shape[parameter.shape].append(parameter)
            for parameters in by_shape.values():
                self._step_alike(parameters, group)

    def _step_alike(self, parameters: list[Any], group: dict[str, Any]) -> None:
        gradient = torch.stack([parameter.grad for parameter in parameters])
        states = [self.state[parameter] for parameter in parameters]

        def running_mean(name: str, value: Tensor, beta: float) -> Tensor:
            earlier = [state.get(name) for state in states]
            zero = torch.zeros_like(value[0])
            mean = torch.stack([zero if one is None else one for one in earlier]).lerp_(
                value, 1 - beta
            )
            for state, one in zip(states, mean, strict=True):
                state[name] = one
            return mean

        first, second = group["betas"]
        momentum = running_mean("momentum", gradient, first)
        if gradient.ndim > 2 and gradient.shape[1] > 1:
            update = _orthogonalise(gradient.lerp(momentum, first).flatten(2)).view_as(gradient)
            decay = 1 - group["lr"] * group["weight_decay"]
        else:
            steps = states[0]["step"] = states[0].get("step", 0) + 1
            variance = running_mean("variance", gradient.square(), second) / (1 - second**steps)
            update, decay = momentum / (1 - first**steps) / (variance.sqrt() + 1e-8), 1.0
        for parameter, change in zip(parameters, update, strict=True):
            parameter.mul_(decay).sub_(change, alpha=group["lr"])


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Flatten the singular values of each of NxRxC matrices."""
    tall = matrices.shape[1] > matrices.shape[2]
    wide = matrices.mT if tall else matrices
    wide = wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-9)
    if wide.shape[1] >= _LARGE_SIDE and wide.is_cpu and cpu_has_bfloat16():
        wide = wide.bfloat16()  # precise enough, and several times as fast
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = wide @ wide.mT
        wide = wide.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), wide, beta=linear)
    wide = wide.to(matrices.dtype) * (_ADAM_STEP_RMS * wide.shape[2] ** 0.5)
    return (wide.mT if tall else wide).contiguous()
