"""Batch normalisation for layers that see each class's own fusion of the streams."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_MOMENTUM = 0.1


class ViewNorm(nn.Module):
    """One scale and shift for all views, and running statistics for each.

    In training each class is normalised by its own batch. Shared running statistics would be right
    for none of them as soon as the classes prefer different streams.
    """

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, channels: int, views: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))
        self.register_buffer("running_mean", torch.zeros(views, channels))
        self.register_buffer("running_var", torch.ones(views, channels))
        self.view = 0

    def forward(self, maps: Tensor) -> Tensor:
        statistics = self.running_mean[self.view], self.running_var[self.view]
        return F.batch_norm(maps, *statistics, self.weight, self.bias, self.training, _MOMENTUM)


def split_norms(network: nn.Module, views: int) -> None:
    for module in list(network.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.BatchNorm2d | nn.SyncBatchNorm):
                setattr(module, name, ViewNorm(child.num_features, views))


def select_view(network: nn.Module, view: int) -> None:
    for module in network.modules():
        if isinstance(module, ViewNorm):
            module.view = view
