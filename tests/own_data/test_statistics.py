"""The scores of `validate`, against established libraries."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from skimage.morphology import thin
from sklearn.metrics import f1_score, roc_auc_score

from ocularzoo.biomarkers.agreement import bootstrap, intraclass_correlations, limits_of_agreement
from ocularzoo.biomarkers.overlap import centreline_dice, dice, roc_auc
from ocularzoo.imaging.synthetic import draw_fundus
from ocularzoo.workflows.validation.summary import Case, summarise


@given(st.integers(0, 1000))
def test_dice_and_auc_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth = random.random(400) < 0.2
    chances = (0.3 * truth + 0.7 * random.random(400)).round(2)
    assert dice(chances > 0.5, truth) == pytest.approx(f1_score(truth, chances > 0.5))
    assert roc_auc(chances, truth) == pytest.approx(roc_auc_score(truth, chances))


def test_centreline_dice_agrees_with_scikit_images_skeletons():
    truth = draw_fundus(0, 256)[1]["vessel"]
    found = np.roll(truth, 2, axis=0) & (np.arange(256) < 180)
    precision, recall = truth[thin(found)].mean(), found[thin(truth)].mean()
    assert centreline_dice(found, truth) == pytest.approx(2 / (1 / precision + 1 / recall), 0.01)
    assert centreline_dice(truth & False, truth) == 0


def test_the_icc_agrees_with_pingouin():
    import pandas as pd
    import pingouin

    random = np.random.default_rng(0)
    pairs = random.normal(10, 2, (25, 1)) + random.normal((0, 1), 1, (25, 2))
    long = pd.DataFrame(pairs).melt(ignore_index=False).reset_index()
    expected = pingouin.intraclass_corr(long, "index", "variable", "value")["ICC"][1:3]
    assert intraclass_correlations(pairs) == pytest.approx(expected.tolist())
    differences = pairs[:, 0] - pairs[:, 1]
    normal = stats.norm.interval(0.95, differences.mean(), stats.tstd(differences))
    assert limits_of_agreement(differences) == pytest.approx(normal, abs=1e-3)


def test_intervals_resample_patients_as_scipy_does():
    means = np.random.default_rng(0).normal(size=30)
    expected = stats.bootstrap((means,), np.mean, method="percentile", rng=0).confidence_interval
    (found,) = bootstrap(lambda rows: [rows.mean()], means.repeat(8), np.arange(30).repeat(8))
    assert (found.low, found.high) == pytest.approx(expected, abs=0.04)
    assert np.isnan(bootstrap(lambda rows: [rows.mean()], means[:4], "aabb")[0].low)


def test_two_models_are_compared_on_the_same_photographs():
    scores = np.random.default_rng(0).uniform(0.4, 0.9, 12)
    rows = [{"a/v/Dice": score + 0.02, "b/v/Dice": score} for score in scores]
    rows.append({"a/v/Dice": None, "b/v/Dice": None})
    cases = [Case(row, number, "xy"[number % 2]) for number, row in enumerate(rows)]
    figures = [f for f in summarise(cases, "ab", ["v"], []) if f.statistic == "Dice"]
    gains = {f.group: f for f in figures if f.model == "a - b"}
    assert [(group, f.photographs) for group, f in gains.items()] == [
        ("all", 12),
        ("x", 6),
        ("y", 6),
    ]
    assert gains["all"].estimate == pytest.approx([0.02] * 3)


def test_a_false_finding_in_a_healthy_eye_counts_against_its_model():
    figures = summarise([Case({"a/v/Dice": 0.0, "b/v/Dice": None}, 1, None)], "ab", ["v"], [])
    assert [f.estimate.value for f in figures if f.statistic == "Dice"] == [0, 1, -1]
