import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from ocularzoo.biomarkers.agreement import bootstrap_weights
from ocularzoo.evaluation import PatientMetric
from ocularzoo.evaluation.patient_scores import Cases, quadratic_kappa


def test_the_official_figures_of_a_known_table():
    counts = [486, 78, 71, 3365]
    labels, scores = (np.repeat(values, counts) for values in ([1, 0, 1, 0], [0.9, 0.9, 0.5, 0.1]))
    cases = Cases(labels.reshape(500, 8), scores.reshape(500, 8), np.ones((1, 500)))
    found = [cases.kappa()[0], cases.accuracy()[0], cases.f1()[0]]
    assert found == pytest.approx([0.8454, 0.96275, 0.8671], abs=5e-5)


@given(st.integers(0, 10**6))
def test_a_resample_scores_as_scikit_learn_scores_its_patients(seed):
    random = np.random.default_rng(seed)
    scores = random.random((40, 4)).round(1)  # with ties
    labels = (random.random((40, 4)) < scores).astype(int)
    weights = bootstrap_weights(40, 1, seed)
    truth, score = (np.repeat(a, weights[1].astype(int), axis=0) for a in (labels, scores))
    graded = metrics.cohen_kappa_score(
        truth.sum(1), (score > 0.5).sum(1), labels=range(5), weights="quadratic"
    )
    assert quadratic_kappa(labels, scores, weights)[1] == pytest.approx(graded)
    truth, score, cases = truth.ravel(), score.ravel(), Cases(labels, scores, weights)
    for ours, theirs in (
        (cases.kappa, metrics.cohen_kappa_score(truth, score > 0.5)),
        (cases.accuracy, metrics.f1_score(truth, score > 0.5, average="micro")),
        (cases.precision, metrics.precision_score(truth, score > 0.5)),
        (cases.recall, metrics.recall_score(truth, score > 0.5)),
        (cases.specificity, metrics.recall_score(truth, score > 0.5, pos_label=0)),
        (cases.auc, metrics.roc_auc_score(truth, score)),
        (cases.brier, metrics.brier_score_loss(truth, score)),
    ):
        assert ours()[1] == pytest.approx(theirs)


def test_the_calibration_error_compares_each_bins_mean_with_its_rate():
    cases = Cases(np.array([1, 0, 0, 0, 1]), np.array([0.25] * 4 + [0.6]), np.ones((1, 5)))
    assert cases.calibration_error() == pytest.approx(0.4 / 5)


def test_intervals_resample_patients_and_a_class_without_cases_is_left_out():
    random = np.random.default_rng(0)
    metric = PatientMetric(per_class=True, resamples=400)
    metric.dataset_meta = {"classes": ["a", "copy", "never"]}
    for number in range(100):
        ill, right = (random.random(2) < (0.5, 0.8)).tolist()
        score = 0.9 if ill == right else 0.1
        sample = {
            "patient": str(number),
            "gt_labels": torch.tensor([[ill, ill, 0]] * 3).float(),
            "probabilities": torch.tensor([[score, score, 0.1]] * 5),
        }
        metric.process(None, [sample])
    found = metric.evaluate(100)
    assert math.isnan(found["never_F1"])
    assert found["macro_F1"] == pytest.approx(found["a_F1"])
    # The two classes repeat each other, so they count as 100 cases and not as 200.
    errors = (1 - found["F1"]) * 1.5
    width = 2 * 1.96 * math.sqrt(errors * (1 - errors) / 100) / 1.5
    assert found["F1_high"] - found["F1_low"] == pytest.approx(width, rel=0.15)
