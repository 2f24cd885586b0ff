#!/usr/bin/env python
"""Time an epoch on a frozen backbone, with and without cached features, in the real runner."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import ocularzoo.engine  # noqa: F401  (first, so that mmengine loads as in a real run)

# isort: split
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from mmengine.runner import Runner
from timing import peak_mb

from ocularzoo.workflows.training import load_config, train

_CACHED = "configs/binext/binext_cached_odir-256.py"


@HOOKS.register_module()
class EpochClock(Hook):
    """Switches the cache off in every other epoch, so that the two take turns."""

    priority = "HIGHEST"  # the clock stops before a checkpoint is written

    def __init__(self) -> None:
        self.seconds: list[float] = []
        self.cache: object = None

    def before_train_epoch(self, runner: Runner) -> None:
        backbone = runner.model.backbone
        self.cache = backbone.feature_cache or self.cache
        backbone.feature_cache = None if runner.epoch % 2 else self.cache
        self.start = time.perf_counter()

    def after_train_epoch(self, runner: Runner) -> None:
        self.seconds.append(time.perf_counter() - self.start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", default=_CACHED, help="one with cache_gb")
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--patients", type=int, default=64)
    parser.add_argument("--amp", action="store_true")
    options = parser.parse_args()
    overrides = {
        "train_dataloader.dataset.indices": options.patients,
        "train_cfg.max_epochs": 5,
        "custom_hooks": [{"type": "EpochClock"}],
        "log_level": "ERROR",
        **dict.fromkeys(("val_dataloader", "val_cfg", "val_evaluator")),
    }
    with tempfile.TemporaryDirectory() as folder:
        config = load_config(
            options.config, work_dir=Path(folder), data_root=options.data_root, overrides=overrides
        )
        runner = train(config, amp=options.amp)
    (seconds,) = (hook.seconds for hook in runner.hooks if isinstance(hook, EpochClock))
    recomputed, cached = (statistics.median(seconds[first::2]) for first in (1, 2))
    for name, total in (("Recomputed", recomputed), ("Filling", seconds[0]), ("Cached", cached)):
        print(
            f"{name}: {total / options.patients * 1000:.1f} ms a patient, {recomputed / total:.1f}x"
        )
    print(f"Peak memory: {peak_mb()} MB")


if __name__ == "__main__":
    main()
