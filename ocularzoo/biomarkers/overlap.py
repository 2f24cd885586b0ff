"""How well one photograph's mask matches the true one. NaN is a score that is not defined."""

import math

import numpy as np

from ocularzoo.biomarkers.thinning import thin

_BINS = 2**16


def dice(found: np.ndarray, truth: np.ndarray) -> float:
    """Not defined if both are empty."""
    total = np.count_nonzero(found) + np.count_nonzero(truth)
    return 2 * np.count_nonzero(found & truth) / total if total else math.nan


def centreline_dice(found: np.ndarray, truth: np.ndarray) -> float:
    """clDice (Shit et al., 2021): the harmonic mean of each skeleton's share in the other."""
    if not (found.any() and truth.any()):
        return dice(found, truth)
    found, truth = np.pad(found, 1), np.pad(truth, 1)
    precision, recall = (
        float(other.ravel()[thin(mask)[0]].mean())
        for mask, other in ((found, truth), (truth, found))
    )
    return 2 * precision * recall / (precision + recall) if precision + recall else 0


def roc_auc(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """Of flat arrays. Counting into fine bins spares sorting millions of pixels."""
    bins = (probabilities * (_BINS - 1)).astype(np.uint16)
    positives, negatives = (np.bincount(bins[kind], minlength=_BINS) for kind in (truth, ~truth))
    return float(auc_of_counts(positives, negatives))


def auc_of_counts(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """The last axis counts the cases at each score, from the lowest up. A tie counts half."""
    beaten = negatives.cumsum(axis=-1) - negatives / 2
    with np.errstate(invalid="ignore"):
        return (positives * beaten).sum(axis=-1) / positives.sum(axis=-1) / negatives.sum(axis=-1)
