"""HD-DinoMoE's equations, one after another and with no shortcut.

The tests hold the model's outputs and gradients to these, and the benchmark times against them.
They borrow the model's layers for their weights, and none of its `forward` logic.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

Levels = Sequence[Tensor]


def logits_and_gates(model: Any, images: Tensor) -> tuple[Tensor, Tensor | None]:
    """BxCxHxW logits, and the BxCxE weights of the experts."""
    head = model.decode_head
    logits, gates = [], []
    for c, features in enumerate(_features_by_class(model, images)):
        projections = head.projections[c if head.configuration == "III" else 0]
        mixture = head.mixtures[0 if head.configuration == "I" else c]
        projected = [conv(level) for conv, level in zip(projections, features, strict=True)]
        fine = [head.enlargement * side for side in projected[0].shape[-2:]]
        outputs = [
            _resize(_EXPERTS[name](expert, projected), fine)
            for name, expert in mixture.experts.items()
        ]
        if mixture.gate is not None:
            pooled = torch.cat([level.mean(dim=(2, 3)) for level in projected], dim=1)
            scores = mixture.gate.score(pooled) / mixture.gate.temperature.clamp(min=0.1)
            gates.append(scores.softmax(dim=1))
            outputs = [gates[-1][:, i].view(-1, 1, 1, 1) * x for i, x in enumerate(outputs)]
        blended = _resize(torch.stack(outputs).sum(dim=0), images.shape[-2:])
        logits.append(blended[:, c if head.configuration == "I" else 0])
    return torch.stack(logits, dim=1), torch.stack(gates, dim=1) if gates else None


def pcp(logits: Tensor, target: Tensor, glare: Tensor, lam: float = 2, gamma: float = 1) -> Tensor:
    """BxC losses."""
    p = logits.sigmoid()
    w = 1 + (lam - 1) * p.detach() ** gamma * glare
    bce = F.binary_cross_entropy_with_logits(logits, target, reduction="none")
    dice = (2 * (w * p * target).sum(dim=(2, 3)) + 1e-5) / (
        (w * p).sum(dim=(2, 3)) + (w * target).sum(dim=(2, 3)) + 1e-5
    )
    return 0.5 * (w * bce).mean(dim=(2, 3)) + 0.5 * (1 - dice)


def _features_by_class(model: Any, images: Tensor) -> list[Levels]:
    classes = model.decode_head.num_classes
    if not model.with_neck:
        return [model.backbone(images)] * classes
    first, second = model.backbone.first(images), model.backbone.second(images)
    context = model.neck.context(images).mean(dim=(2, 3))
    fused: list[Levels] = []
    for c in range(classes):
        gate = model.neck.gates[c if len(model.neck.gates) > 1 else 0]
        a, b = gate(context).softmax(dim=1).T[..., None, None, None]
        fused.append([a * x + b * y for x, y in zip(first, second, strict=True)])
    return fused


def _sam_mlp(expert: Any, levels: Levels) -> Tensor:
    tokens = torch.cat(list(levels), dim=1).permute(0, 2, 3, 1)
    hidden = F.gelu(expert.second(F.gelu(expert.first(tokens))))
    return expert.classify(expert.norm(hidden)).permute(0, 3, 1, 2)


def _d2s(expert: Any, levels: Levels) -> Tensor:
    # One batch norm over the joined levels is a batch norm for each.
    fused = expert.fuse(F.relu(expert.reduced_norm(torch.cat(_each(expert.reduce, levels), dim=1))))
    return expert.classify(F.relu(expert.expanded_norm(F.pixel_shuffle(expert.expand(fused), 4))))


def _dpt(expert: Any, levels: Levels) -> Tensor:
    joined = torch.cat(_each(expert.refine, levels), dim=1)
    return F.conv2d(joined, expert.classify.weight[..., None, None], expert.classify.bias)


def _linear_attn(expert: Any, levels: Levels) -> Tensor:
    maps = torch.stack(_each(expert.reduce, levels)).mean(dim=0)
    x = maps.flatten(2).transpose(1, 2)
    q, k, v = (part.unflatten(2, (4, -1)) for part in expert.qkv(x).chunk(3, dim=2))
    q, k = F.elu(q) + 1, F.elu(k) + 1
    numerator = torch.einsum("bnhd,bhde->bnhe", q, torch.einsum("bnhd,bnhe->bhde", k, v))
    denominator = torch.einsum("bnhd,bhd->bnh", q, k.sum(dim=1))[..., None] + 1e-6
    x = expert.attention_norm(x + expert.merge((numerator / denominator).flatten(2)))
    x = expert.norm(x + expert.feed_forward(x))
    return expert.classify(x).transpose(1, 2).unflatten(2, maps.shape[-2:])


def _each(layers: Any, levels: Levels) -> list[Tensor]:
    return [layer(level) for layer, level in zip(layers, levels, strict=True)]


def _resize(maps: Tensor, size: Sequence[int]) -> Tensor:
    return F.interpolate(maps, list(size), mode="bilinear", align_corners=True)


_EXPERTS = {"sam_mlp": _sam_mlp, "d2s": _d2s, "dpt": _dpt, "linear_attn": _linear_attn}
