"""Agreement between two measurements of the same eyes, with intervals over patients."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

RESAMPLES = 1000
LEAST_PATIENTS = 3
_NORMAL_95 = 1.96


class Estimate(NamedTuple):
    """With the ends of its 95% interval."""

    value: float
    low: float = math.nan
    high: float = math.nan


def intraclass_correlations(pairs: np.ndarray) -> tuple[float, float]:
    """Absolute agreement, ICC(2,1), and consistency, ICC(3,1), of Nx2 ratings."""
    count = len(pairs)
    if count < 2 or not np.ptp(pairs, axis=0).any():
        return math.nan, math.nan
    subjects, raters = 2 * pairs.mean(axis=1).var(ddof=1), count * pairs.mean(axis=0).var(ddof=1)
    error = np.diff(pairs, axis=1).var(ddof=1) / 2
    total = subjects + error + 2 * (raters - error) / count
    return (subjects - error) / total if total else math.nan, (subjects - error) / (
        subjects + error
    )


def limits_of_agreement(differences: np.ndarray) -> tuple[float, float]:
    """Bland and Altman's."""
    spread = _NORMAL_95 * differences.std(ddof=1) if len(differences) > 1 else math.nan
    return differences.mean() - spread, differences.mean() + spread


def bootstrap_weights(patients: int, resamples: int, seed: int = 0) -> np.ndarray:
    """A row of ones for the sample itself, then the counts of each resample."""
    counts = np.random.default_rng(seed).multinomial(patients, [1 / patients] * patients, resamples)
    return np.vstack([np.ones(patients, int), counts])


def bootstrap(
    statistics: Callable[[np.ndarray], Sequence[float]],
    rows: np.ndarray,
    patients: Sequence[Hashable],
) -> list[Estimate]:
    """Percentile intervals from resampling whole patients; none with too few of them."""
    values = statistics(rows)
    numbers = {patient: number for number, patient in enumerate(dict.fromkeys(patients))}
    if len(numbers) < LEAST_PATIENTS:
        return [Estimate(float(value)) for value in values]
    owners = np.array([numbers[patient] for patient in patients])
    draws = bootstrap_weights(len(numbers), RESAMPLES)[1:]
    resampled = np.array([statistics(rows.repeat(draw[owners], axis=0)) for draw in draws]).T
    return [
        Estimate(float(value), *(np.percentile(own, (2.5, 97.5)).tolist() if len(own) else ()))
        for value, own in zip(values, (own[np.isfinite(own)] for own in resampled), strict=True)
    ]
