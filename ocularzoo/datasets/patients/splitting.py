"""Split patients so that each part has its share of every class."""

import hashlib
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ocularzoo.errors import InputError, OcularZooError

SPLITS = ("train", "val", "test")
_SETTINGS = ("folds", "fold", "val_every", "seed")


def choose_split(
    split: str,
    labels: np.ndarray,
    people: Sequence[str],
    photo_hashes: Iterable[Sequence[str]],
    splitting: Mapping[str, int],
) -> tuple[np.ndarray, str | None]:
    """The patients in a part of SPLITS or in `all`, and a digest that changes if any moves."""
    if split not in (*SPLITS, "all"):
        raise OcularZooError(f"split is {split!r}; choose one of {', '.join(SPLITS)} or all")
    if split == "all":
        return np.arange(len(people)), None
    if not set(splitting) <= set(_SETTINGS) or {type(v) for v in splitting.values()} - {int}:
        raise OcularZooError(
            f"splitting takes whole numbers for {', '.join(_SETTINGS)}; not {dict(splitting)}"
        )
    hashes = list(photo_hashes)
    marks = [[person, *own] for person, own in zip(people, hashes, strict=True)]
    parts = split_patients(labels, marks, **splitting)
    if split not in parts:
        raise InputError(f"{len(people)} patient(s) are too few: {split} gets none")
    placed = sorted(zip(hashes, parts.tolist(), strict=True))
    return np.flatnonzero(parts == split), hashlib.sha256(repr(placed).encode()).hexdigest()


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
    person = people_of(marks)
    first = np.unique(person, return_index=True)[1]
    return np.array(SPLITS)[parts[first[person]]]


def _deal(labels: np.ndarray, hands: int, random: np.random.Generator) -> np.ndarray:
    """Line the rows up by their classes, the rarest first, and deal them out in turn."""
    commonest_first = np.argsort(-labels.sum(axis=0), kind="stable")
    order = np.lexsort([random.random(len(labels)), *~labels.T[commonest_first]])
    return np.argsort(order) % hands


def people_of(marks: Sequence[Sequence[Hashable]]) -> np.ndarray:
    """A number for each row, which those share that are linked by any mark."""
    owners: dict[Hashable, int] = {}
    links = [(i, owners.setdefault(mark, i)) for i, own in enumerate(marks) for mark in own]
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(len(marks),) * 2)
    return connected_components(graph, directed=False)[1]


def other_split(subject: str, split_key: str) -> OcularZooError:
    """The refusal to score a model whose training patients may be among the held-out ones."""
    return OcularZooError(
        f"{subject} was trained under another split: other photographs, labels or `splitting`. "
        "Patients whom it has learnt could now be held out. Restore that split or, to test on "
        f"data that it has never seen, set {split_key}=all in --cfg-options."
    )
