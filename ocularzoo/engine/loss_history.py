"""Checkpoint the history that a loss keeps of its samples, and tell it the epoch."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner

from ocularzoo.engine.distributed import bare_model

_KEY = "loss_histories"


class LossHistoryHook(Hook):
    """The history belongs to a run and not to a model, so only resuming restores it."""

    def before_run(self, runner: Runner) -> None:
        model = bare_model(runner)
        self.losses: dict[str, Any] = {
            name: part for name, part in model.named_modules() if hasattr(part, "history_state")
        }
        self.stored: dict[str, Any] = {}

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self.stored = checkpoint.get(_KEY, {})

    def before_train(self, runner: Runner) -> None:
        if runner.iter > 0:
            for name in self.losses.keys() & self.stored.keys():
                self.losses[name].load_history_state(self.stored[name])

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        by_epoch = isinstance(runner.train_loop, EpochBasedTrainLoop)
        for loss in self.losses.values():
            loader = runner.train_dataloader
            seen = runner.iter * (loader.batch_size or 1) * runner.world_size
            loss.epoch = 1 + (runner.epoch if by_epoch else seen // len(loader.dataset))

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        if self.losses:
            checkpoint[_KEY] = {name: loss.history_state() for name, loss in self.losses.items()}
