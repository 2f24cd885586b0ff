"""Two backbones side by side."""

from typing import Any, NamedTuple, Self

import torch
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor

from ocularzoo.engine.checkpoint import load_weights, read_checkpoint
from ocularzoo.engine.feature_cache import FeatureCache
from ocularzoo.errors import OcularZooError

_PREFIX = "backbone."


class Streams(NamedTuple):
    """The images, and each backbone's feature maps."""

    images: Tensor
    first: tuple[Tensor, ...]
    second: tuple[Tensor, ...]


@MODELS.register_module()
class DualStream(BaseModule):
    """Runs any two backbones whose maps have the same shapes, for `DSGFNeck` or `CADSGFNeck`.

    Args:
        first, second: Either may have a `checkpoint_path`: a one-stream model to start from.
        frozen: Keep both in evaluation mode, and train neither.
        cache_gb: While frozen streams train a head, keep up to this much of their features in the
            work folder. It pays only without random augmentation.
    """

    def __init__(
        self,
        first: dict[str, Any],
        second: dict[str, Any],
        frozen: bool = False,
        cache_gb: float = 0,
    ) -> None:
        super().__init__()
        streams = {"first": dict(first), "second": dict(second)}
        self.checkpoint_paths = {
            name: s.pop("checkpoint_path", None) for name, s in streams.items()
        }
        self.first, self.second = map(MODELS.build, streams.values())
        self.frozen = frozen
        self.cache_gb = cache_gb if frozen else 0
        self.feature_cache: FeatureCache | None = None
        if frozen:
            self.requires_grad_(False).eval()

    def init_weights(self) -> None:
        for name, path in self.checkpoint_paths.items():
            stream = getattr(self, name)
            if path:
                stored = read_checkpoint(path)["state_dict"]
                own = {
                    k.removeprefix(_PREFIX): v for k, v in stored.items() if k.startswith(_PREFIX)
                }
                load_weights(stream, own or stored, path)
            elif hasattr(stream, "init_weights"):
                stream.init_weights()
        self._is_init = True

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.frozen)

    def forward(self, images: Tensor) -> Streams:
        cache = self.feature_cache
        maps = cache.features(images, self._features) if cache else self._features(images)
        return Streams(images, tuple(maps[: len(maps) // 2]), tuple(maps[len(maps) // 2 :]))

    def _features(self, images: Tensor) -> list[Tensor]:
        first, second = self.first(images), self.second(images)
        shapes = [[tuple(level.shape[1:]) for level in stream] for stream in (first, second)]
        if shapes[0] != shapes[1]:
            raise OcularZooError(f"The streams must give maps of the same shapes, not {shapes}")
        device = images.device.type
        if not torch.is_autocast_enabled(device):
            return [*first, *second]
        # The head would round them anyway, and the cache takes half the space.
        return [level.to(torch.get_autocast_dtype(device)) for level in (*first, *second)]
