"""From the photographs' rows to figures with intervals, for all of them and for each group."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ocularzoo.biomarkers.agreement import (
    Estimate,
    bootstrap,
    intraclass_correlations,
    limits_of_agreement,
)
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.validation.scoring import SCORES, TRUTH, column

EVERYONE = "all"
AGREEMENT = ("ICC", "bias", "lower limit", "upper limit")


class Case(NamedTuple):
    row: Row
    patient: object
    group: str | None


@dataclass(frozen=True)
class Figure:
    """`model` is a name, or `A - B` for a paired difference. `subject`, a class or biomarker."""

    group: str
    model: str
    subject: str
    statistic: str
    estimate: Estimate
    photographs: int
    patients: int


def summarise(
    cases: Sequence[Case], models: Sequence[str], classes: Sequence[str], biomarkers: Sequence[str]
) -> list[Figure]:
    """A photograph counts wherever its values are defined; in a difference, for both models."""
    cases = [case._replace(row=_comparable(case.row, models, classes)) for case in cases]
    groups = {EVERYONE: list(cases)}
    for case in sorted((case for case in cases if case.group), key=lambda case: str(case.group)):
        groups.setdefault(str(case.group), []).append(case)
    return [
        Figure(group, *fields)
        for group, own in groups.items()
        for fields in _figures(own, models, classes, biomarkers)
    ]


def _comparable(row: Row, models: Sequence[str], classes: Sequence[str]) -> Row:
    """Where one model marks an absent class, the other scores 1 for leaving it."""
    row = dict(row)
    for name, score in itertools.product(classes, ("Dice", "clDice")):
        columns = [column(model, score, name) for model in models]
        if any(row.get(own) is not None for own in columns):
            row |= {own: 1 for own in columns if row.get(own) is None}
    return row


def _figures(
    cases: Sequence[Case], models: Sequence[str], classes: Sequence[str], biomarkers: Sequence[str]
) -> Iterator[tuple[str, str, str, Estimate, int, int]]:
    def estimates(
        model: str,
        subject: str,
        names: Sequence[str],
        columns: Sequence[str],
        statistics: Callable[[np.ndarray], Sequence[float]],
    ) -> Iterator[tuple[str, str, str, Estimate, int, int]]:
        rows, patients = defined(cases, columns)
        found = (
            bootstrap(statistics, rows, patients) if patients else [Estimate(math.nan)] * len(names)
        )
        for name, estimate in zip(names, found, strict=True):
            yield model, subject, name, estimate, len(patients), len(set(patients))

    paired = " - ".join(models) if len(models) == 2 else None
    for name in classes:
        for score in SCORES:
            columns = [column(model, score, name) for model in models]
            for model, own in zip(models, columns, strict=True):
                yield from estimates(model, name, [score], [own], lambda rows: [rows.mean()])
            if paired:
                yield from estimates(
                    paired, name, [score], columns, lambda rows: [-np.diff(rows).mean()]
                )
    for name in biomarkers:
        *columns, truth = (column(source, name) for source in (*models, TRUTH))
        for model, own in zip(models, columns, strict=True):
            yield from estimates(model, name, AGREEMENT, [own, truth], _agreement)
        if paired:
            yield from estimates(paired, name, AGREEMENT[:2], [*columns, truth], _gain)


def defined(cases: Sequence[Case], columns: Sequence[str]) -> tuple[np.ndarray, list[object]]:
    """The cells of the cases that have them all, and those cases' patients."""
    whole = [case for case in cases if all(case.row.get(name) is not None for name in columns)]
    cells = np.array([[case.row[name] for name in columns] for case in whole], float)
    return cells.reshape(len(whole), len(columns)), [case.patient for case in whole]


def _agreement(pairs: np.ndarray) -> list[float]:
    differences = pairs[:, 0] - pairs[:, 1]
    return [
        intraclass_correlations(pairs)[0],
        differences.mean(),
        *limits_of_agreement(differences),
    ]


def _gain(triples: np.ndarray) -> list[float]:
    first, second = (_agreement(triples[:, [index, 2]])[:2] for index in (0, 1))
    return np.subtract(first, second).tolist()
