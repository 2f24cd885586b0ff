"""mmseg's encoder-decoder with a sigmoid per class in place of a softmax."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine import ConfigDict
from mmengine.structures import PixelData
from mmseg.models import EncoderDecoder
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from torch import Tensor, nn
from torch.nn import functional as F

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.flips import FLIP_AXES
from ocularzoo.imaging.preprocess import Placement
from ocularzoo.imaging.resize import resize


@MODELS.register_module()
class MultiLabelSegmentor(EncoderDecoder):
    """Segments overlapping classes with any backbone, and any head that returns logits.

    `test_cfg` takes mmseg's `mode`, and also `threshold` (0.5), `tta` (average four flips) and
    `sharpen` (0), the strength of an unsharp mask on the logits. Masks are resampled on their way
    into training and out of prediction, which fades lines a pixel wide; sharpening undoes that.
    A prediction holds `seg_probs` and `pred_sem_seg`, both CxHxW at the photograph's size.
    """

    def __init__(self, test_cfg: dict[str, Any] | None = None, **options: Any) -> None:
        defaults = {"mode": "whole", "threshold": 0.5, "tta": False, "sharpen": 0}
        super().__init__(test_cfg=ConfigDict(defaults | dict(test_cfg or {})), **options)

    def loss(self, inputs: Tensor, data_samples: Sequence[SegDataSample]) -> dict[str, Tensor]:
        features = self.extract_feat(inputs)
        target = torch.stack([sample.gt_sem_seg.data for sample in data_samples])
        heads = {"decode": self.decode_head}
        if self.with_auxiliary_head:
            heads |= {f"aux{i or ''}": head for i, head in enumerate(_as_list(self.auxiliary_head))}
        losses: dict[str, Tensor] = {}
        for prefix, head in heads.items():
            logits = self._at_size(head(features), target)
            if logits.shape != target.shape:
                raise OcularZooError(
                    f"The model has {logits.shape[1]} classes, but the masks have {target.shape[1]}"
                )
            for criterion in _as_list(head.loss_decode):
                if type(criterion).__module__.startswith("mmseg."):
                    raise OcularZooError(
                        f"{type(criterion).__name__} expects one class per pixel. Give the head "
                        "loss_decode=dict(type='MultiLabelBCELoss') or 'MultiLabelDiceLoss'."
                    )
                name = f"{prefix}.{criterion.loss_name}"
                losses[name] = losses.get(name, 0) + criterion(logits, target)
        return losses

    def encode_decode(self, inputs: Tensor, batch_img_metas: Any = None) -> Tensor:
        return self._at_size(self.decode_head(self.extract_feat(inputs)), inputs)

    def probabilities(self, inputs: Tensor) -> Tensor:
        """Normalised Bx3xHxW images to BxCxHxW probabilities, in one pass."""
        logits = self.inference(inputs, [{"ori_shape": None}]).float()
        if self.test_cfg.sharpen:
            logits = logits + self.test_cfg.sharpen * (logits - _blur(logits))
        return logits.sigmoid()

    def predict(
        self, inputs: Tensor, data_samples: Sequence[SegDataSample] | None = None
    ) -> Sequence[SegDataSample]:
        flips = FLIP_AXES if self.test_cfg.tta else FLIP_AXES[:1]
        views = [self.probabilities(inputs.flip(axes)).flip(axes) for axes in flips]
        samples = data_samples or [SegDataSample() for _ in inputs]
        for sample, view in zip(samples, torch.stack(views).mean(dim=0), strict=True):
            restored = torch.from_numpy(_restore(view.detach().cpu().numpy(), sample.metainfo))
            sample.seg_probs = PixelData(data=restored)
            sample.pred_sem_seg = PixelData(data=restored > self.test_cfg.threshold)
        return samples

    def _at_size(self, logits: Tensor, like: Tensor) -> Tensor:
        if logits.shape[-2:] == like.shape[-2:]:
            return logits
        size = like.shape[-2:]
        return F.interpolate(logits, size, mode="bilinear", align_corners=self.align_corners)


def _as_list(modules: nn.Module) -> list[Any]:
    return list(modules) if isinstance(modules, nn.ModuleList) else [modules]


def _blur(maps: Tensor) -> Tensor:
    """The 3x3 binomial filter, as two 2x2 means."""
    padded = F.pad(maps, (1, 1, 1, 1), mode="replicate")
    return F.avg_pool2d(F.avg_pool2d(padded, 2, stride=1), 2, stride=1)


def _restore(probabilities: np.ndarray, meta: dict[str, Any]) -> np.ndarray:
    """Undo the test pipeline's padding and resizing of CxHxW probabilities."""
    _, right, _, bottom = meta.get("img_padding_size", (0, 0, 0, 0))
    _, height, width = probabilities.shape
    probabilities = probabilities[:, : height - bottom, : width - right]
    placement: Placement | None = meta.get("placement")
    if placement is not None:
        return np.stack([placement.restore(channel) for channel in probabilities])
    height, width = meta.get("ori_shape", probabilities.shape[1:])
    return np.stack([resize(channel, width, height) for channel in probabilities])
