"""One optimiser step, to the same effect on any number of ranks."""

from collections.abc import Sequence
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object

from ocularzoo.errors import OcularZooError
from ocularzoo.eyexin.model import EyExIn
from ocularzoo.eyexin.samples import Sample
from ocularzoo.eyexin.settings import Optimiser
from ocularzoo.eyexin.training.batches import Batches


class Stepper:
    """Load the model's weights first: ZeRO copies them."""

    def __init__(
        self, accelerator: Accelerator, model: EyExIn, settings: Optimiser, batches: Batches
    ) -> None:
        self._accelerator, self._settings, self._batches = accelerator, settings, batches
        groups = _groups(model, settings)
        self._peaks = [group["lr"] for group in groups]
        self._adam = torch.optim.AdamW(groups, fused=True)
        accelerator.gradient_accumulation_steps = batches.accumulation
        if plugin := accelerator.deepspeed_plugin:
            plugin.deepspeed_config |= {
                "train_micro_batch_size_per_gpu": batches.micro_batch,
                "gradient_clipping": settings.clip_norm,
            }
        self._engine, self._optimiser = accelerator.prepare(model, self._adam)

    @property
    def zero_stage(self) -> int | None:
        stage = getattr(self._engine, "zero_optimization_stage", None)
        return stage and int(stage())

    def __call__(self, samples: Sequence[Sample], rate: float) -> float:
        """On this rank's share. Every target of the global batch weighs the same in the loss."""
        accelerator, size = self._accelerator, self._batches.micro_batch
        for group, peak in zip(self._adam.param_groups, self._peaks, strict=True):
            group["lr"] = peak * rate
        targets = sum(gather_object([sum(len(sample.targets) for sample in samples)]))
        # Gradients are averaged over ranks and micro-batches.
        scale = self._batches.ranks * self._batches.accumulation / targets
        samples = sorted(samples, key=lambda sample: len(sample.ids))  # for less padding
        self._engine.train()
        total = 0.0
        for start in range(0, len(samples), size):
            accelerator.sync_gradients = start + size == len(samples)
            loss = self._engine(samples[start : start + size])
            accelerator.backward(loss * scale)
            total += loss.item()
        if self.zero_stage is None and self._settings.clip_norm:  # DeepSpeed has clipped
            accelerator.clip_grad_norm_(self._engine.parameters(), self._settings.clip_norm)
        self._optimiser.step()
        self._optimiser.zero_grad()
        return sum(gather_object([total])) / targets

    def state(self) -> list[dict[int, Any]]:
        """Of every rank, since each holds a shard."""
        own = self._adam.state_dict()["state"]
        return gather_object([{i: {k: v.cpu() for k, v in one.items()} for i, one in own.items()}])

    def load_state(self, shards: Sequence[dict[int, Any]]) -> None:
        own = shards[self._accelerator.process_index]
        self._adam.load_state_dict(self._adam.state_dict() | {"state": own})


def _groups(model: EyExIn, settings: Optimiser) -> list[dict[str, Any]]:
    """Gammas, biases and norms do not decay."""
    trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
    if idle := [key for key in settings.lr_mult if not any(key in name for name in trained)]:
        raise OcularZooError(
            f"optimizer.lr_mult names {idle[0]!r}, but nothing so named is trained"
        )
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for name, parameter in trained.items():
        factor = next((value for key, value in settings.lr_mult.items() if key in name), 1)
        decay = settings.weight_decay * (parameter.ndim > 1)
        groups.setdefault((settings.lr * factor, decay), []).append(parameter)
    return [{"params": own, "lr": lr, "weight_decay": decay} for (lr, decay), own in groups.items()]
