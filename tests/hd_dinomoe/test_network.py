"""The necks and heads, against the paper's counts and the literal transcription."""

import copy

import literal
import pytest
import torch
from tiny_models import HEAD, STREAM, WIDTH, build, samples_of, segmentor

from ocularzoo.errors import OcularZooError
from ocularzoo.models.necks.dsgf import Fusion

STOCK_HEAD = {"type": "FCNHead", "in_channels": WIDTH, "channels": 8, "num_classes": 3}
STOCK_HEAD |= {"loss_decode": {"type": "PCPLoss"}}


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


def batch(dtype=torch.float32):
    """Not square, so that rows and columns cannot be confused."""
    random = torch.Generator().manual_seed(1)
    masks = (torch.rand(2, 4, 48, 80, generator=random) < 0.3).to(dtype)
    return torch.randn(2, 3, 48, 80, generator=random, dtype=dtype), masks[:, :3], masks[:, 3:]


def test_the_papers_parameter_counts():
    with torch.device("meta"):
        head = build({"type": "CSMEDHead", "in_channels": [1024] * 4, "num_classes": 3})
        neck = build({"type": "CADSGFNeck"})
    (mixture,) = head.mixtures
    assert count(neck) == 36_294
    assert (count(head.projections), count(mixture.gate)) == (4_198_400, 1_049_861)
    experts = [2_230_275, 13_443_331, 9_441_283, 1_840_131]
    assert [count(expert) for expert in mixture.experts.values()] == experts
    assert count(head) == 4_198_400 + 1_049_861 + sum(experts)


@pytest.mark.parametrize("neck", ["CADSGFNeck", "DSGFNeck", None])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"configuration": "II"},
        {"configuration": "III"},
        {"experts": ["dpt"]},
        {"experts": ["d2s"]},
        {"type": "SegDINOHead", "projected_channels": (4, 6, 8, 10)},
    ],
    ids=str,
)
def test_the_shortcuts_give_the_literal_outputs_and_gradients(neck, changes):
    model = segmentor(neck, HEAD | {"dropout_ratio": 0} | changes).double().train()
    with torch.no_grad():  # biases that start at zero would hide a wrong border
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    plain = copy.deepcopy(model)
    images, target, glare = batch(torch.float64)

    expected, expected_gates = literal.logits_and_gates(plain, images)
    expected_loss = literal.pcp(expected, target, glare).mean()
    expected_loss.backward()
    (loss,) = model.loss(images, samples_of(target, glare)).values()
    loss.backward()

    close = {"rtol": 1e-8, "atol": 1e-10}
    torch.testing.assert_close(model.encode_decode(images), expected, **close)
    gates = model.decode_head.route(model.extract_feat(images)).expert_weights
    torch.testing.assert_close(gates, expected_gates, **close)
    torch.testing.assert_close(loss, expected_loss, **close)
    ours, theirs = ({n: p.grad for n, p in m.named_parameters()} for m in (model, plain))
    assert None not in ours.values(), "several ranks need a gradient for every parameter"
    torch.testing.assert_close(ours, theirs, **close)


def test_gates_sum_to_one_and_a_full_weight_gives_one_stream_alone():
    model = segmentor().eval()
    images, *_ = batch()
    outputs = model.outputs(images)
    for kind, expected in (("stream", 2), ("expert", 4)):
        weights = [value for name, value in outputs.items() if name.startswith(kind)]
        assert len(weights) == expected
        torch.testing.assert_close(sum(weights), torch.ones(2, 3))
    streams = model.backbone(images)
    only_first = Fusion(streams.first, streams.second, torch.tensor([1.0, 0]).expand(2, 3, 2))
    torch.testing.assert_close(model.decode_head(only_first), model.decode_head(streams.first))


@pytest.mark.parametrize("head", [HEAD, STOCK_HEAD | {"norm_cfg": {"type": "BN"}}])
def test_classes_on_different_streams_predict_as_they_trained(head):
    model = segmentor(head=head | {"dropout_ratio": 0}).train()
    images, *_ = batch()
    with torch.no_grad():
        streams = model.backbone(images)
        shifted = [3 * level + 2 for level in streams.second]
        weights = torch.tensor([[1.0, 0], [0, 1], [0.5, 0.5]]).expand(2, 3, 2)
        fusion = Fusion(streams.first, shifted, weights)
        model.extract_feat = lambda _: fusion
        for _ in range(100):
            trained = model.encode_decode(images)
        predicted = model.eval().encode_decode(images)
    assert (predicted - trained).abs().mean() < 0.05 * trained.std()


def test_frozen_streams_do_not_move_or_vary():
    stream = {"type": "ResNet", "depth": 18, "base_channels": 4, "stem_channels": 4}
    backbone = {"type": "DualStream", "first": stream, "second": stream, "frozen": True}
    model = segmentor(head=HEAD | {"in_channels": [4, 8, 16, 32]}, backbone=backbone).train()
    before = copy.deepcopy(model.state_dict())
    images, target, glare = batch()
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1)
    sum(model.loss(images, samples_of(target, glare)).values()).backward()
    optimiser.step()
    moved = {n.split(".")[0] for n, t in model.state_dict().items() if not t.equal(before[n])}
    assert moved == {"neck", "decode_head"}
    assert model.backbone(images[:1]).first[0].allclose(model.backbone(images).first[0][:1])


@pytest.mark.parametrize("decoder", ["segformer", "aspp", "upernet"])
def test_the_other_decoders_train_on_one_image(decoder):
    model = segmentor(head=HEAD | {"experts": [decoder]}).train()
    images, target, glare = (tensor[:1] for tensor in batch())
    sum(model.loss(images, samples_of(target, glare)).values()).backward()
    assert all(p.grad.isfinite().all() for p in model.decode_head.parameters())
    assert model.encode_decode(images).shape == target.shape


def test_a_stock_head_decodes_each_class_from_its_own_fusion():
    model = segmentor(head=STOCK_HEAD).eval()
    with torch.no_grad():
        for gate, lead in zip(model.neck.gates, (50, -50, 50), strict=True):
            gate[-1].bias[0] = lead
    images, *_ = batch()
    streams = model.backbone(images)
    first, second = model.decode_head(streams.first), model.decode_head(streams.second)
    expected = torch.stack([first[:, 0], second[:, 1], first[:, 2]], dim=1)
    expected = torch.nn.functional.interpolate(expected, (48, 80), mode="bilinear")
    torch.testing.assert_close(model.encode_decode(images), expected)


@pytest.mark.parametrize(
    ("neck", "head"),
    [
        ("DSGFNeck", STOCK_HEAD),
        ("DSGFNeck", STOCK_HEAD | {"loss_decode": {"type": "MultiLabelBCELoss"}}),
        ("CADSGFNeck", HEAD),
        ("CADSGFNeck", HEAD | {"loss_decode": {"type": "CAASWLoss"}}),
        (None, HEAD | {"loss_decode": {"type": "CrossEntropyLoss"}}),
    ],
)
def test_the_parts_learn_label_images_in_mmsegs_own_segmentor(neck, head):
    model = segmentor(neck, head, type="EncoderDecoder", test_cfg={"mode": "whole"}).train()
    images, _, glare = batch()
    labels = torch.full((2, 1, 48, 80), 2)
    labels[:, :, :8] = 255
    optimiser = torch.optim.Adam(model.parameters(), 0.03)
    for _ in range(12):
        optimiser.zero_grad()
        model.parse_losses(model.loss(images, samples_of(labels, glare)))[0].backward()
        optimiser.step()
    assert (model._forward(images).argmax(dim=1) == 2).float().mean() > 0.95


def test_a_heads_ignore_index_is_ignored():
    model = segmentor(None, HEAD | {"ignore_index": 0}, type="EncoderDecoder")
    images, _, glare = batch()
    labels = torch.zeros(2, 1, 48, 80, dtype=torch.long)
    assert model.loss(images, samples_of(labels, glare)) == {"decode.loss_pcp": 0}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"head": HEAD | {"experts": ["dtp"]}}, "distinct ones of sam_mlp"),
        ({"head": HEAD | {"in_channels": [8] * 4}}, r"the maps have \[16"),
        ({"head": HEAD | {"num_classes": 4}}, "neck has 3 classes and the head 4"),
        ({"backbone": STREAM}, "needs a DualStream"),
        ({"head": STOCK_HEAD, "type": "EncoderDecoder"}, "any head in MultiLabelSegmentor"),
    ],
)
def test_parts_that_do_not_fit_say_why(options, message):
    with pytest.raises(OcularZooError, match=message):
        segmentor(**options)._forward(batch()[0])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_mixed_precision_gives_nearly_the_same_loss(device):
    model = segmentor(head=HEAD | {"dropout_ratio": 0, "loss_decode": {"type": "CAASWLoss"}})
    model = model.to(device).train()
    images, target, glare = (tensor.to(device) for tensor in batch())
    (exact,) = copy.deepcopy(model).loss(images, samples_of(target, glare)).values()
    with torch.autocast(device):
        (mixed,) = model.loss(images, samples_of(target, glare)).values()
    mixed.backward()
    assert mixed.dtype == torch.float32
    assert mixed.item() == pytest.approx(exact.item(), rel=0.02)
