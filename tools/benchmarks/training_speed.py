#!/usr/bin/env python
"""Time a training step of each method with --amp, and the share that waits for data.

Caches in memory are filled beforehand, as they are for most of a run, and the first third of the
steps is left out.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from timing import peak_mb, print_head, print_row

from ocularzoo.workflows.config_parts import asks_questions
from ocularzoo.workflows.training import load_config, train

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

    def before_train_iter(self, *_: Any, **__: Any) -> None:
        self.fed = time.perf_counter()

    def after_train_iter(self, *_: Any, **__: Any) -> None:
        self.marks.append((self.fed, time.perf_counter()))
        if len(self.marks) > 4 and self.marks[-1][1] - self.marks[0][1] > self.seconds:
            raise _TimeIsUpError(self.marks)


def step_marks(name: str, data_root: Path, seconds: float) -> list[tuple[float, float]]:
    multiprocessing.set_start_method(None, force=True)  # leave the choice to the config
    with tempfile.TemporaryDirectory() as folder:
        root = None if name == _DRAWN else data_root
        config = load_config(name, work_dir=Path(folder), data_root=root)
        config.log_level = "ERROR"
        try:
            if asks_questions(config):
                _ask_in_steps(config, StepClock(seconds))
            unused = ("val_dataloader", "val_cfg", "val_evaluator", "stream_stages", "load_from")
            config.merge_from_dict(dict.fromkeys(unused))
            config.custom_hooks = [{"type": "StepClock", "seconds": seconds}]
            if "patients" in config:
                config.train_dataloader.dataset.indices = _PATIENTS
                config.train_cfg.max_epochs = 1000
                config.default_hooks.checkpoint.interval = 1000
            train(config, amp=True)
        except _TimeIsUpError as stopped:
            return stopped.args[0]
    raise SystemExit(f"{name} ended within {seconds} seconds")


def _ask_in_steps(config: Any, clock: StepClock) -> None:
    from ocularzoo.eyexin.training.loop import Trainer

    config.data.per_class = _PATIENTS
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=_MODELS, help="zoo names or configs")
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--seconds", type=float, default=20, help="of training, per model")
    options = parser.parse_args()
    rows = []
    for name in options.models:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            marks = process.submit(step_marks, name, options.data_root, options.seconds).result()
            peak = process.submit(peak_mb).result()
        later = marks[len(marks) // 3 :]
        waits = [fed - before for (_, before), (fed, _) in pairwise(later)]
        step = (later[-1][1] - later[0][1]) / len(waits)
        rows.append(
            (f"`{name}`", f"{step * 1000:.0f}", f"{statistics.mean(waits) / step:.1%}", peak)
        )
    print_head("Config", "Step, ms", "Waiting for data", "Peak, MB")  # below what the runs log
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    main()
