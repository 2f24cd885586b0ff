"""Pixel metrics for classes that may overlap."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmseg.registry import METRICS

from ocularzoo.biomarkers.overlap import auc_of_counts
from ocularzoo.evaluation.samples import defined_mean, labels_and_decisions
from ocularzoo.imaging.legends import IGNORE

_BINS = 4096


@METRICS.register_module()
class MultiLabelMetric(BaseMetric):
    """Dice, IoU, MCC and ROC AUC per class, from 0 to 1, with all known pixels pooled.

    Reports `mDice`, `mIoU`, `mMCC` and `mAUC`, the means over the classes for which they are
    defined, and with several classes also `Dice.<class>` and so on. Public sets that are joined
    are scored apart, as `DRIVE.mDice` and so on, and count equally whatever their resolution.

    Args:
        suggest_threshold: Also report `best_threshold`, where mean Dice peaks. For validation
            data; a threshold taken from test data would flatter the model.
        foreground_only: Score only pixels that have a class, for a model that sorts a given mask.
    """

    default_prefix = ""

    def __init__(
        self, suggest_threshold: bool = False, foreground_only: bool = False, **options: Any
    ) -> None:
        # "gpu" gathers through the process group, gloo too; "cpu" needs a shared current folder.
        super().__init__(**{"collect_device": "gpu", **options})
        self.suggest_threshold = suggest_threshold
        self.foreground_only = foreground_only

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for sample in data_samples:
            truth, predicted = labels_and_decisions(sample)
            probability = sample["seg_probs"]["data"].cpu().numpy()
            if self.foreground_only:
                truth = np.where(truth.any(axis=0), truth, IGNORE)
            classes = zip(truth, predicted, probability, strict=True)
            counts = np.stack([_count(*channels) for channels in classes])
            self.results.append((sample.get("source"), counts))

    def compute_metrics(self, results: list[tuple[str | None, np.ndarray]]) -> dict[str, float]:
        pooled: dict[str | None, np.ndarray] = {}
        for source, counts in results:
            pooled[source] = pooled.get(source, 0) + counts.astype(np.float64)
        by_source = {source: self._scores(counts) for source, counts in pooled.items()}
        metrics = {
            name: defined_mean(np.array([scores[name] for scores in by_source.values()]))
            for name in next(iter(by_source.values()))
        }
        if len(by_source) > 1:
            for source, scores in by_source.items():
                metrics |= {f"{source}.{name}": value for name, value in scores.items()}
        if self.suggest_threshold:
            metrics["best_threshold"] = _best_threshold(np.concatenate(list(pooled.values())))
        return metrics

    def _scores(self, counts: np.ndarray) -> dict[str, float]:
        """`counts` is class x truth x decision x bin."""
        (tn, fp), (fn, tp) = counts.sum(axis=3).transpose(1, 2, 0)
        negatives, positives = counts.sum(axis=2).transpose(1, 0, 2)
        with np.errstate(invalid="ignore", divide="ignore"):
            by_class = {
                "Dice": 2 * tp / (2 * tp + fp + fn),
                "IoU": tp / (tp + fp + fn),
                "MCC": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
                "AUC": auc_of_counts(positives, negatives),
            }
        scores = {f"m{name}": defined_mean(values) for name, values in by_class.items()}
        classes = self.dataset_meta["classes"]
        if len(classes) > 1:
            for name, values in by_class.items():
                scores |= {f"{name}.{c}": float(v) for c, v in zip(classes, values, strict=True)}
        return scores


def _count(truth: np.ndarray, predicted: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """2x2xBINS pixel counts by truth, decision and probability."""
    known = truth != IGNORE
    bins = np.minimum(probability[known] * _BINS, _BINS - 1).astype(np.int32)
    cell = (2 * (truth[known] > 0.5) + predicted[known]) * _BINS + bins
    return np.bincount(cell, minlength=4 * _BINS).reshape(2, 2, _BINS).astype(np.int32)


def _best_threshold(counts: np.ndarray) -> float:
    fp, tp = counts.sum(axis=2)[..., ::-1].cumsum(axis=2)[..., ::-1].transpose(1, 0, 2)
    dice = 2 * tp / np.maximum(tp + fp + tp[:, :1], 1)
    return float(dice.mean(axis=0).argmax() / _BINS)
