"""From a trained two-stream model to masks, gates and a student."""

import shutil

import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from helpers import ROOT, dice, read_results, save
from PIL import Image
from tiny_models import ARCHITECTURE, WIDTH

import ocularzoo
from ocularzoo.imaging.synthetic_eye import SCLERA_CLASSES, draw_outer_eye
from ocularzoo.predict.segmentation import Segmenter
from ocularzoo.predict.torch_runtime import TorchRuntime
from ocularzoo.workflows.adding import add_run
from ocularzoo.workflows.config_parts import steps_of
from ocularzoo.workflows.training import load_config, train

EXPERTS = ("sam_mlp", "d2s", "dpt", "linear_attn")


def test_the_synthetic_model_finds_drawn_anomalies_and_always_says_what_it_is(cli, tmp_path):
    drawings = [draw_outer_eye(seed, 400) for seed in range(50_000, 50_006)]
    for number, (rgb, _) in enumerate(drawings):
        save(tmp_path / f"eyes/{number}.png", rgb)
    out = tmp_path / "out"
    command = ("predict", "sclera-synthetic", tmp_path / "eyes", "--out", out)
    assert cli(*command)[0] == 0
    rows = read_results(out)
    assert {row["status"] for row in rows} == {"flagged"}
    assert all("generated images" in row["reason"] for row in rows)
    assert "gates" not in rows[0]
    for name in SCLERA_CLASSES:
        found = np.stack([np.asarray(Image.open(out / row[f"mask_{name}"])) > 0 for row in rows])
        assert dice(found, np.stack([masks[name] for _, masks in drawings])) > 0.7

    assert cli(*command, "--gates")[0] == 0
    row = read_results(out)[0]
    assert row["mask_vessel"] == rows[0]["mask_vessel"]
    assert np.asarray(Image.open(out / row["gates"])).std() > 10
    for name in SCLERA_CLASSES:
        for gates in (["stream_1", "stream_2"], [f"expert_{expert}" for expert in EXPERTS]):
            assert sum(float(row[f"{gate}_{name}"]) for gate in gates) == pytest.approx(1, 1e-4)


def test_a_model_without_gates_says_so(cli, retina, tmp_path):
    photo = save(tmp_path / "eye.png", retina)
    status, output = cli("predict", "wnet-drive", photo, "--out", tmp_path / "out", "--gates")
    assert (status, "has no gates" in output) == (2, True)


def test_lora_in_sliding_windows_predicts_alike_on_both_runtimes(
    cli, public_sets, tmp_path, empty_zoo, monkeypatch, retina
):
    config = load_config(
        "configs/lesions/hd-dinomoe_vit-s-lora_idrid-1280.py",
        work_dir=tmp_path / "run",
        data_root=public_sets,
        overrides={"train_cfg.max_iters": 2, "model.decode_head.in_channels": [WIDTH] * 4},
    )
    config.model.test_cfg.update(crop_size=(32, 48), stride=(24, 40))
    for step in steps_of(list(config.values()), "PreparePhoto"):
        step["size"] = 96
    steps_of(config.train_dataloader, "RandomWarp")[0]["patch_px"] = 32
    monkeypatch.setenv("OCULARZOO_BACKBONES", str(tmp_path / "backbones"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for stream in steps_of(config.model, "TimmViT"):
        name = stream["model_name"]
        stream.update(architecture=ARCHITECTURE, out_indices=None, pretrained=f"hf://lab/{name}")
        (tmp_path / "backbones" / name).mkdir(parents=True)
        weights = timm.create_model(name, **ARCHITECTURE).state_dict()
        safetensors.torch.save_file(weights, tmp_path / f"backbones/{name}/model.safetensors")
    train(config)

    entry = add_run(tmp_path / "run", "adapted")
    assert len(entry.backbones) == 2
    assert cli("pull", "adapted")[1].count(str(tmp_path / "backbones")) == 2
    expected = Segmenter(entry, TorchRuntime(entry, "cpu")).predict(retina, tta=True)
    found = ocularzoo.load("adapted", device="cpu").predict(retina, tta=True)
    for name, probability in expected.probabilities.items():
        np.testing.assert_allclose(found.probabilities[name], probability, atol=2e-3)
    assert found.gates["stream_1"] == pytest.approx(expected.gates["stream_1"], abs=1e-3)

    shutil.rmtree(tmp_path / "backbones")
    status, output = cli("pull", "adapted")
    assert (status, "OCULARZOO_BACKBONES" in output) == (2, True)


def test_a_student_learns_the_blend_of_labels_and_teacher(tmp_path, empty_zoo):
    config = load_config(str(ROOT / "configs/wnet/quickstart.py"), work_dir=tmp_path)
    config.merge_from_dict({"train_cfg.max_iters": 1, "train_dataloader.dataset.count": 1})
    config.train_dataloader.dataset.pipeline = [
        {"type": "LoadPhoto"},
        {"type": "LoadMultiLabel"},
        {"type": "MixTeacher", "teacher": "wnet-drive", "weight": 0.75},
        {"type": "PackMultiLabelInputs"},
    ]
    sample = train(config).train_dataloader.dataset[0]["data_samples"]
    taught = ocularzoo.load("wnet-drive").predict(sample.img_path).probabilities["vessel"]
    labels = np.asarray(Image.open(sample.img_path.replace("images/0.jpg", "masks/vessel/0.png")))
    expected = torch.tensor(0.75 * taught + 0.25 * (labels > 0), dtype=torch.float32)
    torch.testing.assert_close(sample.gt_sem_seg.data[0], expected, atol=2e-3, rtol=0)
    assert "DRIVE" in add_run(tmp_path, "student").training_data[1].name
