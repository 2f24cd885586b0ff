"""Stop a run that has diverged, before its checkpoints replace the sound ones."""

from itertools import chain
from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import nn

from ocularzoo.errors import OcularZooError

_RATE_KEY = "optim_wrapper.optimizer.lr"
_MOST_SKIPPED_STEPS = 5


def require_finite(model: nn.Module, rate_key: str) -> None:
    trained = (p for p in model.parameters() if p.requires_grad)
    # A batch norm's statistics overflow before the weights do.
    statistics = (buffer for name, buffer in model.named_buffers() if ".running_" in name)
    if not all(tensor.isfinite().all() for tensor in chain(trained, statistics)):
        raise _diverged("some weights are", rate_key)


def _diverged(what: str, rate_key: str) -> OcularZooError:
    return OcularZooError(
        f"Training has diverged: {what} NaN or infinite. Lower {rate_key} and start again; the "
        "checkpoints so far are kept."
    )


class DivergenceHook(Hook):
    """On a GPU, AMP skips a step whose loss overflows, so the weights alone may never tell."""

    _skipped_steps = 0  # in a row

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if torch.as_tensor(outputs.get("loss", 0)).isfinite():
            self._skipped_steps = 0
            return
        self.before_val(runner)
        self._skipped_steps += 1
        if self._skipped_steps == _MOST_SKIPPED_STEPS:
            raise _diverged(f"the last {_MOST_SKIPPED_STEPS} losses were", _RATE_KEY)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self.before_val(runner)

    def before_val(self, runner: Runner) -> None:
        require_finite(runner.model, _RATE_KEY)
