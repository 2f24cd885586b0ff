#!/usr/bin/env python
"""Time a training step of each method with --amp, and the share that waits for data.

Caches in memory are filled beforehand, as they are for most of a run, and the first third of the
steps is left out. With a GPU, the peak is that of its memory.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import ocularzoo.engine  # noqa: F401  (first, so that mmengine loads as in a real run)

# isort: split
import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from timing import in_a_new_process, peak_mb, print_head, print_row

from ocularzoo.workflows.config_parts import asks_questions
from ocularzoo.workflows.eye_configs import reads_two_eyes
from ocularzoo.workflows.training import load_config, train

COLUMNS = ("Step, ms", "Waiting for data", "Peak, MB")
_DRAWN = "sclera-synthetic"
_MODELS = (
    "wnet-drive",
    "wnet-paper-drive",
    "disc-cup",
    "eye-parts",
    "lesions",
    _DRAWN,
    "binext",
    "eyexin-small",
)
_PATIENTS = 64
_EPOCHS = 1000  # more than the clock allows


class _TimeIsUpError(Exception):
    pass


@HOOKS.register_module()
class StepClock(Hook):
    """Notes when each step got its data and when it ended, and then stops the run."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.marks: list[tuple[float, float]] = []

    def before_train(self, runner: Any) -> None:
        dataset = runner.train_dataloader.dataset
        for index in range(len(dataset)):
            dataset[index]
        loop = runner.train_loop
        if hasattr(loop, "dataloader_iterator"):  # whose workers have copied the empty caches
            loop.dataloader._iterator = None
            loop.dataloader_iterator = type(loop.dataloader_iterator)(loop.dataloader)

    def before_train_iter(self, *_: Any, **__: Any) -> None:
        self.fed = time.perf_counter()

    def after_train_iter(self, *_: Any, **__: Any) -> None:
        self.marks.append((self.fed, time.perf_counter()))
        if len(self.marks) > 4 and self.marks[-1][1] - self.marks[0][1] > self.seconds:
            raise _TimeIsUpError(self.marks)


def step_marks(config: Any, seconds: float) -> list[tuple[float, float]]:
    config.log_level = "ERROR"
    if "max_epochs" in config.train_cfg:
        config.train_cfg.max_epochs = _EPOCHS
    try:
        if asks_questions(config):
            _ask_in_steps(config, StepClock(seconds))
        unused = ("val_dataloader", "val_cfg", "val_evaluator", "stream_stages", "load_from")
        config.merge_from_dict(dict.fromkeys(unused))
        config.custom_hooks = [{"type": "StepClock", "seconds": seconds}]
        if reads_two_eyes(config):
            config.train_dataloader.dataset.indices = _PATIENTS
        if "max_epochs" in config.train_cfg:
            config.default_hooks.checkpoint.interval = _EPOCHS
        train(config, amp=True)
    except _TimeIsUpError as stopped:
        return stopped.args[0]
    raise SystemExit(f"{config.filename} ended within {seconds} seconds")


def _ask_in_steps(config: Any, clock: StepClock) -> None:
    from ocularzoo.eyexin.training.loop import Trainer

    trainer = Trainer(config.to_dict())
    step = trainer.stepper

    class Clocked:
        zero_stage = step.zero_stage

        def __call__(self, *arguments: Any) -> float:
            clock.before_train_iter()
            loss = step(*arguments)
            clock.after_train_iter()
            return loss

    trainer.stepper = Clocked()  # type: ignore[assignment]
    trainer.train()


def time_steps(configure: Callable[[Path], Any], seconds: float) -> list[object]:
    """The cells under COLUMNS, for the config that is made for a work folder."""
    multiprocessing.set_start_method(None, force=True)  # leave the choice to the config
    with tempfile.TemporaryDirectory() as folder:
        marks = step_marks(configure(Path(folder)), seconds)
    later = marks[len(marks) // 3 :]
    waits = [fed - before for (_, before), (fed, _) in pairwise(later)]
    step = (later[-1][1] - later[0][1]) / len(waits)
    peak = torch.cuda.max_memory_reserved() >> 20 if torch.cuda.is_available() else peak_mb()
    return [f"{step * 1000:.0f}", f"{statistics.mean(waits) / step:.1%}", peak]


def _shipped(name: str, data_root: Path, work_dir: Path) -> Any:
    config = load_config(name, work_dir=work_dir, data_root=None if name == _DRAWN else data_root)
    if asks_questions(config):
        config.data.per_class = _PATIENTS
    return config


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=_MODELS, help="zoo names or configs")
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--seconds", type=float, default=20, help="of training, per model")
    options = parser.parse_args()
    rows = {
        name: in_a_new_process(
            time_steps, partial(_shipped, name, options.data_root), options.seconds
        )
        for name in options.models
    }
    print_head("Config", *COLUMNS)  # below what the runs log
    for name, cells in rows.items():
        print_row(f"`{name}`", *cells)


if __name__ == "__main__":
    main()
