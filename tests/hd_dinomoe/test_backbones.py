"""The loaders, against transformers' and timm's own networks with the same random weights."""

import re

import pytest
import safetensors.torch
import timm
import torch
import transformers
from tiny_models import ARCHITECTURE, STREAM, WIDTH, build

from ocularzoo.engine.checkpoint import load_weights
from ocularzoo.errors import OcularZooError, WeightsError

IMAGES = torch.randn(2, 3, 48, 80, generator=torch.Generator().manual_seed(0))


def scrambled(network, seed=0):
    """No weight keeps a starting value of 0 or 1, behind which a mix-up could hide."""
    torch.manual_seed(seed)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return network.eval()


def loaded(source, **options):
    backbone = build(STREAM | {"pretrained": str(source)} | options)
    backbone.init_weights()
    return backbone.eval()


def timm_file(path, name="vit_small_patch16_dinov3_qkvb", seed=0, **options):
    network = scrambled(timm.create_model(name, **ARCHITECTURE, **options), seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    safetensors.torch.save_file(network.state_dict(), path)
    return network


def assert_features_of(network, backbone, blocks=4, images=IMAGES):
    expected = network.forward_intermediates(images, blocks, norm=True, intermediates_only=True)
    torch.testing.assert_close(list(backbone(images)), expected, atol=1e-4, rtol=1e-4)


def test_a_transformers_folder_gives_transformers_features(tmp_path):
    config = transformers.DINOv3ViTConfig(
        hidden_size=384, num_hidden_layers=12, num_attention_heads=6, num_register_tokens=4
    )
    theirs = scrambled(transformers.DINOv3ViTModel(config))
    theirs.save_pretrained(tmp_path)
    with torch.no_grad():
        hidden = theirs(IMAGES, output_hidden_states=True)
        ours = loaded(tmp_path, architecture=None)(IMAGES)
    expected = [theirs.norm(hidden.hidden_states[block + 1]) for block in (2, 5, 8)]
    for level, tokens in zip(ours, [*expected, hidden.last_hidden_state], strict=True):
        assert level.shape == (2, 384, 3, 5)
        torch.testing.assert_close(level.flatten(2).mT, tokens[:, 5:], atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ["vit_small_patch16_dinov3_qkvb", "vit_small_patch16_dinov3"])
def test_a_timm_file_gives_timms_features(tmp_path, name):
    theirs = timm_file(tmp_path / "model.safetensors", name)
    assert_features_of(theirs, loaded(tmp_path))


def test_metas_own_file_gives_the_same_features_also_when_blocks_are_left_out(tmp_path):
    theirs = timm_file(tmp_path / "model.safetensors")
    ours = theirs.state_dict()
    metas = {"mask_token": torch.ones(1, WIDTH), "rope_embed.periods": torch.ones(2)}
    metas |= {f"local_cls_norm.{name}": torch.ones(WIDTH) for name in ("weight", "bias")}
    for name, tensor in ours.items():
        if name.endswith("q_bias"):
            biases = [tensor, torch.ones(WIDTH), ours[name.replace("q_bias", "v_bias")]]
            metas[name.replace("q_bias", "qkv.bias")] = torch.cat(biases)
            metas[name.replace("q_bias", "qkv.bias_mask")] = torch.ones(3 * WIDTH)
        elif not name.endswith("v_bias"):
            name = re.sub(r"gamma_(\d)", r"ls\1.gamma", name.replace("reg_token", "storage_tokens"))
            metas[name] = tensor
    torch.save(metas, tmp_path / "dinov3.pth")
    assert_features_of(theirs, loaded(tmp_path / "dinov3.pth"))
    assert_features_of(theirs, loaded(tmp_path / "dinov3.pth", out_indices=[0, 2]), [0, 2])


def test_another_vit_loads_without_its_classifier_and_on_any_grid(tmp_path):
    name = "vit_small_patch14_reg4_dinov2"
    theirs = timm_file(tmp_path / "model.safetensors", name, num_classes=7, dynamic_img_size=True)
    config = {"type": "TimmViT", "model_name": name, "architecture": ARCHITECTURE}
    own_grid, regridded = (
        build(config | {"pretrained": str(tmp_path), "patch_size": side, "lora_rank": 0})
        for side in (14, 16)
    )
    assert_features_of(theirs, own_grid, images=IMAGES[..., :42, :70])
    assert regridded(IMAGES[..., :45, :70])[0].shape == (2, WIDTH, 3, 5)


@pytest.mark.parametrize(("arch", "blocks"), [("base", [2, 5, 8, 11]), ("large", [4, 11, 17, 23])])
def test_the_papers_blocks_and_weights_are_the_defaults(arch, blocks):
    with torch.device("meta"):
        backbone = build({"type": "DINOv3", "arch": arch})
    assert backbone.out_indices == blocks
    assert backbone.source == f"hf://facebook/dinov3-vit{arch[0]}16-pretrain-lvd1689m"


def test_lora_starts_as_its_base_stores_little_and_knows_its_base(tmp_path):
    theirs = timm_file(tmp_path / "a/model.safetensors")
    backbone = loaded(tmp_path / "a", lora_rank=2)
    assert_features_of(theirs, backbone)
    stored = scrambled(backbone).state_dict()
    assert {name.rpartition(".")[2] for name in stored} == {"up", "down", "base_digest"}

    adapted = backbone.train()(IMAGES)
    sum(level.square().sum() for level in adapted).backward()
    assert all(parameter.grad.any() for parameter in backbone.parameters())
    again = loaded(tmp_path / "a", lora_rank=2)
    load_weights(again, stored, "the adapters")
    torch.testing.assert_close(again(IMAGES), adapted, atol=1e-4, rtol=1e-4)

    timm_file(tmp_path / "b/model.safetensors", seed=1)
    with pytest.raises(WeightsError, match="trained on another backbone"):
        load_weights(loaded(tmp_path / "b", lora_rank=2), stored, "the adapters")


@pytest.mark.parametrize("lora_rank", [None, 2])
def test_checkpointing_recomputes_each_block_and_keeps_the_gradients(lora_rank):
    def gradients(with_cp):
        torch.manual_seed(0)
        backbone = scrambled(build(STREAM | {"with_cp": with_cp, "lora_rank": lora_rank})).train()
        entered = []
        for index, block in enumerate(backbone.vit.blocks):
            block.register_forward_pre_hook(lambda *_, index=index: entered.append(index))
        sum(level.square().sum() for level in backbone(IMAGES)).backward()
        return entered, [parameter.grad for parameter in backbone.parameters()]

    entered, recomputed = gradients(with_cp=True)
    assert entered == [0, 1, 2, 3, 3, 2, 1, 0]
    torch.testing.assert_close(recomputed, gradients(with_cp=False)[1])


def test_the_backbones_folder_stands_in_for_the_hub(tmp_path, monkeypatch, home):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(WeightsError, match=r"DIR/vit/model\.safetensors and set OCULARZOO_BACKB"):
        loaded("hf://lab/vit@main")
    theirs = timm_file(tmp_path / "vit/model.safetensors")
    monkeypatch.setenv("OCULARZOO_BACKBONES", str(tmp_path))
    assert_features_of(theirs, loaded("hf://lab/vit@main"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pretrained": "absent.pth"}, "weights are missing: there is no absent.pth"),
        ({"architecture": ARCHITECTURE | {"depth": 2}, "out_indices": [1]}, "unexpected"),
        ({"architecture": ARCHITECTURE | {"depth": 5}}, "missing"),
        ({"pretrained": True, "pretraining": "sat"}, "only with arch='large'"),
        ({"out_indices": [0, 4]}, "rising numbers from 0 to 3"),
    ],
)
def test_wrong_weights_or_settings_say_why(tmp_path, options, message):
    timm_file(tmp_path / "model.safetensors")
    with pytest.raises(OcularZooError, match=message):
        loaded(tmp_path, **options)


@pytest.mark.parametrize("name", ["resnet18", "hf-hub:stranger/vit_small_patch16_224"])
def test_only_timms_own_vits_are_built(name):
    with pytest.raises(OcularZooError, match="is not among"):
        build({"type": "TimmViT", "model_name": name})
