"""Keep the features of frozen backbones on disk while a head trains on them."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from mmengine.dist import barrier, is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor

from ocularzoo.engine.checkpoint import digest_of
from ocularzoo.engine.distributed import bare_model
from ocularzoo.storage import atomic_path

FOLDER = "feature_cache"
_LEAST_FREE_BYTES = 10 * 10**9  # checkpoints come first


class FeatureCache:
    """A file per image, named after its pixels, so other preprocessing finds nothing stale.

    Once `free_bytes` are used, further images are computed every time. Each epoch visits every
    image, so evicting would gain nothing.
    """

    def __init__(self, folder: Path, free_bytes: float) -> None:
        self.folder = folder
        self.free_bytes = free_bytes

    def features(self, images: Tensor, compute: Callable[[Tensor], list[Tensor]]) -> list[Tensor]:
        device = images.device.type
        precision = torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device)
        paths = [self.folder / digest_of({f"{precision}": image}).hex() for image in images]
        found = [_read(path) for path in paths]
        if missing := [index for index, levels in enumerate(found) if not levels]:
            computed = compute(images[missing])
            for row, index in enumerate(missing):
                found[index] = [level[row].movedim(0, -1).contiguous() for level in computed]
                self._write(paths[index], found[index])
        batches = zip(*found, strict=True)
        return [torch.stack([one.to(images.device) for one in b]).movedim(-1, 1) for b in batches]

    def _write(self, path: Path, levels: list[Tensor]) -> None:
        size = sum(level.nbytes for level in levels)
        if size > min(self.free_bytes, shutil.disk_usage(self.folder).free - _LEAST_FREE_BYTES):
            return
        self.free_bytes -= size
        with suppress(OSError, safetensors.SafetensorError), atomic_path(path) as partial:
            safetensors.torch.save_file({str(i): level for i, level in enumerate(levels)}, partial)


def _read(path: Path) -> list[Tensor]:
    """The HxWxC maps, or none if the file is absent or damaged."""
    try:
        stored = safetensors.torch.load_file(path)
    except (OSError, safetensors.SafetensorError):
        return []
    return [stored[str(index)] for index in range(len(stored))]


class FeatureCacheHook(Hook):
    """Gives a backbone with `cache_gb` its cache once its weights are loaded, until the run ends.

    A resumed run finds the cache again if the weights and the backbone's config are the same.
    So do other runs, if the backbone names a `cache_dir`.
    """

    backbone: Any = None

    def before_train(self, runner: Runner) -> None:
        backbone = getattr(bare_model(runner), "backbone", None)
        if not getattr(backbone, "cache_gb", 0):
            return
        self.backbone = backbone
        settings = {repr(runner.cfg.get("model", {}).get("backbone")): torch.empty(0)}
        identity = digest_of(self.backbone.state_dict() | settings).hex()[:32]
        self.kept = getattr(backbone, "cache_dir", None)
        folder = Path(self.kept or Path(runner.work_dir, FOLDER), identity).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        if is_main_process() and not self.kept:
            for stale in set(folder.parent.iterdir()) - {folder}:
                shutil.rmtree(stale)
        used = sum(path.stat().st_size for path in folder.iterdir())
        barrier()
        free = (self.backbone.cache_gb * 10**9 - used) / runner.world_size
        self.backbone.feature_cache = FeatureCache(folder, free)

    def after_train(self, runner: Runner) -> None:
        if self.backbone is not None:
            self.backbone.feature_cache = None
            barrier()
            if is_main_process() and not self.kept:
                shutil.rmtree(Path(runner.work_dir, FOLDER))
