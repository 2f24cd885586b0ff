"""Loading experts and hosts."""

import shutil

import pytest
import safetensors.torch
import timm
import torch
from tiny_vlms import picture, tiny_model
from torch import nn
from torch.nn import functional as F

from ocularzoo.errors import OcularZooError, WeightsError
from ocularzoo.eyexin import RetClipExpert, TimmExpert, ZooExpert
from ocularzoo.zoo.folders import fetch_folder

WIDTH = 128


class ClipTower(nn.Module):
    """With the names of RET-CLIP's file, on torch's own attention."""

    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(3, WIDTH, 16, 16, bias=False)
        self.class_embedding = nn.Parameter(torch.randn(WIDTH))
        self.positional_embedding = nn.Parameter(torch.randn(197, WIDTH))
        self.proj = nn.Parameter(torch.randn(WIDTH, 8))
        self.ln_pre, self.ln_post = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        mlp = {"c_fc": nn.Linear(WIDTH, 4 * WIDTH), "c_proj": nn.Linear(4 * WIDTH, WIDTH)}
        block = {"attn": nn.MultiheadAttention(WIDTH, 2), "mlp": nn.ModuleDict(mlp)}
        block |= {"ln_1": nn.LayerNorm(WIDTH), "ln_2": nn.LayerNorm(WIDTH)}
        self.transformer = nn.ModuleDict({"resblocks": nn.ModuleList([nn.ModuleDict(block)])})
        for parameter in self.parameters():
            parameter.data += 0.05 * torch.randn_like(parameter)

    def forward(self, image):
        tokens = torch.cat([self.class_embedding[None], self.conv1(image).flatten(1).T])
        tokens, (block,) = (
            self.ln_pre(tokens + self.positional_embedding),
            self.transformer.resblocks,
        )
        tokens = tokens + block.attn(*[block.ln_1(tokens)] * 3)[0]
        inner = block.mlp.c_fc(block.ln_2(tokens))
        return self.ln_post(tokens + block.mlp.c_proj(inner * F.sigmoid(1.702 * inner)))[1:]


def test_ret_clip_loads_from_its_own_layout(tmp_path):
    torch.manual_seed(0)
    tower, file, image = ClipTower(), tmp_path / "ret-clip.pt", torch.randn(3, 224, 224)
    stored = {f"module.visual.{name}": tensor for name, tensor in tower.state_dict().items()}
    torch.save({"state_dict": stored | {"module.bert.x": torch.ones(1)}}, file)
    expert = RetClipExpert(str(file), width=WIDTH, depth=1)
    found = expert.tokens(image[None])[0].flatten(1).T
    torch.testing.assert_close(found, tower(image), atol=1e-4, rtol=1e-4)
    canvas = torch.from_numpy(expert.prepare(picture(100, 150)))
    assert expert(canvas[None]).shape == (1, WIDTH, 28, 28)

    del stored["module.visual.ln_post.bias"]
    torch.save(stored, file)
    with pytest.raises(WeightsError, match="1 missing"):
        RetClipExpert(str(file), width=WIDTH, depth=1)
    with pytest.raises(WeightsError, match=r"model\.expert\.pretrained=FILE"):
        RetClipExpert(str(tmp_path / "absent.pt"), width=WIDTH, depth=1)


@pytest.mark.parametrize(
    ("name", "side"),
    [("test_vit", 4), ("test_vit2", 4), ("test_resnet", 2), ("test_mambaout", 2), ("lcnet_035", 2)],
)
def test_any_timm_model_gives_a_grid_that_ignores_the_batch(name, side):
    expert = TimmExpert(name, False, size=64).train()
    canvases = torch.stack([torch.from_numpy(picture(64, 64, seed)) for seed in range(2)])
    assert expert(canvases).shape == (2, expert.width, side, side)
    torch.testing.assert_close(expert(canvases)[:1], expert(canvases[:1]), atol=1e-4, rtol=1e-4)


def test_a_frozen_expert_comes_from_its_file_and_is_not_stored(tmp_path):
    weights, file = timm.create_model("test_vit").state_dict(), tmp_path / "vit.safetensors"
    safetensors.torch.save_file(weights, file)
    expert = {"type": "TimmExpert", "model_name": "test_vit", "pretrained": str(file), "size": 32}
    model = tiny_model(expert=expert | {"frozen": True})
    assert torch.equal(model.expert.net.cls_token, weights["cls_token"])
    assert not any(name.startswith("expert") for name in model.trained_state())
    with pytest.raises(WeightsError, match="do not fit this model"):
        tiny_model(expert=expert | {"model_name": "test_resnet"})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TimmExpert("hf-hub:someone/model"), "not among timm"),
        (lambda: TimmExpert("test_vit", False, frozen=True), "needs `pretrained`"),
        (lambda: ZooExpert("vessels"), "no BiNeXt"),
        (lambda: tiny_model(fusion="gate"), "fusion is 'gate'"),
        (lambda: tiny_model(injection_layers=[0, 1]), "from 1 to at most 2"),
        (lambda: tiny_model(lora_rnak=2), "lora_rnak"),
        (lambda: tiny_model({"type": "Qwen25VLHost", "source": "Qwen/Qwen"}), "hf://OWNER/REPO"),
    ],
)
def test_a_wrong_setting_is_named(make, message):
    with pytest.raises(OcularZooError, match=message):
        make()


def test_a_damaged_or_wrong_host_is_refused(smolvlm, tmp_path):
    with pytest.raises(WeightsError, match="it is a idefics3"):
        tiny_model(smolvlm | {"type": "Qwen25VLHost"})
    folder = shutil.copytree(smolvlm["source"], tmp_path / "host")
    file, host = folder / "model.safetensors", smolvlm | {"source": str(folder)}
    weights = safetensors.torch.load(file.read_bytes())
    safetensors.torch.save_file({k: v for k, v in weights.items() if "layers.1.mlp" not in k}, file)
    with pytest.raises(WeightsError, match="lacks tensors"):
        tiny_model(host)
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(WeightsError, match="Cannot load the model"):
        tiny_model(host)
    file.unlink()
    torch.save(weights, folder / "pytorch_model.bin")
    with pytest.raises(WeightsError, match="safetensors"):
        tiny_model(host)


def test_offline_a_host_comes_from_the_folder_that_the_message_names(
    smolvlm, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(WeightsError, match="DIR/toy/ and set OCULARZOO_BACKBONES=DIR"):
        fetch_folder("hf://nobody/toy")
    shutil.copytree(smolvlm["source"], tmp_path / "toy")
    monkeypatch.setenv("OCULARZOO_BACKBONES", str(tmp_path))
    assert tiny_model(smolvlm | {"source": "hf://nobody/toy"}).host.width == 32
