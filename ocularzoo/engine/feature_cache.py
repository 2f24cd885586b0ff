"""Keep the features of frozen backbones on disk while a head trains on them."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from mmengine.dist import barrier, get_world_size, is_main_process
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
    except OSError, safetensors.SafetensorError:
        return []
    return [stored[str(index)] for index in range(len(stored))]


@contextmanager
def feature_caches(
    names: Sequence[str], gigabytes: float, own: Path, kept: str | None
) -> Iterator[list[FeatureCache]]:
    """All ranks open these together, and share `gigabytes`.

    They lie in the folder `kept` or else in `own`, which goes when the block ends without a fault.
    """
    root = Path(kept or own).expanduser()
    folders = [root / name for name in names]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    cleans_up = is_main_process() and not kept
    for stale in set(root.glob("*")) - set(folders) if cleans_up else ():
        shutil.rmtree(stale, ignore_errors=True)
    # Hidden files are those that another run is writing, and are gone a moment later.
    used = sum(path.stat().st_size for folder in folders for path in folder.glob("[!.]*"))
    barrier()
    free = (gigabytes * 10**9 - used) / get_world_size()
    yield [FeatureCache(folder, free / len(folders)) for folder in folders]
    barrier()
    if cleans_up:
        shutil.rmtree(root, ignore_errors=True)


class FeatureCacheHook(Hook):
    """Gives a backbone with `cache_gb` its cache once its weights are loaded, until the run ends.

    A resumed run finds the cache again if the weights and the backbone's config are the same.
    So do other runs, if the backbone names a `cache_dir`.
    """

    def before_train(self, runner: Runner) -> None:
        self.held = ExitStack()
        backbone: Any = getattr(bare_model(runner), "backbone", None)
        if not getattr(backbone, "cache_gb", 0):
            return
        settings = {repr(runner.cfg.get("model", {}).get("backbone")): torch.empty(0)}
        identity = digest_of(backbone.state_dict() | settings).hex()[:32]
        own, kept = Path(runner.work_dir, FOLDER), getattr(backbone, "cache_dir", None)
        (backbone.feature_cache,) = self.held.enter_context(
            feature_caches([identity], backbone.cache_gb, own, kept)
        )
        self.held.callback(setattr, backbone, "feature_cache", None)

    def after_train(self, runner: Runner) -> None:
        self.held.close()
