import math

import pytest
import torch
from mmpretrain.registry import MODELS
from tiny_models import CONVNEXT
from torch.nn import functional as F

from ocularzoo.engine.checkpoint import save_weights
from ocularzoo.errors import OcularZooError, WeightsError
from ocularzoo.models import BiNeXt, BiomarkerTrees, TimmConvNeXt
from ocularzoo.models.classifiers.calibration import Calibration
from ocularzoo.models.losses.bilateral import bilateral_penalty
from ocularzoo.predict.network import TwoEyeNetwork

BOTH = torch.ones(3, 2, dtype=torch.bool)


def tiny(**options):
    torch.manual_seed(0)
    widths = {"adapter_channels": (4, 4, 4, 4), "se_channels": 4, "attention_heads": 2}
    return BiNeXt(backbone={**CONVNEXT, "frozen_stages": 0}, **widths | options).eval()


@pytest.fixture
def eyes():
    torch.manual_seed(1)
    layers = torch.randint(256, (3, 2, 64, 64, 4), dtype=torch.uint8)
    layers[..., 3] %= 32
    return layers, torch.randn(3, 2, 17)


def test_the_defaults_are_the_papers():
    model = MODELS.build({"type": "BiNeXt", "_scope_": "mmpretrain"})
    assert sum(p.numel() for p in model.adapters.parameters()) == 572_416
    assert model.backbone.out_channels == [96, 192, 384, 768]
    assert [head.weight.shape for head in model.eye_heads] == [(8, 1041)] * 2
    assert model.patient_head.weight.shape == (8, 2082)
    assert len(model.fusions) == 2
    assert not any(p.requires_grad for p in model.backbone.parameters())
    assert not any(block.training for block in model.train().backbone.net.stages[3].blocks)


def test_more_adapters_than_maps_are_refused():
    with pytest.raises(OcularZooError, match="5 widths, and the backbone only 4"):
        tiny(adapter_channels=(4,) * 5)


def test_missing_biomarkers_count_as_average_and_wild_ones_are_bounded():
    given = torch.tensor([math.nan, math.inf, -math.inf, 99, -0.5])[:, None].expand(-1, 17)
    assert tiny().standardised(given)[:, 0].tolist() == [0, 5, -5, 5, -0.5]


def test_a_missing_eye_is_not_taken_for_an_overflow(eyes):
    network, present = TwoEyeNetwork(tiny()), torch.tensor([[True, False]] * 3)
    assert not network.overflowed(network(*eyes, present))
    torch.nn.init.constant_(network.classifier.adapters[0].weight, math.inf)
    assert network.overflowed(network(*eyes, present))


def literal_eye(model, side, layers, biomarkers):
    """Section 3 of the method, step by step, with none of the shortcuts."""
    net, fusion = model.backbone.net, model.fusions[side]
    features = net.stem(((layers[..., :3] - model.mean) / model.std).permute(0, 3, 1, 2))
    maps = [features := stage(features) for stage in net.stages]
    normed = [stage.downsample[0](m) for stage, m in zip(net.stages[1:], maps, strict=False)]
    normed.append(features)
    for level, found in enumerate(normed):
        variance, mean = torch.var_mean(found.mean((2, 3), True), 1, correction=0, keepdim=True)
        normed[level] = (found - mean) / (variance + 1e-6).sqrt()
    torch.testing.assert_close(normed[3].mean((2, 3)), net.head(features))
    adapted = [
        F.conv2d(m, adapter.weight[..., None, None], adapter.bias)
        for m, adapter in zip(normed, model.adapters, strict=True)
    ]
    image = torch.cat([F.adaptive_avg_pool2d(m, 2) for m in adapted], 1)
    masks = torch.stack([layers[..., 3] >> bit & 1 for bit in range(5)], 1).float()
    kernel = model.structure.weight.view(-1, 5, 32, 32)
    structure = F.conv2d(masks, kernel, model.structure.bias, stride=32)

    def excite(block, maps):
        return maps * torch.nn.Sequential(*block)(maps.mean((2, 3)))[..., None, None]

    own = fusion.attention
    attention = torch.nn.MultiheadAttention(16, 2)
    attention.in_proj_weight.data = torch.cat([own.query.weight, own.key.weight, own.value.weight])
    attention.in_proj_bias.data = torch.cat([own.query.bias, torch.randn(16), own.value.bias])
    attention.out_proj = own.output
    query, tokens = (m.flatten(2).permute(2, 0, 1) for m in (structure, image))
    attended = attention(query, tokens, tokens)[0].permute(1, 2, 0).view_as(image)
    fused = excite(fusion.image, image) + excite(fusion.structure, structure) + attended
    return torch.cat([fused.mean((2, 3)), biomarkers], 1)


def test_the_shortcuts_equal_the_literal_network(eyes):
    model, (layers, biomarkers) = tiny(), eyes
    left, right = (literal_eye(model, i, layers[:, i], biomarkers[:, i]) for i in range(2))
    expected = [
        model.eye_heads[0](left),
        model.eye_heads[1](right),
        model.patient_head(torch.cat([left, right], 1)),
    ]
    found = model({"layers": layers, "biomarkers": biomarkers, "present": BOTH})
    torch.testing.assert_close(found, torch.stack(expected, 1), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("symmetric", [False, True])
def test_an_eye_depends_on_its_own_inputs_alone(eyes, symmetric):
    model, (layers, biomarkers) = tiny(symmetric=symmetric), eyes
    before = model.logits(layers, biomarkers, BOTH)
    for channel in (0, 3):  # the picture, then the masks
        changed = layers.clone()
        changed[:, 1, :32, :, channel] = 0
        after = model.logits(changed, biomarkers, BOTH)
        assert torch.equal(after[:, 0], before[:, 0])
        assert (after[:, 1:3] != before[:, 1:3]).all()
    alone = model.logits(layers, biomarkers, torch.tensor([[True, False]] * 3))
    torch.testing.assert_close(alone[:, 2], before[:, 3])


def test_a_symmetric_model_ignores_the_order_and_mirroring_of_the_eyes(eyes):
    model, (layers, biomarkers) = tiny(symmetric=True, mirror_average=True), eyes
    swapped = model.logits(layers.flip(1, 3), biomarkers.flip(1), BOTH)
    torch.testing.assert_close(swapped[:, [1, 0, 2, 4, 3]], model.logits(layers, biomarkers, BOTH))


def test_empty_masks_and_unmeasured_biomarkers_give_finite_probabilities(eyes):
    model, (layers, biomarkers) = tiny(), eyes
    layers[..., 3] = 0
    present = torch.tensor([[True, True], [True, False], [False, True]])
    found = model.probabilities(model.logits(layers, biomarkers * math.nan, present), present)
    assert found[:, 2].isfinite().all()
    assert torch.equal(found[:, :2].isfinite().all(2), present)


def test_the_loss_has_the_hand_computed_values():
    left, right, patient = torch.tensor([[[0.8, 0.3]], [[0.5, 0.6]], [[0.5, 0.4]]])
    assert bilateral_penalty(left, right, patient).item() == pytest.approx(0.3)
    assert bilateral_penalty(left, right, patient, None).item() == pytest.approx(0.5)
    assert bilateral_penalty(*torch.tensor([[[1.0, 0]], [[0, 1]], [[0, 1]]])).item() == 0
    losses = tiny().losses(torch.zeros(3, 5, 8), torch.eye(8)[:3].expand(3, 3, 8), BOTH)
    assert sum(losses.values()).item() == pytest.approx(24 * math.log(2) + 0.125)


def test_a_missing_eye_and_unknown_labels_add_no_loss():
    labels = torch.zeros(1, 3, 8)
    labels[0, 0] = -1
    losses = tiny().losses(torch.zeros(1, 5, 8), labels, torch.tensor([[True, False]]))
    assert {name for name, loss in losses.items() if loss > 0} == {"loss_patient"}


def test_statistics_pool_both_eyes_and_skip_what_is_missing():
    model = tiny(num_classes=1)
    labels = torch.tensor([[1, 0, 1], [0, 0, 0], [0, -1, 0]])[..., None]
    biomarkers = torch.tensor([[1, 3], [math.nan, 2], [2, 99]])[..., None].expand(3, 2, 17)
    model.fit_statistics(labels, biomarkers, torch.tensor([[1, 1], [1, 1], [1, 0]]).bool())
    assert model.positive_weight.flatten().tolist() == [4, 2]
    scores = model.standardised(torch.tensor([3, math.nan, 1e9])[:, None].expand(3, 17))
    assert scores[:, 0].tolist() == pytest.approx([2**0.5, 0, 5])


def test_calibration_undoes_class_weights_and_overconfidence():
    torch.manual_seed(0)
    truth = 2 * torch.randn(4000, 3) - torch.tensor([0, 2, 4])
    labels = torch.bernoulli(truth.sigmoid())
    calibration, weights = Calibration(1, 3), torch.tensor([[1.0, 4, 20]])
    calibration.start(weights, labels.mean(0, keepdim=True))
    torch.testing.assert_close(calibration(truth + weights.log(), 0), truth.sigmoid())
    distorted = 2 * truth + weights.log()
    assert (calibration(distorted, 0) - truth.sigmoid()).abs().mean() > 0.05
    calibration.fit([(distorted, labels)])
    assert (calibration(distorted, 0) - truth.sigmoid()).abs().mean() < 0.01


def test_the_trees_give_the_scores_of_scikit_learn():
    from sklearn.ensemble import GradientBoostingClassifier

    torch.manual_seed(0)
    biomarkers, present = torch.randn(200, 2, 17), torch.ones(200, 2, dtype=torch.bool)
    ill = (biomarkers[..., 4].amax(1) > 0.8).float()
    model = BiomarkerTrees(trees=30, learning_rate=0.2, num_classes=1, positive_power=0)
    model.fit_statistics(ill[:, None, None].expand(200, 3, 1), biomarkers, present)
    rows = model.standardised(biomarkers)
    forest = GradientBoostingClassifier(
        n_estimators=30,
        learning_rate=0.2,
        subsample=0.5,
        max_features="sqrt",
        init="zero",
        random_state=0,
    ).fit(torch.cat([rows, rows.flip(1)]).flatten(1), ill.repeat(2))
    found = model.logits(None, biomarkers, present)[:, 2, 0]
    assert found.tolist() == pytest.approx(forest.decision_function(rows.flatten(1)), abs=1e-4)
    assert ((found > 0) == ill).float().mean() > 0.95


def test_lora_stores_only_adapters_and_needs_the_same_base(tmp_path):
    options = {"architecture": CONVNEXT["architecture"]}
    for name in ("base", "other"):
        base = TimmConvNeXt(pretrained=False, **options)
        save_weights(base.net.state_dict(), tmp_path / f"{name}.safetensors")
    options |= {"frozen_stages": 2, "lora_rank": 2}
    adapted = TimmConvNeXt(pretrained=str(tmp_path / "other.safetensors"), **options)
    images = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(adapted(images), base(images))
    assert {name.rpartition(".")[2] for name in adapted.state_dict()} == {
        "up",
        "down",
        "base_digest",
    }
    assert {name.split(".")[2] for name, _ in adapted.named_parameters()} == {"2", "3"}
    adapted.train()(images)[-1].square().sum().backward()
    assert all(p.grad.any() for name, p in adapted.named_parameters() if name.endswith("up"))
    with pytest.raises(WeightsError, match="another backbone"):
        TimmConvNeXt(pretrained=str(tmp_path / "base.safetensors"), **options).load_state_dict(
            adapted.state_dict()
        )
    with pytest.raises(OcularZooError, match="not among"):
        TimmConvNeXt("hf-hub:someone/model")


def test_recomputing_blocks_changes_no_gradient():
    gradients = []
    for with_cp in (False, True):
        torch.manual_seed(0)
        options = {"frozen_stages": 1, "lora_rank": 2, "drop_path_rate": 0.3, "with_cp": with_cp}
        backbone = TimmConvNeXt(pretrained=False, architecture=CONVNEXT["architecture"], **options)
        backbone.train()(torch.randn(4, 3, 64, 64))[-1].square().sum().backward()
        gradients.append([parameter.grad for parameter in backbone.parameters()])
    torch.testing.assert_close(*gradients)


def test_a_stock_mmpretrain_backbone_fits(eyes):
    backbone = {"type": "ResNet", "depth": 18, "out_indices": (2, 3)}
    model = BiNeXt(backbone, in_channels=(256, 512), adapter_channels=(8, 8))
    assert model.logits(*eyes, BOTH).shape == (3, 5, 8)
