"""The official ODIR score, and the figures that it hides."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmpretrain.registry import METRICS

from ocularzoo.biomarkers.agreement import bootstrap_weights
from ocularzoo.evaluation.patient_scores import Cases, quadratic_kappa
from ocularzoo.imaging.tables import write_csv
from ocularzoo.storage import atomic_path

_PER_CLASS = {
    "precision": Cases.precision,
    "recall": Cases.recall,
    "specificity": Cases.specificity,
    "F1": Cases.f1,
    "AUC": Cases.auc,
}
_RESAMPLES_AT_ONCE = 100


@METRICS.register_module()
class PatientMetric(BaseMetric):
    """Scores a two-eye classifier at p > 0.5. A figure without a case is NaN, and in no mean.

    `kappa`, `F1`, `AUC` and their mean `final` are ODIR's, over patients x classes flattened; that
    F1 is the accuracy. `eye_...` score each eye, and `one_eye_...` the patient from one eye alone.

    Args:
        per_class: Add each class's figures.
        resamples: Of the patients, for 95% intervals in `..._low` and `..._high`.
        graded: The classes are "at least grade k": add quadratic kappas.
        table: A CSV file for each patient's labels and probabilities.
    """

    default_prefix = ""

    def __init__(
        self,
        per_class: bool = False,
        resamples: int = 0,
        graded: bool = False,
        table: str | None = None,
    ) -> None:
        super().__init__(collect_device="gpu", prefix="")  # see MultiLabelMetric
        self.per_class, self.resamples, self.graded = per_class, resamples, graded
        self.table = table

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for sample in data_samples:
            arrays = (sample[key].cpu().numpy() for key in ("gt_labels", "probabilities"))
            self.results.append((sample["patient"], *arrays))

    def compute_metrics(self, results: list[Any]) -> dict[str, float]:
        patients, *arrays = zip(*results, strict=True)
        labels, probabilities = map(np.stack, arrays)
        if self.table:
            self._write_table(Path(self.table), patients, labels[:, 2], probabilities[:, 2])
        weights = bootstrap_weights(len(labels), self.resamples)
        metrics = {}
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # 0 / 0 is NaN
            parts = [
                self._figures(labels, probabilities, weights[start : start + _RESAMPLES_AT_ONCE])
                for start in range(0, len(weights), _RESAMPLES_AT_ONCE)
            ]
            for name in parts[0]:
                value, *resampled = np.concatenate([part[name] for part in parts]).tolist()
                metrics[name] = value
                if resampled:
                    low, high = np.nanpercentile(resampled, (2.5, 97.5)).tolist()
                    metrics |= {f"{name}_low": low, f"{name}_high": high}
        return metrics

    def _figures(
        self, labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray
    ) -> dict[str, np.ndarray]:
        patient = Cases(labels[:, 2], probabilities[:, 2], weights)
        figures = {"kappa": patient.kappa(), "F1": patient.accuracy(), "AUC": patient.auc()}
        figures["final"] = np.mean(list(figures.values()), axis=0)
        figures |= {"ECE": patient.calibration_error(), "Brier": patient.brier()}
        classes = {
            name: Cases(labels[:, 2, index], probabilities[:, 2, index], weights)
            for index, name in enumerate(self.dataset_meta["classes"])
        }
        for kind, score in _PER_CLASS.items():
            by_class = {f"{name}_{kind}": score(cases) for name, cases in classes.items()}
            if self.per_class or kind in ("F1", "AUC"):
                figures[f"macro_{kind}"] = np.nanmean(list(by_class.values()), axis=0)
            figures |= by_class if self.per_class else {}
        views = {
            "eye_": (labels[:, :2], probabilities[:, :2]),
            "one_eye_": (labels[:, [2, 2]], probabilities[:, 3:]),
        }
        for prefix, view in views.items():
            cases = Cases(*view, weights)
            figures |= {f"{prefix}kappa": cases.kappa(), f"{prefix}AUC": cases.auc()}
            figures[f"{prefix}ECE"] = cases.calibration_error()
        if self.graded:
            figures["quadratic_kappa"] = quadratic_kappa(labels[:, 2], probabilities[:, 2], weights)
            figures["eye_quadratic_kappa"] = quadratic_kappa(*views["eye_"], weights)
        return figures

    def _write_table(
        self, path: Path, patients: Sequence[str], labels: np.ndarray, probabilities: np.ndarray
    ) -> None:
        classes = self.dataset_meta["classes"]
        columns = ["patient", *(f"{kind}_{name}" for kind in ("label", "p") for name in classes)]
        rows = (
            dict(zip(columns, (patient, *truth.astype(int), *scores), strict=True))
            for patient, truth, scores in zip(patients, labels, probabilities, strict=True)
        )
        with atomic_path(path) as partial:
            write_csv(partial, columns, rows)
