"""BiNeXt-SMSMVL: diagnoses for each eye and the patient, from images, masks and biomarkers."""

from collections.abc import Sequence
from typing import Any

import torch
from mmpretrain.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from ocularzoo.biomarkers.vector import VECTOR_COLUMNS
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.eye_record import MASK_BITS, MASK_CLASSES
from ocularzoo.models.classifiers.two_eye import TwoEyeClassifier
from ocularzoo.models.necks.eye_fusion import EyeFusion

_STRIDE = 32
_IMAGENET = {"mean": (123.675, 116.28, 103.53), "std": (58.395, 57.12, 57.375)}


@MODELS.register_module()
class BiNeXt(TwoEyeClassifier):
    """The defaults are the paper's. `TwoEyeClassifier` has the arguments of the loss.

    Args:
        backbone: Any that returns maps from fine to coarse, the last at stride 32.
        in_channels: Of its last maps, if it has no list `out_channels`.
        adapter_channels: The width that each of its last maps gets.
        se_channels: Inside each SE block; 0 leaves them out.
        masks, biomarkers: Whether to use them.
        eye_heads: False leaves the patient's head alone, and so no penalty.
        symmetric: The eyes share their fusion and their head, and the patient's logits are the
            worse eye's plus a head on the mean. Swapping the eyes then changes nothing.
        mirror_average: To predict, average each eye's features with those of its mirror image.
    """

    mean: Tensor
    std: Tensor
    bits: Tensor

    def __init__(
        self,
        backbone: dict[str, Any] | None = None,
        in_channels: Sequence[int] | None = None,
        adapter_channels: Sequence[int] = (64, 128, 256, 576),
        se_channels: int = 64,
        attention_heads: int = 8,
        masks: bool = True,
        biomarkers: bool = True,
        eye_heads: bool = True,
        symmetric: bool = False,
        mirror_average: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        width = sum(adapter_channels)
        if masks and width % attention_heads:
            raise OcularZooError("attention_heads must divide the sum of adapter_channels")
        if symmetric and not eye_heads:
            raise OcularZooError("symmetric needs eye_heads")
        self.has_eye_heads, self.uses_biomarkers = eye_heads, biomarkers
        self.symmetric, self.mirror_average = symmetric, mirror_average
        self.backbone = MODELS.build(
            {"type": "TimmConvNeXt", "_scope_": "mmpretrain", **(backbone or {})}
        )
        levels = (in_channels or self.backbone.out_channels)[-len(adapter_channels) :]
        if len(levels) < len(adapter_channels):
            raise OcularZooError(
                f"adapter_channels has {len(adapter_channels)} widths, and the backbone only "
                f"{len(levels)} maps"
            )
        self.adapters = nn.ModuleList(map(nn.Linear, levels, adapter_channels, strict=True))
        # A convolution whose stride is its size.
        self.structure = nn.Linear(len(MASK_CLASSES) * _STRIDE**2, width) if masks else None
        sides = range(1 if symmetric else 2)
        self.fusions = nn.ModuleList(
            EyeFusion(width, se_channels, attention_heads, structure=masks) for _ in sides
        )
        width += len(VECTOR_COLUMNS) * biomarkers
        if eye_heads:
            self.eye_heads = nn.ModuleList(nn.Linear(width, self.num_classes) for _ in sides)
        self.patient_head = nn.Linear(len(sides) * width, self.num_classes)
        for name, values in _IMAGENET.items():
            self.register_buffer(name, torch.tensor(values), persistent=False)
        self.register_buffer("bits", torch.tensor(MASK_BITS)[:, None], persistent=False)

    def encode(self, layers: Tensor, biomarkers: Tensor, present: Tensor) -> Tensor:
        views = [layers, layers.flip(3)] if self.mirror_average and not self.training else [layers]
        fused = (self.fuse(self.extract_feat(view, present), view, biomarkers) for view in views)
        return torch.stack(list(fused)).mean(0)

    def extract_feat(self, layers: Tensor, present: Tensor) -> list[Tensor]:
        """The backbone's maps on the last one's grid, each Bx2xHxWxC."""
        eyes, chosen = layers.flatten(0, 1), present.flatten()
        skips = not torch.compiler.is_exporting() and not chosen.all()
        images = ((eyes[chosen] if skips else eyes)[..., :3] - self.mean) / self.std
        levels = []
        for level in coarse_levels(self.backbone(images.permute(0, 3, 1, 2)), len(self.adapters)):
            if skips:
                level = level.new_zeros(len(eyes), *level.shape[1:]).index_put((chosen,), level)
            levels.append(level.unflatten(0, (-1, 2)))
        return levels

    def fuse(self, levels: Sequence[Tensor], layers: Tensor, biomarkers: Tensor) -> Tensor:
        """Bx2xF. The adapters are linear, so it is exact to pool before them."""
        adapted = [adapt(level) for adapt, level in zip(self.adapters, levels, strict=True)]
        image = torch.cat(adapted, -1).flatten(2, 3)
        structure = self.structure(self._patches(layers, image.dtype)) if self.structure else None
        features = torch.stack(
            [
                self.fusions[-side](
                    image[:, side], None if structure is None else structure[:, side]
                )
                for side in range(2)
            ],
            1,
        )
        return torch.cat([features, biomarkers], -1) if self.uses_biomarkers else features

    def _patches(self, layers: Tensor, dtype: torch.dtype) -> Tensor:
        """Bx2xNx5120: the five masks of each patch."""
        cells = layers[..., 3].unflatten(3, (-1, _STRIDE)).unflatten(2, (-1, _STRIDE))
        packed = cells.transpose(3, 4).flatten(4).flatten(2, 3)
        return (packed[..., None, :] & self.bits).clamp(max=1).flatten(3).to(dtype)

    def eye_logits(self, features: Tensor) -> Tensor:
        return torch.stack([self.eye_heads[-side](features[:, side]) for side in range(2)], 1)

    def patient_logits(self, features: Tensor, present: Tensor) -> Tensor:
        present = present[..., None]
        if not self.symmetric:
            return self.patient_head((features * present).flatten(1))
        is_normal = [index == self.normal_class for index in range(self.num_classes)]
        sign = 1 - 2 * features.new_tensor(is_normal)
        worse = sign * (sign * self.eye_logits(features)).where(present, -1e4).amax(1)
        return worse + self.patient_head((features * present).sum(1) / present.sum(1))


def coarse_levels(maps: Sequence[Tensor], count: int) -> list[Tensor]:
    """The last `count` of a backbone's maps on the last one's grid, each BxHxWxC."""
    grid = (maps[-1].shape[2], maps[-1].shape[3])
    pooled = (m if m.shape[2:] == grid else F.adaptive_avg_pool2d(m, grid) for m in maps[-count:])
    return [level.permute(0, 2, 3, 1) for level in pooled]
