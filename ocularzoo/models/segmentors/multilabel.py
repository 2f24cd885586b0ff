"""mmseg's encoder-decoder with a sigmoid per class in place of a softmax."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from mmengine import ConfigDict
from mmengine.structures import PixelData
from mmseg.models import EncoderDecoder
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from torch import Tensor
from torch.nn import functional as F

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.flips import FLIP_AXES
from ocularzoo.imaging.fov import Box
from ocularzoo.imaging.preprocess import Placement
from ocularzoo.imaging.resize import resize
from ocularzoo.imaging.windows import PROBABILITIES, Outputs, Windows
from ocularzoo.models.backbones.dual_stream import Streams
from ocularzoo.models.heads.supervision import Decoded, as_list, has_stock_loss, resized, supervise
from ocularzoo.models.heads.view_norm import select_view, split_norms
from ocularzoo.models.necks.dsgf import CADSGFNeck, Fusion

_BATCH_PIXELS = 2**19


@MODELS.register_module()
class MultiLabelSegmentor(EncoderDecoder):
    """Segments overlapping classes with any backbone, and any head that returns logits.

    `test_cfg` takes mmseg's `mode`, and also `threshold` (0.5), `tta` (average four flips) and
    `sharpen` (0), the strength of an unsharp mask on the logits. Masks are resampled on their way
    into training and out of prediction, which fades lines a pixel wide; sharpening undoes that.
    A prediction holds `seg_probs` and `pred_sem_seg`, both CxHxW at the photograph's size, or
    on the canvas if the test pipeline has put the labels there.
    """

    def __init__(self, test_cfg: dict[str, Any] | None = None, **options: Any) -> None:
        defaults = {"mode": "whole", "threshold": 0.5, "tta": False, "sharpen": 0}
        super().__init__(test_cfg=ConfigDict(defaults | dict(test_cfg or {})), **options)
        self.windows = Windows.of(self.test_cfg)
        neck = getattr(self, "neck", None)
        if isinstance(neck, CADSGFNeck) and len(neck.gates) > 1:
            for head in self._heads().values():
                split_norms(head, len(neck.gates))

    def _heads(self) -> dict[str, Any]:
        others = as_list(self.auxiliary_head) if self.with_auxiliary_head else []
        return {"decode": self.decode_head} | {f"aux{i or ''}": h for i, h in enumerate(others)}

    def loss(self, inputs: Tensor, data_samples: Sequence[SegDataSample]) -> dict[str, Tensor]:
        features = self.extract_feat(inputs)
        losses: dict[str, Tensor] = {}
        for prefix, head in self._heads().items():
            if has_stock_loss(head):
                raise OcularZooError(
                    "A loss of mmseg's own expects one class per pixel. Give the head "
                    "loss_decode=dict(type='MultiLabelBCELoss'), 'MultiLabelDiceLoss' or 'PCPLoss'."
                )
            named = supervise(head, _decode(head, features), data_samples)
            losses |= {f"{prefix}.{name}": value for name, value in named.items()}
        return losses

    def encode_decode(self, inputs: Tensor, batch_img_metas: Any = None) -> Tensor:
        logits = _decode(self.decode_head, self.extract_feat(inputs)).logits
        return resized(logits, inputs.shape[-2:], self.align_corners)

    def outputs(self, inputs: Tensor) -> dict[str, Tensor]:
        """Normalised Bx3xHxW images to BxCxHxW probabilities and the BxC weights of any gates."""
        features = self.extract_feat(inputs)
        logits, expert_weights = _decode(self.decode_head, features)
        logits = resized(logits.float(), inputs.shape[-2:], self.align_corners)
        if self.test_cfg.sharpen:
            logits = logits + self.test_cfg.sharpen * (logits - _blur(logits))
        gates = [features.weights] if isinstance(features, Fusion) else []
        gates += [] if expert_weights is None else [expert_weights]
        weights = [
            w for gate in gates for w in gate.expand(*logits.shape[:2], -1).float().unbind(2)
        ]
        return dict(zip(self.output_names, [logits.sigmoid(), *weights], strict=True))

    @property
    def output_names(self) -> list[str]:
        streams = (1, 2) if isinstance(getattr(self, "neck", None), CADSGFNeck) else ()
        experts = getattr(self.decode_head, "expert_names", ())
        return [
            PROBABILITIES,
            *(f"stream_{number}" for number in streams),
            *(f"expert_{name}" for name in experts if len(experts) > 1),
        ]

    def predict(
        self, inputs: Tensor, data_samples: Sequence[SegDataSample] | None = None
    ) -> Sequence[SegDataSample]:
        samples = data_samples or [SegDataSample() for _ in inputs]
        if self.windows is None:
            views = [outputs[PROBABILITIES] for outputs in self._averaged(inputs)]
        else:
            views = [self._slide(*pair) for pair in zip(inputs, samples, strict=True)]
        for sample, view in zip(samples, views, strict=True):
            restored = torch.from_numpy(_restore(view, sample.metainfo))
            sample.seg_probs = PixelData(data=restored)
            sample.pred_sem_seg = PixelData(data=restored > self.test_cfg.threshold)
        return samples

    def _averaged(self, inputs: Tensor) -> list[Outputs]:
        flips = FLIP_AXES if self.test_cfg.tta else FLIP_AXES[:1]
        views = [self.outputs(inputs.flip(axes))[PROBABILITIES].flip(axes) for axes in flips]
        return [{PROBABILITIES: p} for p in torch.stack(views).mean(dim=0).detach().cpu().numpy()]

    def _slide(self, image: Tensor, sample: SegDataSample) -> np.ndarray:
        def network(boxes: list[Box]) -> Iterator[Outputs]:
            count = max(_BATCH_PIXELS // (boxes[0].width * boxes[0].height), 1)
            for start in range(0, len(boxes), count):
                batch = [image[:, *box.slices] for box in boxes[start : start + count]]
                yield from self._averaged(torch.stack(batch))

        assert self.windows is not None
        content = getattr(sample.get("placement"), "target", None)
        return self.windows.run(network, image.shape[-2:], content)[PROBABILITIES]


def _decode(head: Any, features: Any) -> Decoded:
    if isinstance(features, Streams):
        raise OcularZooError("A DualStream needs a DSGFNeck or CADSGFNeck to fuse its streams")
    if hasattr(head, "route"):
        return head.route(features)
    if isinstance(features, Fusion) and features.views > 1:
        own = []
        for c in range(features.views):
            select_view(head, c)
            own.append(head(features.view(c))[:, c])
        return Decoded(torch.stack(own, dim=1))
    return Decoded(head(features))


def _blur(maps: Tensor) -> Tensor:
    """The 3x3 binomial filter, as two 2x2 means."""
    padded = F.pad(maps, (1, 1, 1, 1), mode="replicate")
    return F.avg_pool2d(F.avg_pool2d(padded, 2, stride=1), 2, stride=1)


def _restore(probabilities: np.ndarray, meta: dict[str, Any]) -> np.ndarray:
    """Undo the test pipeline's padding and resizing of CxHxW probabilities."""
    _, right, _, bottom = meta.get("img_padding_size", (0, 0, 0, 0))
    _, height, width = probabilities.shape
    probabilities = probabilities[:, : height - bottom, : width - right]
    if meta.get("labels_on_canvas"):
        return np.ascontiguousarray(probabilities)
    placement: Placement | None = meta.get("placement")
    if placement is not None:
        return np.stack([placement.restore(channel) for channel in probabilities])
    height, width = meta.get("ori_shape", probabilities.shape[1:])
    return np.stack([resize(channel, width, height) for channel in probabilities])
