"""EyExIn's two gates: the fusion of the streams, and its injection into the decoder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ocularzoo.errors import OcularZooError

_START_OF_FUSION = -2  # half of a random projection would corrupt the host's tokens


def _normed(tokens: Tensor) -> Tensor:
    return F.rms_norm(tokens.float(), tokens.shape[-1:], eps=1e-6)


class Router(nn.Sequential):
    """One weight per token, from two normed NxD inputs."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__(nn.Linear(2 * width, hidden), nn.GELU(), nn.Linear(hidden, 1))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(torch.cat([first, second], -1)).float().sigmoid()


class Fusion(nn.Module):
    """`add` sums the streams; `gated` blends them token by token."""

    def __init__(self, kind: str, expert_width: int, width: int, hidden: int) -> None:
        super().__init__()
        if kind not in ("add", "gated"):
            raise OcularZooError(f"fusion is {kind!r}; choose None, 'add' or 'gated'")
        self.projection = nn.Linear(expert_width, width)
        self.router = Router(width, hidden) if kind == "gated" else None
        if self.router:
            nn.init.constant_(self.router.get_parameter("2.bias"), _START_OF_FUSION)

    def forward(
        self, general: Tensor, expert: Tensor, grid: tuple[int, int]
    ) -> tuple[Tensor, Tensor | None]:
        """NxD general tokens on `grid` and a CxHxW expert map, to NxD and the expert's share."""
        aligned = F.interpolate(expert[None].float(), grid, mode="bilinear", align_corners=False)
        projected = self.projection(aligned[0].flatten(1).T).float()
        if self.router is None:
            return general + projected, None
        share = self.router(_normed(general), _normed(projected))
        return torch.lerp(general.float(), projected, share), share


@dataclass
class Evidence:
    """The fused tokens of one call, and their `rows` in the flattened batch.

    `strengths` receives, by layer, what multiplied each token.
    """

    fused: Tensor
    rows: Tensor
    strengths: dict[int, Tensor] = field(default_factory=dict)

    @cached_property
    def normed(self) -> Tensor:
        return _normed(self.fused)


class Injection(nn.Module):
    """Adds the fused tokens to the visual rows that enter each of `layers`."""

    def __init__(self, kind: str, layers: Sequence[int], width: int, hidden: int) -> None:
        super().__init__()
        if kind not in ("direct", "adaptive"):
            raise OcularZooError(f"injection is {kind!r}; choose None, 'direct' or 'adaptive'")
        self.layers, self.is_adaptive = list(layers), kind == "adaptive"
        if self.is_adaptive:
            self.routers = nn.ModuleList(Router(width, hidden) for _ in self.layers)
            self.gammas = nn.Parameter(torch.zeros(len(self.layers)))

    def attach(self, decoder_layers: nn.ModuleList) -> None:
        """The hooks run between checkpoints, and keep no state: `evidence` comes with the call."""
        for index, layer in enumerate(decoder_layers):
            layer.register_forward_pre_hook(partial(self._before_layer, index), with_kwargs=True)

    def _before_layer(
        self, layer: int, _: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        evidence = kwargs.pop("evidence", None)
        if evidence is not None and layer in self.layers:
            args = (self(args[0], evidence, layer), *args[1:])
        return args, kwargs

    def forward(self, hidden: Tensor, evidence: Evidence, layer: int) -> Tensor:
        rows, added = hidden.flatten(0, 1), evidence.fused
        if self.is_adaptive:
            index = self.layers.index(layer)
            gate = self.routers[index](_normed(rows[evidence.rows]), evidence.normed)
            strength = self.gammas[index].tanh() * gate
            evidence.strengths[layer], added = strength.detach(), strength * added
        return rows.index_add(0, evidence.rows, added.to(rows.dtype)).view_as(hidden)
