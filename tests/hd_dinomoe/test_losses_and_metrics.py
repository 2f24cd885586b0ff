import math

import literal
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from ocularzoo.errors import OcularZooError
from ocularzoo.evaluation import PerImageMetric
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.models import CAASWLoss, PCPLoss

HISTORY = torch.tensor([[0.2], [0.4], [0.9]], dtype=torch.float64)


def random_batch(seed=0):
    torch.manual_seed(seed)
    masks = (torch.rand(2, 3, 6, 7) < 0.4).float()
    return torch.randn(2, 2, 6, 7, requires_grad=True), masks[:, :2], masks[:, 2:]


def test_pcp_by_hand():
    logits, target, glare = torch.tensor([[0.0, 0], [1, 0], [0, 1]]).view(3, 1, 1, 1, 2)
    assert PCPLoss()(logits, target, glare=glare).item() == pytest.approx(0.71099, abs=1e-5)
    for base in (
        PCPLoss()(logits, target),
        PCPLoss()(logits, target, glare=0 * glare),
        PCPLoss(lam=1)(logits, target, glare=glare.bool()),
    ):
        assert base.item() == pytest.approx(0.59657, abs=1e-5)


@given(st.integers(0, 99), st.floats(1, 4), st.sampled_from([0.5, 1, 2]))
def test_pcp_is_the_equation_and_ignored_labels_change_nothing(seed, lam, gamma):
    logits, target, glare = random_batch(seed)
    expected = literal.pcp(logits, target, glare, lam, gamma).mean()
    wider = torch.nn.functional.pad(logits, (0, 3, 0, 0, 0, 1), value=5)
    ignoring = torch.nn.functional.pad(target, (0, 3, 0, 0, 0, 1), value=IGNORE)
    loss = PCPLoss(lam, gamma)(wider, ignoring, torch.nn.functional.pad(glare, (0, 3), value=1))
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(one, logits) for one in (loss, expected)))


@pytest.mark.parametrize(
    ("options", "epoch", "expected"),
    [
        ({}, 1, [1.0128, 1.2370, 0.7503]),
        ({"strategy": "hard"}, 1, [0.7084, 0.8652, 1.4265]),
        ({"strategy": "easy"}, 1, [1.2957, 1.0608, 0.6434]),
        ({"strategy": "curriculum"}, 5, [1, 1, 1]),
        ({"strategy": "curriculum"}, 30, [0.7084, 0.8652, 1.4265]),
        ({"strategy": "focal", "focal_gamma": 2}, 1, [0.12 / 1.01, 0.48 / 1.01, 2.43 / 1.01]),
        ({"strategy": "hard", "temperature": 1e-4}, 1, [0.1, 0.1, 3]),
    ],
)
def test_sample_weights_by_hand_at_any_batch_size(options, epoch, expected):
    loss = CAASWLoss(**options)
    loss.epoch = epoch
    loss.remember("abc", HISTORY)
    assert loss.weights("abc")[:, 0].tolist() == pytest.approx(expected, abs=1e-4)
    assert [loss.weights(name).item() for name in "abc"] == pytest.approx(expected, abs=1e-4)


def test_the_history_is_a_running_mean_that_survives_an_overflow():
    loss = CAASWLoss()
    for values in ([1.0, math.nan], [2.0, 3.0], [math.inf, 4.0]):
        loss.remember("a", torch.tensor([values]))
    assert loss.history.tolist() == [pytest.approx([1.1, 3.1])]


def test_the_median_is_the_lower_one_and_an_undecided_gate_counts_more():
    loss = CAASWLoss()
    loss.remember("ab", HISTORY[:2])
    plain = loss.weights("ab")
    assert plain[0] > plain[1]
    gates = torch.tensor([[[0.25] * 4], [[1.0, 0, 0, 0]]])
    assert (loss.weights("ab", gates) / plain)[:, 0].tolist() == pytest.approx([1.5, 1])


def test_sample_weighting_keeps_pcp_and_updates_first():
    logits, target, glare = random_batch()
    each = literal.pcp(logits, target, glare, lam=3)
    weights = each.detach().exp() / each.detach().exp().mean(dim=0)
    loss = CAASWLoss("hard", lam=3)(logits, target, glare, ["a", "b"])
    expected = (weights * each).mean()
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(one, logits) for one in (loss, expected)))
    with pytest.raises(OcularZooError, match="each image's name"):
        CAASWLoss()(logits, target)


def test_the_focal_history_holds_the_uncertainty():
    logits, target, _ = random_batch()
    loss = CAASWLoss("focal")
    loss(logits, target, sample_names=["a", "b"])
    right = torch.where(target == 1, logits.sigmoid(), 1 - logits.sigmoid())
    torch.testing.assert_close(loss.history.float(), 1 - right.mean(dim=(2, 3)))


def score(*images):
    metric = PerImageMetric()
    metric.dataset_meta = {"classes": "ab"[: len(images[0][0])]}
    for arrays in images:
        named = zip(("gt_sem_seg", "pred_sem_seg", "gt_glare"), arrays, strict=False)
        metric.process(None, [{name: {"data": torch.tensor(np.array(a))} for name, a in named}])
    return metric.evaluate(len(images))


def square(shift=0):
    mask = np.zeros((30, 30), bool)
    mask[5:15, 5 + shift : 15 + shift] = True
    return mask


def test_a_shifted_square_by_hand():
    scores = score(([square()], [square(2)]))
    assert (scores["mDice"], scores["mIoU"], scores["mBF1"]) == pytest.approx((0.8, 2 / 3, 1))
    assert score(([square()], [square(3)]))["mBF1"] == pytest.approx(22 / 36)
    assert score(([square()], [square(14)]))["mBF1"] == 0
    assert math.isnan(scores["mGFPR"])


def test_empty_masks_and_unlabelled_classes():
    empty, unlabelled = square() & False, np.full((30, 30), IGNORE)
    scores = score(([empty, empty], [empty, square()]), ([square(), unlabelled], [empty, empty]))
    assert (scores["Dice.a"], scores["Dice.b"]) == (0.5, 0)
    assert scores["mDice"] == scores["mIoU"] == scores["mBF1"] == pytest.approx(1 / 3)


def test_glare_counts_once_whatever_the_label_and_images_without_it_are_skipped():
    glare, predicted = np.zeros((1, 4, 4)), np.zeros((2, 4, 4), bool)
    glare[0, 0], predicted[:, :, 0] = 1, True
    assert score((predicted, predicted, glare), (predicted, predicted, 0 * glare))["mGFPR"] == 0.25


@given(st.integers(0, 999))
def test_boundary_f1_agrees_with_scipy_on_shapes_with_holes(seed):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, 40, 50)), (0, 1, 1))
    masks = noise > 0
    filled = map(ndimage.binary_fill_holes, masks)
    edges = [mask & ~ndimage.binary_erosion(mask) for mask in filled]
    shares = [(ndimage.distance_transform_edt(~a)[b] <= 2).mean() for a, b in (edges, edges[::-1])]
    assert score((masks[:1], masks[1:]))["mBF1"] == pytest.approx(2 / sum(1 / s for s in shares))
