"""Tie every random draw to its place in the run, so that a resumed run equals an unbroken one.

Saving generator states cannot do that: loader processes run ahead of the checkpoint.
"""

import itertools
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from mmengine.dataset import DefaultSampler, InfiniteSampler
from mmengine.hooks import Hook
from mmengine.registry import DATA_SAMPLERS, DATASETS
from mmengine.runner import Runner


def _reseed(*place: int) -> None:
    seed = int(np.random.SeedSequence(place).generate_state(1)[0])
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)


def with_seeded_samples(loader: dict[str, Any]) -> dict[str, Any]:
    """Rewrite a training loader's config; one with a sampler of its own stays as it is."""
    sampler = loader["sampler"]
    known = isinstance(sampler, dict) and sampler["type"] in ("InfiniteSampler", "DefaultSampler")
    if not known or loader.get("batch_sampler") or loader.get("num_batch_per_epoch"):
        return loader
    return {
        **loader,
        "sampler": {**sampler, "type": f"Seeded{sampler['type']}"},
        "dataset": {"type": "SeededDataset", "dataset": loader["dataset"]},
    }


@DATASETS.register_module()
class SeededDataset:
    """Takes (index, *place) from a seeded sampler, and seeds the augmentation by the place."""

    def __init__(self, dataset: dict[str, Any]) -> None:
        self.dataset = DATASETS.build(dataset)

    def __getattr__(self, name: str) -> Any:
        return getattr(super().__getattribute__("dataset"), name)

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, key: int | tuple[int, ...]) -> Any:
        if isinstance(key, tuple):
            _reseed(*key)
            key = key[0]
        return self.dataset[key]


@DATA_SAMPLERS.register_module()
class SeededInfiniteSampler(InfiniteSampler):
    """mmengine's endless sampler, with each sample's place in the run."""

    start = 0

    def skip(self, num_samples: int) -> None:
        self.start = num_samples

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        for position, index in itertools.islice(enumerate(super().__iter__()), self.start, None):
            yield index, self.seed, self.rank, position


@DATA_SAMPLERS.register_module()
class SeededDefaultSampler(DefaultSampler):
    """mmengine's sampler of epochs, with each sample's place in the run."""

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        for position, index in enumerate(super().__iter__()):
            yield index, self.seed, self.rank, position, self.epoch


class SeedEachStepHook(Hook):
    """Seeds dropout and the like by the step."""

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        _reseed(runner.seed, runner.rank, runner.iter)
        torch.manual_seed(torch.initial_seed())  # the GPUs' generators too
