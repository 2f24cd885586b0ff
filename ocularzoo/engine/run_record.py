"""WORK_DIR/run.json: what ran, on what, and how far it got."""

import json
import math
import platform
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch.distributed
from mmengine.device import get_device
from mmengine.dist import is_distributed, master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from ocularzoo.engine.work_dir import RECORD_FORMAT, RUN_RECORD
from ocularzoo.installation import OPENMMLAB_DISTRIBUTIONS, installed_version
from ocularzoo.storage import write_atomically

_RECORDED = ("ocularzoo", "torch", "numpy", *OPENMMLAB_DISTRIBUTIONS)


def is_headline(score: str) -> bool:
    """Whether it is neither a threshold, nor an interval or a class's own score of some answers."""
    return not re.search(r"^best_threshold$|/\w*F1_(low|high)$|/(F1|recall)/", score)


class RunRecordHook(Hook):
    """Also keeps the validation scores by step, so that `add` can quote those of its checkpoint."""

    is_training = False

    def before_train(self, runner: Runner) -> None:
        self.is_training = True
        save_config(runner, replace=True)
        self._write(runner, finished=False)

    def after_val_epoch(self, runner: Runner, metrics: dict[str, Any] | None = None) -> None:
        scores = {
            name: float(value)
            for name, value in (metrics or {}).items()
            if isinstance(value, int | float) and math.isfinite(value)
        }
        history = runner.message_hub.get_info("scores_by_step", {})
        runner.message_hub.update_info("scores_by_step", history | {str(runner.iter): scores})
        if self.is_training:  # `Runner.val` alone leaves the record as it is
            self._write(runner, finished=False)

    def after_train(self, runner: Runner) -> None:
        self.is_training = False
        self._write(runner, finished=True)

    def _write(self, runner: Runner, *, finished: bool) -> None:
        metainfo = getattr(runner.train_dataloader.dataset, "metainfo", {})
        write_run_record(
            Path(runner.work_dir),
            finished=finished,
            iterations=runner.iter,
            seed=runner.seed,
            world_size=runner.world_size,
            classes=list(metainfo.get("classes", ())),
            split_digest=metainfo.get("split_digest"),
            synthetic_data=bool(metainfo.get("synthetic")),
            validation=runner.message_hub.get_info("scores_by_step", {}),
            config=runner.cfg.to_dict(),
        )


@master_only
def save_config(runner: Runner, *, replace: bool) -> None:
    """With all that it inherits, but never over the user's own file."""
    source = Path(runner.cfg.filename or f"{runner.timestamp}.py")
    saved = Path(runner.work_dir, source.name)
    is_source = runner.cfg.filename and saved.resolve() == source.resolve()
    if not saved.exists() or (replace and not is_source):
        write_atomically(saved, runner.cfg.dump())


@master_only
def write_run_record(work_dir: Path, libraries: Sequence[str] = (), **facts: Any) -> None:
    record = {
        "format": RECORD_FORMAT,
        "backend": torch.distributed.get_backend() if is_distributed() else None,
        "device": get_device(),
        "versions": {"python": platform.python_version()}
        | {name: installed_version(name) for name in (*_RECORDED, *libraries)},
        **facts,
    }
    write_atomically(work_dir / RUN_RECORD, json.dumps(record, indent=2, default=repr) + "\n")
