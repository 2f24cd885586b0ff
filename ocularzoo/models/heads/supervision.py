"""Hand a head's logits to its losses, with whatever else each of them asks for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmseg.structures import SegDataSample
from torch import Tensor, nn
from torch.nn import functional as F

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.legends import IGNORE


class Decoded(NamedTuple):
    """BxCxHxW logits and, from a head with an expert gate, its BxCxE weights."""

    logits: Tensor
    expert_weights: Tensor | None = None


def as_list(modules: nn.Module) -> list[Any]:
    return list(modules) if isinstance(modules, nn.ModuleList) else [modules]


def resized(maps: Tensor, size: Sequence[int], align_corners: bool) -> Tensor:
    if tuple(maps.shape[-2:]) == tuple(size):
        return maps
    return F.interpolate(maps, list(size), mode="bilinear", align_corners=align_corners)


def has_stock_loss(head: Any) -> bool:
    return any(type(loss).__module__.startswith("mmseg.") for loss in as_list(head.loss_decode))


def supervise(head: Any, decoded: Decoded, samples: Sequence[SegDataSample]) -> dict[str, Tensor]:
    """Each loss by name. A loss lists in `takes` which of the extras below it wants."""
    if head.sampler is not None:
        raise OcularZooError("A pixel sampler works only with mmseg's own losses")
    target = torch.stack([sample.gt_sem_seg.data for sample in samples])
    logits = resized(decoded.logits, target.shape[-2:], head.align_corners)
    if target.shape[1] == 1 and target.dtype == torch.long:  # mmseg's own label image
        target = target[:, 0].masked_fill(target[:, 0] == head.ignore_index, IGNORE)
    elif logits.shape != target.shape:
        raise OcularZooError(
            f"The model has {logits.shape[1]} classes, but the masks have {target.shape[1]}"
        )
    extras = {
        "glare": _glare(samples, target),
        "sample_names": [sample.get("img_path") for sample in samples],
        "expert_weights": decoded.expert_weights,
    }
    losses: dict[str, Tensor] = {}
    for loss in as_list(head.loss_decode):
        value = loss(logits, target, **{name: extras[name] for name in getattr(loss, "takes", ())})
        losses[loss.loss_name] = losses.get(loss.loss_name, 0) + value
    return losses


def _glare(samples: Sequence[SegDataSample], target: Tensor) -> Tensor | None:
    if not any("gt_glare" in sample for sample in samples):
        return None
    glare = torch.zeros(len(samples), 1, *target.shape[-2:], device=target.device)
    for padded, sample in zip(glare, samples, strict=True):
        if "gt_glare" in sample:  # mmseg pads only the labels to the size of the batch
            height, width = sample.gt_glare.shape
            padded[:, :height, :width] = sample.gt_glare.data
    return glare
