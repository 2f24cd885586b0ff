"""Which questions each rank takes in each step. It depends on the seed and the step alone."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from ocularzoo.errors import OcularZooError


@dataclass(frozen=True)
class Batches:
    """An epoch's last batch is filled up from the start of its order."""

    count: int
    global_batch: int
    most_at_once: int
    ranks: int
    seed: int

    def __post_init__(self) -> None:
        if self.global_batch % self.ranks:
            raise OcularZooError(
                f"train_cfg.global_batch is {self.global_batch}, which {self.ranks} ranks cannot "
                "share evenly"
            )

    @property
    def per_epoch(self) -> int:
        return math.ceil(self.count / self.global_batch)

    @property
    def micro_batch(self) -> int:
        share = self.global_batch // self.ranks
        return max(size for size in range(1, self.most_at_once + 1) if share % size == 0)

    @property
    def accumulation(self) -> int:
        return self.global_batch // self.ranks // self.micro_batch

    def indices(self, step: int, rank: int) -> list[int]:
        epoch, within = divmod(step, self.per_epoch)
        places = within * self.global_batch + np.arange(rank, self.global_batch, self.ranks)
        return _order(self.count, self.seed, epoch).take(places, mode="wrap").tolist()


@functools.lru_cache(2)
def _order(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)
