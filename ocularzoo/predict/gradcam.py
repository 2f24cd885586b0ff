"""Grad-CAM (Selvaraju et al., 2017) of each eye's logit, on the backbone's last map."""

import threading

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ocularzoo.errors import OcularZooError
from ocularzoo.models import BiNeXt
from ocularzoo.models.zoo_model import build_model
from ocularzoo.zoo.entry import Entry


class GradCam:
    """Threads may share it."""

    def __init__(self, entry: Entry) -> None:
        model = build_model(entry)
        if not isinstance(model, BiNeXt):
            raise OcularZooError(
                f"{entry.name} does not look at the picture, so it has no Grad-CAM"
            )
        self._model = model.requires_grad_(False)
        self._turn = threading.Lock()

    def __call__(self, *inputs: np.ndarray, index: int) -> np.ndarray:
        """From one patient's inputs to 2xHxW, each eye scaled to a peak of 1."""
        layers, biomarkers, present = map(torch.from_numpy, inputs)
        with self._turn:
            heat = self._heat(layers, biomarkers, present, index)
            if self._model.mirror_average:
                heat += self._heat(layers.flip(3), biomarkers, present, index).flip(3)
        # The last norm shifts every place alike, often to below 0, which would leave nothing.
        heat -= heat.mean((2, 3), keepdim=True)
        heat = F.interpolate(heat.relu(), layers.shape[2:4], mode="bilinear")[0]
        return (heat / heat.amax((1, 2), keepdim=True).clamp(min=1e-12)).numpy()

    @torch.enable_grad()
    def _heat(self, layers: Tensor, biomarkers: Tensor, present: Tensor, index: int) -> Tensor:
        model = self._model
        levels = model.extract_feat(layers, present)
        last = levels[-1].requires_grad_()
        features = model.fuse(levels, layers, model.standardised(biomarkers))
        # An eye's logit depends on that eye alone, so one pass serves both.
        (gradient,) = torch.autograd.grad(
            model.logits_of(features, present)[0, :2, index].sum(), last
        )
        return (gradient.mean((2, 3), keepdim=True) * last.detach()).sum(-1)
