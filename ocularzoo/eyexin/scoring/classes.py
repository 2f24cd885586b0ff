"""Macro precision, recall and F1."""

from collections.abc import Collection, Hashable, Sequence

import numpy as np

from ocularzoo.biomarkers.agreement import bootstrap_weights

_RESAMPLES = 1000


def class_scores(
    truth: Sequence[Collection[str]], said: Sequence[Collection[str]], patients: Sequence[Hashable]
) -> dict[str, float]:
    """Means over the classes that occur in `truth`, with 0/0 as 0.

    Where each question has one class, `balanced_F1` is the F1 that equally many of each would get.
    The 95% intervals come from resampling patients.
    """
    classes = sorted(set().union(*truth))
    true, alarm = (
        np.array([[c in own for c in classes] for own in side]) for side in (truth, said)
    )
    numbers = {patient: number for number, patient in enumerate(dict.fromkeys(patients))}
    weights = bootstrap_weights(len(numbers), _RESAMPLES)[:, [numbers[p] for p in patients]]

    def by_class(weights: np.ndarray) -> dict[str, np.ndarray]:
        hits, positives, alarms = (weights @ kind for kind in (true & alarm, true, alarm))
        scores = {
            "precision": _ratio(hits, alarms),
            "recall": _ratio(hits, positives),
            "F1": _ratio(2 * hits, positives + alarms),
        }
        return {name: np.where(positives > 0, own, np.nan) for name, own in scores.items()}

    plain = by_class(weights)
    macro = {name: np.nanmean(own, 1) for name, own in plain.items()}
    if (true.sum(1) == 1).all():
        evened = _ratio(weights, (weights @ true) @ true.T)
        macro["balanced_F1"] = np.nanmean(by_class(evened)["F1"], 1)
    scores = {name: own[0] for name, own in macro.items()}
    for name in (name for name in macro if name.endswith("F1")):
        scores[f"{name}_low"], scores[f"{name}_high"] = np.percentile(macro[name][1:], (2.5, 97.5))
    for name in ("recall", "F1"):
        scores |= {f"{name}/{c}": own for c, own in zip(classes, plain[name][0], strict=True)}
    return {name: float(value) for name, value in scores.items()}


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros(part.shape), where=whole > 0)
