"""Split patients so that each part has its share of every class."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ocularzoo.errors import OcularZooError

SPLITS = ("train", "val", "test")


def split_patients(
    labels: np.ndarray,
    marks: Sequence[Sequence[Hashable]],
    folds: int = 5,
    fold: int = 0,
    val_every: int = 8,
    seed: int = 0,
) -> np.ndarray:
    """Each patient's part of SPLITS, from NxC boolean labels.

    `fold` is the test part. Of the other patients one in `val_every` validates. Those who share
    any of their `marks`, such as a photograph, are one person, and stay together.
    """
    if folds < 2 or fold not in range(folds) or val_every < 2:
        raise OcularZooError("folds and val_every must be 2 or more, and fold from 0 to folds - 1")
    random = np.random.default_rng(seed)
    parts = np.where(_deal(labels, folds, random) == fold, 2, 0)
    rest = np.flatnonzero(parts == 0)
    parts[rest] = _deal(labels[rest], val_every, random) == 0
    person = _people(marks)
    first = np.unique(person, return_index=True)[1]
    return np.array(SPLITS)[parts[first[person]]]


def _deal(labels: np.ndarray, hands: int, random: np.random.Generator) -> np.ndarray:
    """Line the rows up by their classes, the rarest first, and deal them out in turn."""
    commonest_first = np.argsort(-labels.sum(axis=0), kind="stable")
    order = np.lexsort([random.random(len(labels)), *~labels.T[commonest_first]])
    return np.argsort(order) % hands


def _people(marks: Sequence[Sequence[Hashable]]) -> np.ndarray:
    owners: dict[Hashable, int] = {}
    links = [(i, owners.setdefault(mark, i)) for i, own in enumerate(marks) for mark in own]
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(len(marks),) * 2)
    return connected_components(graph, directed=False)[1]
