"""The class-specific multi-expert decoder (CS-MED).

Shapes: B batch, C classes, E experts, K logits per expert (C if shared by the classes, else 1).
"""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import MODELS
from torch import Tensor, nn

from ocularzoo.errors import OcularZooError
from ocularzoo.models.heads import decoders, experts
from ocularzoo.models.heads.projected import Projected
from ocularzoo.models.heads.supervision import Decoded, has_stock_loss, resized, supervise
from ocularzoo.models.heads.view_norm import select_view, split_norms
from ocularzoo.models.necks.dsgf import Fusion

EXPERTS: dict[str, type[experts.Expert]] = {
    "sam_mlp": experts.SamMlp,
    "d2s": experts.DepthToSpace,
    "dpt": experts.Dpt,
    "linear_attn": experts.LinearAttention,
    "segformer": decoders.SegFormer,
    "aspp": decoders.Aspp,
    "upernet": decoders.UPerNet,
}
_LOWEST_TEMPERATURE = 0.1
_Pass = tuple[list[Tensor], Tensor | None]


class _Gate(nn.Module):
    def __init__(self, inputs: int, channels: int, outputs: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(inputs, channels), nn.ReLU(inplace=True), nn.Linear(channels, outputs)
        )
        self.temperature = nn.Parameter(torch.ones(1))

    def forward(self, pooled: Tensor) -> Tensor:
        return (self.score(pooled) / self.temperature.clamp(min=_LOWEST_TEMPERATURE)).softmax(dim=1)


class _Mixture(nn.Module):
    """Experts, and their gate if there are several."""

    def __init__(
        self, names: Sequence[str], widths: Sequence[int], channels: int, *sizes: Any
    ) -> None:
        super().__init__()
        self.experts: Any = nn.ModuleDict({n: EXPERTS[n](widths, channels, *sizes) for n in names})
        self.gate = _Gate(sum(widths), channels, len(names)) if len(names) > 1 else None

    def affine(self, levels: Projected) -> list[Tensor]:
        starts = [expert.affine(levels) for expert in self.experts.values()]
        return starts if self.gate is None else [*starts, levels.pooled()]

    def forward(self, starts: Sequence[Tensor], view: int = 0) -> _Pass:
        """Each expert's weighted logits, and the BxE weights."""
        select_view(self, view)
        logits = [expert(x) for expert, x in zip(self.experts.values(), starts, strict=False)]
        if self.gate is None:
            return logits, None
        weights = self.gate(starts[-1])
        return [x * weights[:, i, None, None, None] for i, x in enumerate(logits)], weights


@MODELS.register_module()
class CSMEDHead(BaseDecodeHead):
    """Decodes each class with its own blend of experts. The defaults are the paper's final head.

    It takes the maps of one backbone, or the output of `DSGFNeck` or `CADSGFNeck`. Logits are four
    times as fine as the finest map.

    Args:
        experts: Any of `sam_mlp`, `d2s`, `dpt`, `linear_attn`, `segformer`, `aspp` and `upernet`.
            A single one has no gate.
        configuration: In `I` the classes share every weight. In `II` each has its own gate and
            experts, and in `III` also its own projection.
        projected_channels: The width of each level after its projection; by default unchanged.
    """

    enlargement = experts.ENLARGEMENT

    def __init__(
        self,
        in_channels: Sequence[int] = (1024,) * 4,
        channels: int = 256,
        *,
        num_classes: int = 3,
        experts: Sequence[str] = ("sam_mlp", "d2s", "dpt", "linear_attn"),
        configuration: Literal["I", "II", "III"] = "I",
        projected_channels: Sequence[int] | None = None,
        dropout_ratio: float = 0.1,
        **options: Any,
    ) -> None:
        names = [experts] if isinstance(experts, str) else list(experts)
        if not names or len(set(names) & set(EXPERTS)) < len(names):
            raise OcularZooError(f"experts is {names}; give distinct ones of {', '.join(EXPERTS)}")
        if configuration not in ("I", "II", "III"):
            raise OcularZooError(f"configuration is {configuration!r}; choose I, II or III")
        defaults = {
            "in_index": list(range(len(in_channels))),
            "out_channels": num_classes,
            "threshold": 0.5,
            "align_corners": True,
            "loss_decode": {"type": "PCPLoss"},
            "init_cfg": None,
        }
        super().__init__(
            list(in_channels),
            channels,
            num_classes=num_classes,
            input_transform="multiple_select",
            dropout_ratio=0,
            **defaults | options,
        )
        del self.conv_seg
        self.expert_names = names
        self.configuration = configuration
        widths = projected_channels or in_channels
        self.projections: Any = nn.ModuleList(
            nn.ModuleList(nn.Conv2d(*pair, 1) for pair in zip(in_channels, widths, strict=True))
            for _ in range(self.out_channels if configuration == "III" else 1)
        )
        outputs = self.out_channels if configuration == "I" else 1
        self.mixtures: Any = nn.ModuleList(
            _Mixture(names, widths, channels, outputs, dropout_ratio)
            for _ in range(self.out_channels // outputs)
        )
        split_norms(self.mixtures, views=outputs)
        # The maps arrive in this layout, and kernels in another would be copied at every step.
        for kernel in (m for m in self.modules() if isinstance(m, nn.Conv2d)):
            kernel.to(memory_format=torch.channels_last)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        return self.route(inputs).logits

    def loss(self, inputs: Sequence[Tensor], samples: Any, train_cfg: Any) -> dict[str, Tensor]:
        if has_stock_loss(self):
            return super().loss(inputs, samples, train_cfg)
        return supervise(self, self.route(inputs), samples)

    def route(self, inputs: Sequence[Tensor]) -> Decoded:
        """The logits, and the BxCxE weights of the experts."""
        classes = self.out_channels
        if isinstance(inputs, Fusion) and inputs.views > 1:
            if inputs.views != classes:
                raise OcularZooError(f"The neck has {inputs.views} classes and the head {classes}")
            passes = self._class_passes(inputs)
        else:
            levels = self._levels(inputs)
            passes = [self._pass(index, levels) for index in range(len(self.mixtures))]
        by_expert = [torch.cat(parts, dim=1) for parts in zip(*(p[0] for p in passes), strict=True)]
        gates = [weights for _, weights in passes if weights is not None]
        return Decoded(
            self._blend(by_expert),
            torch.stack(gates, dim=1).expand(-1, classes, -1) if gates else None,
        )

    def _pass(self, index: int, levels: list[Tensor]) -> _Pass:
        mixture = self.mixtures[index]
        projections = self.projections[index % len(self.projections)]
        return mixture(mixture.affine(Projected([levels], projections)))

    def _class_passes(self, fusion: Fusion) -> list[_Pass]:
        if self.configuration != "I":
            return [self._pass(c, self._levels(fusion.view(c))) for c in range(fusion.views)]
        (mixture,), (projections,) = self.mixtures, self.projections
        streams = [self._levels(fusion.first), self._levels(fusion.second)]
        stacked = mixture.affine(Projected(streams, projections))
        batch = fusion.weights.shape[0]
        starts = [(both[:batch], both[batch:]) for both in stacked]
        # One class at a time, since batch norms train on each class's own statistics.
        passes = []
        for c in range(fusion.views):
            logits, weights = mixture([fusion.mix(first, second, c) for first, second in starts], c)
            passes.append(([x[:, c : c + 1] for x in logits], weights))
        return passes

    def _levels(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        levels = self._transform_inputs(inputs)
        widths = [level.shape[1] for level in levels]
        if widths != self.in_channels:
            raise OcularZooError(f"in_channels is {self.in_channels}, but the maps have {widths}")
        finest = max(level.shape[-2:] for level in levels)
        return [resized(level, finest, self.align_corners) for level in levels]

    def _blend(self, by_expert: list[Tensor]) -> Tensor:
        """Sum the experts' logits; those of one size before they are enlarged."""
        by_size: dict[tuple[int, ...], Any] = {}
        for logits in by_expert:
            by_size[logits.shape[-2:]] = by_size.get(logits.shape[-2:], 0) + logits
        only_fine = self.expert_names == ["d2s"]
        size = [side * (1 if only_fine else self.enlargement) for side in min(by_size)]
        first, *others = (resized(x, size, self.align_corners) for x in by_size.values())
        return sum(others, first)


@MODELS.register_module()
class SegDINOHead(CSMEDHead):
    """SegDINO's light decoder: projections of rising width and the DPT expert, a logit a token."""

    enlargement = 1

    def __init__(
        self,
        in_channels: Sequence[int] = (1024,) * 4,
        channels: int = 128,
        *,
        projected_channels: Sequence[int] = (96, 192, 384, 768),
        **options: Any,
    ) -> None:
        super().__init__(
            in_channels, channels, experts="dpt", projected_channels=projected_channels, **options
        )
