"""Scores of probabilities against labels, for many weightings of the patients at once.

Labels and probabilities are arrays of one shape whose first axis is the patient. A negative label
or a NaN probability is left out. `weights` is RxN, and each score has R values: a bootstrap
resample is a row of counts.
"""

import numpy as np

from ocularzoo.biomarkers.overlap import auc_of_counts

_CALIBRATION_BINS = 10


class Cases:
    """The known pairs of a label and a probability, flattened."""

    def __init__(self, labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> None:
        known = (labels >= 0) & ~np.isnan(probabilities)
        order = np.argsort(probabilities[known])
        self.truth = labels[known][order].astype(np.float64)
        self.score = probabilities[known][order].astype(np.float64)
        self.weights = weights[:, np.nonzero(known)[0][order]]
        self.total = self.weights.sum(axis=1)
        said = self.score > 0.5
        self.hits, self.positives, self.alarms = (
            self.weights @ kind for kind in (self.truth * said, self.truth, said)
        )

    def precision(self) -> np.ndarray:
        return self.hits / self.alarms

    def recall(self) -> np.ndarray:
        return self.hits / self.positives

    def specificity(self) -> np.ndarray:
        return 1 - (self.alarms - self.hits) / (self.total - self.positives)

    def f1(self) -> np.ndarray:
        return 2 * self.hits / (self.positives + self.alarms)

    def accuracy(self) -> np.ndarray:
        return 1 - (self.positives + self.alarms - 2 * self.hits) / self.total

    def kappa(self) -> np.ndarray:
        truth, said = self.positives / self.total, self.alarms / self.total
        return 1 - (1 - self.accuracy()) / (truth + said - 2 * truth * said)

    def auc(self) -> np.ndarray:
        ties = np.unique(self.score, return_index=True)[1]
        positive, negative = (
            np.add.reduceat(self.weights * kind, ties, axis=1)
            for kind in (self.truth, 1 - self.truth)
        )
        return auc_of_counts(positive, negative)

    def brier(self) -> np.ndarray:
        return self.weights @ (self.score - self.truth) ** 2 / self.total

    def calibration_error(self) -> np.ndarray:
        """The expected calibration error (ECE), over ten bins of equal width."""
        bins = np.minimum(self.score * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
        gaps = (self.score - self.truth)[:, None] * np.eye(_CALIBRATION_BINS)[bins]
        return np.abs(self.weights @ gaps).sum(axis=1) / self.total


def quadratic_kappa(
    labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Of grades: the number of classes, on the last axis, that hold."""
    known = ((labels >= 0) & ~np.isnan(probabilities)).all(axis=-1)
    truth, said = labels[known].sum(axis=-1), (probabilities[known] > 0.5).sum(axis=-1)
    shares = weights[:, np.nonzero(known)[0]]
    shares = shares / shares.sum(axis=1, keepdims=True)
    by_chance = shares @ (truth**2 + said**2) - 2 * (shares @ truth) * (shares @ said)
    return 1 - shares @ (truth - said) ** 2 / by_chance
