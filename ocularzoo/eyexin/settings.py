"""The parts of an EyExIn config that steer training and testing. The defaults are the paper's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from ocularzoo.errors import OcularZooError

CONTROLS = ("blank", "shuffled")


def _unmet(name: str, value: object, kind: object) -> str | None:
    if kind is int or (kind == int | None and value is not None):
        least = int(name != "num_workers")
        return None if type(value) is int and value >= least else f"a whole number from {least}"
    if kind is float:
        limit = 1 if name in ("warmup", "expert_dropout") else math.inf
        is_fit = isinstance(value, int | float) and 0 <= value < limit
        return None if is_fit else f"a number from 0 to below {limit}"
    return "True or False" if kind is bool and not isinstance(value, bool) else None


@dataclass(frozen=True)
class _Section:
    @classmethod
    def of(cls, config: Mapping[str, Any], key: str) -> Self:
        given, known = config.get(key) or {}, {own.name: own for own in fields(cls)}
        for name, value in given.items():
            if name not in known:
                raise OcularZooError(f"{key} has no {name!r}; it takes {', '.join(known)}")
            if need := _unmet(name, value, known[name].type):
                raise OcularZooError(f"{key}.{name} is {value!r}; give {need}")
        return cls(**given)


@dataclass(frozen=True)
class Schedule(_Section):
    """`train_cfg`. Intervals count steps, and are an epoch by default.

    Attributes:
        max_iters: Overrides `max_epochs`.
        micro_batch: The most that a rank takes at once; it accumulates up to `global_batch`.
        expert_dropout: The share of the expert's channels that each question goes without.
        save_best: The validation score that chooses a checkpoint, such as `closed/F1`.
        cache_gb: Disk space for the features of frozen streams.
        cache_dir: Keeps that cache for other runs, where otherwise it ends with the run.
    """

    max_epochs: int = 3
    max_iters: int | None = None
    global_batch: int = 48
    micro_batch: int = 2
    expert_dropout: float = 0
    bf16: bool = True
    gradient_checkpointing: bool = True
    num_workers: int = 2
    log_interval: int = 10
    checkpoint_interval: int | None = None
    val_interval: int | None = None
    save_best: str | None = None
    cache_gb: float = 50
    cache_dir: str | None = None


@dataclass(frozen=True)
class Optimiser(_Section):
    """`optimizer`: AdamW on a cosine. `lr_mult` scales the parameters whose names hold a key."""

    lr: float = 2e-5
    weight_decay: float = 0.05
    warmup: float = 0.03
    clip_norm: float = 1
    lr_mult: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        factors = self.lr_mult.values() if isinstance(self.lr_mult, Mapping) else [None]
        if any(_unmet("lr_mult", factor, float) for factor in factors):
            raise OcularZooError("optimizer.lr_mult maps names to numbers: lr_mult.gammas=10")

    def rate_at(self, step: int, steps: int) -> float:
        """As a share of the peak, for the step with this number from 0."""
        rising = math.ceil(self.warmup * steps)
        if step < rising:
            return (step + 1) / rising
        return (1 + math.cos(math.pi * (step - rising) / (steps - rising))) / 2


@dataclass(frozen=True)
class Evaluation(_Section):
    """`evaluation`. BERT-F1 needs a `bert_model`, a source as for a host, and its layer."""

    split: str = "test"
    controls: Sequence[str] = ()
    batch_size: int = 8
    max_new_tokens: int = 256
    bert_model: str | None = None
    bert_layer: int = 17

    def __post_init__(self) -> None:
        if isinstance(self.controls, str):
            object.__setattr__(self, "controls", [self.controls])
        if not set(self.controls) <= set(CONTROLS):
            raise OcularZooError(f"evaluation.controls takes {' and '.join(CONTROLS)}")
