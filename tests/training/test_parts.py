"""Networks, losses, the optimiser and the metric, against known numbers."""

import math

import numpy as np
import pytest
import scipy.stats
import torch
from mmengine import DefaultScope
from mmseg.registry import MODELS

from ocularzoo.engine import ConvMuon
from ocularzoo.evaluation import MultiLabelMetric
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.models import MultiLabelBCELoss, MultiLabelDiceLoss, MultiLabelSegmentor, WNet


def parameter_count(module):
    return sum(parameter.numel() for parameter in module.parameters())


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 68_482),
        ({"num_classes": 3}, 68_678),
        ({"num_classes": 4, "widths": (8, 16, 32, 64)}, 279_464),
    ],
)
def test_wnet_has_the_papers_size(options, count):
    assert parameter_count(MODELS.build({"type": "WNet", **options})) == count


@pytest.mark.parametrize("stride", [1, 2])
def test_wnet_takes_any_size(stride):
    outputs = WNet(num_classes=2, stride=stride)(torch.zeros(2, 3, 37, 50))
    assert [tuple(logits.shape) for logits in outputs] == [(2, 2, 37, 50)] * 2


def test_sharpening_lifts_a_thin_line_and_leaves_flat_areas():
    network = {
        "backbone": {"type": "WNet"},
        "decode_head": {"type": "LogitsHead", "num_classes": 1},
    }
    with DefaultScope.overwrite_default_scope("mmseg"):
        model = MultiLabelSegmentor(test_cfg={"sharpen": 2}, **network)
    model.extract_feat = lambda logits: [logits]
    line = torch.tensor([-2.0, -2, 0, -2, -2]).expand(1, 1, 4, 5)
    expected = torch.tensor([-2.0, -3, 2, -3, -2]).expand_as(line)
    torch.testing.assert_close(model.outputs(line)["probabilities"], expected.sigmoid())


def test_losses_by_hand():
    logits = torch.tensor([[[[0.0, math.log(3), 9.0]]]], requires_grad=True)
    target = torch.tensor([[[[0.0, 1.0, IGNORE]]]])
    assert MultiLabelBCELoss()(logits, target).item() == pytest.approx(math.log(2 * 4 / 3) / 2)
    weighted = MultiLabelBCELoss(pos_weight=[2])(logits, target)
    assert weighted.item() == pytest.approx(math.log(2 * 16 / 9) / 2)
    dice_loss = MultiLabelDiceLoss()(logits, target)
    assert dice_loss.item() == pytest.approx(1 - 2.5 / (0.25 + 0.5625 + 1 + 1))
    (weighted + dice_loss).backward()
    assert logits.grad[0, 0, 0, 2] == 0


def test_muon_steps_like_torchs_muon_and_adam():
    torch.manual_seed(0)
    shapes = [(8, 4, 3, 3), (8, 4, 3, 3), (8,)]
    ours = [torch.randn(shape, requires_grad=True) for shape in shapes]
    start = [parameter.detach().clone() for parameter in ours]
    theirs = [(p.flatten(1) if p.ndim > 1 else p).clone().requires_grad_() for p in start]
    optimisers = [
        ConvMuon(ours, lr=0.01, weight_decay=0.05),
        torch.optim.Muon(theirs[:2], 0.01, 0.05, 0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(theirs[2:], 0.01, (0.9, 0.99)),
    ]
    for _ in range(4):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.view_as(other).clone()
        for optimiser in optimisers:
            optimiser.step()
    for one, other, origin in zip(ours, theirs, start, strict=True):
        # torch orthogonalises in bfloat16.
        assert (one - other.view_as(one)).norm() < 0.05 * (one - origin).norm()


def score(samples, classes, **options):
    metric = MultiLabelMetric(**options)
    metric.dataset_meta = {"classes": classes}
    for truth, probability, source in samples:
        fields = {"gt_sem_seg": truth, "pred_sem_seg": probability > 0.5, "seg_probs": probability}
        sample = {name: {"data": torch.from_numpy(array)} for name, array in fields.items()}
        metric.process(None, [sample | {"source": source}])
    return metric.evaluate(len(samples))


def test_the_metric_agrees_with_scipy_and_leaves_out_ignored_pixels():
    random = np.random.default_rng(0)
    truth = random.choice(np.array([0, 1, IGNORE], np.uint8), (2, 2, 40, 40))
    probability = (random.random(truth.shape) + 0.4 * (truth == 1)) / 1.4
    scores = score([(t, p, None) for t, p in zip(truth, probability, strict=True)], ("a", "b"))
    known = truth[:, 1] != IGNORE
    actual, guess = truth[:, 1][known] == 1, probability[:, 1][known]
    ranks = scipy.stats.mannwhitneyu(guess[actual], guess[~actual]).statistic
    assert scores["AUC.b"] == pytest.approx(ranks / actual.sum() / (~actual).sum(), abs=1e-4)
    assert scores["MCC.b"] == pytest.approx(np.corrcoef(actual, guess > 0.5)[0, 1])
    assert scores["Dice.b"] == pytest.approx(1 - scipy.spatial.distance.dice(actual, guess > 0.5))
    assert scores["mDice"] == pytest.approx((scores["Dice.a"] + scores["Dice.b"]) / 2)


def test_joined_sets_count_equally_and_share_a_threshold():
    small = (np.array([[[1, 0]]]), np.array([[[0.9, 0.2]]]), "small")
    large = (np.tile(small[0], 50), np.tile([[[0.3, 0.1]]], 50), "large")
    scores = score([small, large], ("vessel",), suggest_threshold=True)
    assert (scores["small.mDice"], scores["large.mDice"], scores["mDice"]) == (1, 0, 0.5)
    assert 0.2 < scores["best_threshold"] <= 0.3
