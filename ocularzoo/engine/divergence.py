"""Stop a run that has diverged, before its checkpoints replace the sound ones."""

from itertools import chain
from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import nn

from ocularzoo.errors import OcularZooError


def require_finite(model: nn.Module, rate_key: str) -> None:
    trained = (p for p in model.parameters() if p.requires_grad)
    # A batch norm's statistics overflow before the weights do.
    statistics = (buffer for name, buffer in model.named_buffers() if ".running_" in name)
    if not all(tensor.isfinite().all() for tensor in chain(trained, statistics)):
        raise OcularZooError(
            f"Training has diverged: some weights are NaN or infinite. Lower {rate_key} and start "
            "again; the checkpoints so far are kept."
        )


class DivergenceHook(Hook):
    """Goes by the weights: in float16 a loss may overflow, and that step is merely skipped."""

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if not torch.as_tensor(outputs.get("loss", 0)).isfinite():
            self.before_val(runner)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self.before_val(runner)

    def before_val(self, runner: Runner) -> None:
        require_finite(runner.model, "optim_wrapper.optimizer.lr")
