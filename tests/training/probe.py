"""A user's plugin that watches a run from the inside, or kills it."""

import os
import pathlib
import signal
import sys

import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

from ocularzoo.cli import main


@HOOKS.register_module()
class ProbeHook(Hook):
    """Saves what each rank saw and ended with."""

    def before_train(self, runner):
        self.seen = []

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        self.seen.append([sample.img_path for sample in data_batch["data_samples"]])

    def after_run(self, runner):
        content = {"seen": self.seen, "weights": runner.model.state_dict()}
        torch.save(content, pathlib.Path(runner.work_dir, f"rank{runner.rank}.pt"))


def run_until_killed(command, count):
    """Die just after the count-th write, rename or removal of a checkpoint or its pointer."""
    remaining = [count]

    def watch(event, arguments):
        writes = event == "open" and "w" in str(arguments[1])
        if not (writes or event in ("os.rename", "os.remove")):
            return
        if any(mark in str(arguments[:2]) for mark in (".pth", "last_checkpoint")):
            remaining[0] -= 1
            if remaining[0] == 0:
                sys.setprofile(die_on_return)

    def die_on_return(frame, event, argument):
        if event == "c_return":
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    sys.exit(main(command))
