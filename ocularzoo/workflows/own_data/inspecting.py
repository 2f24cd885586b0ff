"""Read every sample of a data set, and gather all that is wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ocularzoo.errors import InputError
from ocularzoo.imaging.limits import content_hash
from ocularzoo.imaging.overlay import draw_overlay
from ocularzoo.imaging.resize import shrink_to
from ocularzoo.imaging.similarity import alike_pairs, signature
from ocularzoo.threads import default_workers, in_threads
from ocularzoo.workflows.own_data.labelled import Sample

MOST_THUMBNAILS = 96
THUMBNAIL_PX = 256
_FAULTS_SHOWN = 10


class Problem(NamedTuple):
    """A fault would spoil a run or its scores, and any other problem is worth a look."""

    is_fault: bool
    kind: str
    message: str


@dataclass
class Balance:
    """Of one class in one split: the photographs that have it, and their summed shares of it."""

    photographs: int = 0
    area: float = 0


@dataclass
class Findings:
    """`marked` holds each photograph's classes, and `twins` the pairs that show one picture."""

    problems: list[Problem] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    balance: dict[tuple[str, str], Balance] = field(default_factory=dict)
    marked: dict[Path, set[str]] = field(default_factory=dict)
    twins: list[tuple[Path, Path]] = field(default_factory=list)
    thumbnails: list[tuple[Sample, np.ndarray]] = field(default_factory=list)

    def refuse_faults(self) -> None:
        if faults := [problem.message for problem in self.problems if problem.is_fault]:
            listed = "\n  ".join(faults[:_FAULTS_SHOWN])
            raise InputError(
                f"The data has {len(faults)} fault(s); `check-data` lists all:\n  {listed}"
            )


class _Seen(NamedTuple):
    content: str
    signature: np.ndarray
    shares: dict[str, float]
    thumbnail: np.ndarray | None


def inspect(
    samples: Sequence[Sample],
    unpaired: Sequence[str] = (),
    *,
    most_read: int | None = None,
    most_pictured: int = 0,
    progress: bool = False,
) -> Findings:
    """With `most_read`, only so many are opened, and a class that they lack is no fault."""
    findings = Findings([Problem(True, "unpaired", fault) for fault in unpaired])
    findings.counts.update(sample.split for sample in samples)
    findings.problems += _shared_patients(samples)
    chosen = [samples[index] for index in _spread(len(samples), most_read or len(samples))]
    pictured = set(_spread(len(chosen), most_pictured))
    looks = in_threads(
        lambda i: _look(chosen[i], i in pictured), range(len(chosen)), default_workers()
    )
    read = []
    for sample, seen in zip(
        chosen, tqdm(looks, "check", len(chosen), disable=not progress), strict=True
    ):
        if isinstance(seen, str):
            findings.problems.append(Problem(True, "unreadable", seen))
            continue
        read.append((sample, seen))
        findings.marked[sample.photo] = {name for name, share in seen.shares.items() if share}
        for name in sample.classes:
            balance = findings.balance.setdefault((name, sample.split), Balance())
            balance.photographs += name in sample.tags or seen.shares.get(name, 0) > 0
            balance.area += seen.shares.get(name, 0)
        if seen.thumbnail is not None:
            findings.thumbnails.append((sample, seen.thumbnail))
        if seen.shares and not any(seen.shares.values()):
            findings.problems.append(
                Problem(False, "empty mask", f"{sample.photo} has nothing marked")
            )
    if len(chosen) == len(samples):
        findings.problems += _empty_classes(findings)
    for first, second in alike_pairs([seen.signature for _, seen in read]):
        findings.twins.append((read[first][0].photo, read[second][0].photo))
        findings.problems.append(_repeat(*read[first], *read[second]))
    return findings


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _look(sample: Sample, pictured: bool) -> _Seen | str:
    try:
        rgb, labels = sample.load()
    except InputError as error:
        return str(error)
    masks = {} if labels is None else {n: labels[..., i] == 1 for i, n in enumerate(sample.classes)}
    shares = {name: np.count_nonzero(mask) / mask.size for name, mask in masks.items()}
    thumbnail = shrink_to(draw_overlay(rgb, masks), THUMBNAIL_PX) if pictured else None
    return _Seen(content_hash(sample.photo), signature(rgb), shares, thumbnail)


def _shared_patients(samples: Sequence[Sample]) -> Iterator[Problem]:
    by_person: dict[object, dict[str, Path]] = defaultdict(dict)
    for sample in samples:
        if sample.person and sample.split:
            by_person[sample.person].setdefault(sample.split, sample.photo)
    for places in by_person.values():
        if len(places) > 1:
            listed = " and ".join(f"{photo} in {split}" for split, photo in places.items())
            yield Problem(True, "shared patient", f"One patient has {listed}")


def _empty_classes(findings: Findings) -> Iterator[Problem]:
    for (name, split), balance in findings.balance.items():
        if not balance.photographs:
            where = f" in {split}" if split else ""
            yield Problem(split in ("", "train"), "empty class", f"No photograph{where} has {name}")


def _repeat(first: Sample, of_first: _Seen, second: Sample, of_second: _Seen) -> Problem:
    is_copy, leaks = of_first.content == of_second.content, first.split != second.split
    kind = "duplicate" if is_copy else "near-duplicate"
    names = [f"{s.photo} in {s.split}" if leaks else str(s.photo) for s in (second, first)]
    return Problem(leaks, kind, f" is a {kind} of ".join(names))
