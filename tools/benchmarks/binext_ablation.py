#!/usr/bin/env python
"""Train and test every ablation row, and compare each with `full` on the same patients."""

import argparse
import csv
from pathlib import Path

import numpy as np

from ocularzoo.biomarkers.agreement import bootstrap_weights
from ocularzoo.engine.work_dir import best_checkpoint
from ocularzoo.evaluation.patient_scores import Cases
from ocularzoo.storage import configs_dir
from ocularzoo.workflows.eye_configs import PREDICTIONS
from ocularzoo.workflows.training import evaluate, load_config, train

ROWS = ("full", "msmvl", "no-penalty", "no-masks", "mvl", "plain", "trees")


def predictions(row: str, options: argparse.Namespace) -> tuple[np.ndarray, np.ndarray]:
    """The test patients' labels and probabilities. Finished rows are not trained again."""
    work_dir = options.work_dir / row
    if not (work_dir / PREDICTIONS).is_file():
        path = configs_dir() / f"binext/ablation/{row}.py"
        config = load_config(str(path), work_dir=work_dir, data_root=options.data_root)
        if "backbone" in config.model:
            config.model.backbone.cache_dir = str(options.work_dir / "features")
        train(config, resume=True, amp=options.amp)
        evaluate(config, str(best_checkpoint(work_dir)))
    with (work_dir / PREDICTIONS).open(encoding="utf-8") as file:
        _, *lines = csv.reader(file)
    labels, probabilities = np.split(np.array(lines)[:, 1:].astype(float), 2, axis=1)
    return labels, probabilities


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/binext_ablation"))
    parser.add_argument("--amp", action="store_true")
    options = parser.parse_args()
    scores = {}
    for row in ROWS:
        labels, probabilities = predictions(row, options)
        cases = Cases(labels, probabilities, bootstrap_weights(len(labels), 1000))
        scores[row] = np.array([cases.kappa(), cases.auc()])
    print("| Row | Kappa | Against `full` | AUC | Against `full` |")
    for row, own in scores.items():
        cells = [f"`{row}`"]
        for values, gaps in zip(own, own - scores["full"], strict=True):
            low, high = np.percentile(gaps[1:], (2.5, 97.5))
            cells += [f"{values[0]:.3f}", f"{gaps[0]:+.3f} ({low:+.3f} to {high:+.3f})"]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
