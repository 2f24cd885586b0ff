"""Staged runs through the real runner and real ranks."""

import json
import shutil

import pytest
import torch
from helpers import ROOT, free_port, run
from mmengine import Config

from ocularzoo.engine.stages import stream_stages
from ocularzoo.engine.work_dir import best_checkpoint
from ocularzoo.workflows.training import load_config

CONFIGS = ROOT / "configs/hd_dinomoe"
TINY = """
_base_ = [{base!r}]
stream = dict(architecture=dict(embed_dim=16, num_heads=2))
model = dict(
    backbone=dict(first=stream, second=stream), decode_head=dict(in_channels=[16] * 4, channels=8)
)
steps = [dict(s, size=32) if s["type"] == "PreparePhoto" else s for s in _base_.steps]
tiny = dict(size_px=64, pipeline=steps)
train_dataloader = dict(batch_size=1, dataset=dict(tiny, count=4))
val_dataloader = test_dataloader = dict(dataset=dict(tiny, count=2))
train_cfg = dict(max_epochs=2)
default_hooks = dict(checkpoint=dict(max_keep_ckpts=2))
"""
FOLDERS = ("stage1", "stage2", "")


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "tiny.py"
    path.write_text(TINY.format(base=str(CONFIGS / "quickstart.py")))
    return path


@pytest.fixture(scope="module")
def whole(config, tmp_path_factory, _environment):
    from ocularzoo.cli import main

    work_dir = tmp_path_factory.mktemp("whole")
    assert main(["train", str(config), "--work-dir", str(work_dir)]) == 0
    return work_dir


def weights(path, prefix=""):
    stored = torch.load(path, weights_only=True)["state_dict"]
    return {name.removeprefix(prefix): t for name, t in stored.items() if name.startswith(prefix)}


def assert_same(first, second):
    assert first
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def test_one_call_hands_the_best_backbones_to_a_frozen_third_stage(whole):
    for stage, stream in (("stage1", "first"), ("stage2", "second")):
        best = best_checkpoint(whole / stage)
        assert {name.split(".")[0] for name in weights(best)} == {"backbone", "decode_head"}
        assert_same(
            weights(best, "backbone."), weights(whole / "epoch_2.pth", f"backbone.{stream}.")
        )
    assert not (whole / "feature_cache").exists()
    (saved,) = whole.glob("*.py")
    assert len(stream_stages(load_config(str(saved)))) == 2, "the saved config repeats the run"


def test_the_two_streams_differ_although_their_configs_are_alike(whole):
    first, second = (weights(whole / "epoch_2.pth", f"backbone.{s}.") for s in ("first", "second"))
    assert not first["vit.blocks.0.mlp.fc1.weight"].equal(second["vit.blocks.0.mlp.fc1.weight"])


@pytest.mark.parametrize("stage", range(3))
def test_a_run_resumes_inside_any_stage_to_the_same_weights(cli, config, whole, tmp_path, stage):
    for index, folder in enumerate(FOLDERS[: stage + 1]):
        if index < stage:
            shutil.copytree(whole / folder, tmp_path / folder)
        else:
            (tmp_path / folder).mkdir(exist_ok=True)
            shutil.copy(whole / folder / "epoch_1.pth", tmp_path / folder)
    status, output = cli("train", config, "--work-dir", tmp_path, "--resume")
    assert status == 0
    assert output.count("resumed epoch: 1, iter: 4") == 1
    assert output.count("Checkpoints will be saved") == 3 - stage
    for folder in FOLDERS[stage:]:
        assert_same(*(weights(run / folder / "epoch_2.pth") for run in (whole, tmp_path)))


def test_a_named_checkpoint_resumes_its_own_stage(cli, config, whole, tmp_path):
    work_dir = shutil.copytree(whole, tmp_path / "run")
    start = work_dir / "stage2/epoch_1.pth"
    status, output = cli("train", config, "--work-dir", work_dir, "--resume", start)
    assert status == 0
    assert output.count("Checkpoints will be saved") == 2
    assert_same(*(weights(run / "stage2/epoch_2.pth") for run in (whole, work_dir)))


def test_a_fresh_start_sets_every_later_stage_aside_at_once(cli, config, whole, tmp_path):
    work_dir = shutil.copytree(whole, tmp_path / "run")
    for mistake in ("model.neck.num_classes=2", "model.backbone.second.pretrained=absent.pth"):
        assert cli("train", config, "--work-dir", work_dir, "--cfg-options", mistake)[0] == 2
        assert not list(work_dir.glob("**/earlier_run_*")), "what is known at once moves nothing"
    failing = "stream_stages.model.decode_head.in_channels=[1,1,1,1]"
    assert cli("train", config, "--work-dir", work_dir, "--cfg-options", failing)[0] == 2
    for folder in FOLDERS:
        assert not list((work_dir / folder).glob("*.pth"))
        assert len(list((work_dir / folder).glob("earlier_run_*/*.pth"))) == 3


def test_supplied_weights_skip_their_stage_and_the_cache_changes_nothing(
    cli, config, whole, tmp_path
):
    options = [
        f"model.backbone.{stream}.checkpoint_path={best_checkpoint(whole / stage)}"
        for stage, stream in (("stage1", "first"), ("stage2", "second"))
    ]
    options.append("model.backbone.cache_gb=0")
    assert cli("train", config, "--work-dir", tmp_path, "--cfg-options", *options)[0] == 0
    assert not list(tmp_path.glob("stage*"))
    torch.testing.assert_close(*(weights(run / "epoch_2.pth") for run in (whole, tmp_path)))


def test_stock_backbones_train_in_stages_too(cli, config, tmp_path):
    stock = Config.fromfile(config)
    stream = {"type": "ResNet", "depth": 18, "base_channels": 4, "stem_channels": 4}
    stock.model.backbone.first = stock.model.backbone.second = stream | {"strides": (1, 1, 1, 1)}
    stock.model.decode_head.in_channels = [4, 8, 16, 32]
    stock.dump(tmp_path / "stock.py")
    assert cli("train", tmp_path / "stock.py", "--work-dir", tmp_path)[0] == 0
    handed = weights(best_checkpoint(tmp_path / "stage2"), "backbone.")
    assert_same(handed, weights(tmp_path / "epoch_2.pth", "backbone.second."))


def test_stream_settings_replace_on_request_and_keep_pcp_out():
    overrides = {
        "model.decode_head.loss_decode.type": "CAASWLoss",
        "default_hooks.checkpoint.out_dir": "store",
    }
    config = load_config("hd-dinomoe-paper", work_dir="run", overrides=overrides)
    config.stream_stages.optim_wrapper = {"optimizer": {"_delete_": True, "type": "AdamW"}}
    for stage in stream_stages(config):
        assert stage.config.model.decode_head.loss_decode.lam == 1
        assert stage.config.optim_wrapper.optimizer == {"type": "AdamW"}
        assert stage.config.default_hooks.checkpoint.out_dir == "store/run"


@pytest.mark.slow
def test_two_ranks_run_all_stages_and_share_one_history(config, tmp_path):
    command = [ROOT / "tools/dist_train.sh", config, 2, "--work-dir", tmp_path]
    run(*command, env={"PORT": free_port(), "CUDA_VISIBLE_DEVICES": ""})
    for folder in FOLDERS:
        record = json.loads((tmp_path / folder / "run.json").read_text())
        assert (record["world_size"], record["finished"]) == (2, True)
    (history,) = torch.load(tmp_path / "stage2/epoch_1.pth")["loss_histories"].values()
    assert history["values"].shape == (4, 3), "rank 0 saw two of the four images"


@pytest.mark.cuda
def test_a_gpu_runs_all_stages_in_mixed_precision_and_resumes(cli, config, tmp_path):
    assert cli("train", config, "--work-dir", tmp_path, "--amp")[0] == 0
    start = tmp_path / "stage2/epoch_1.pth"
    assert cli("train", config, "--work-dir", tmp_path, "--amp", "--resume", start)[0] == 0
    for folder in FOLDERS:
        record = json.loads((tmp_path / folder / "run.json").read_text())
        assert (record["device"], record["finished"]) == ("cuda", True)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("ablation/*.py")), ids=lambda path: path.stem)
def test_an_ablation_has_the_parts_that_its_name_says(path):
    a, b, c, d = (letter in path.stem.replace("base", "") for letter in "abcd")
    config = load_config(str(path))
    stages = [stage.config.model for stage in stream_stages(config)]
    assert [stage.backbone.pretraining for stage in stages] == ["sat", "lvd"] * a
    assert bool(config.model.get("neck")) == a
    final = config.model.decode_head
    assert (final.type == "CSMEDHead" and "experts" not in final) == b
    assert (final.loss_decode.lam == 2) == c
    for model in stages or [config.model]:
        assert model.decode_head.type == ("CSMEDHead" if b else "SegDINOHead")
        assert (model.decode_head.loss_decode.type == "CAASWLoss") == d
    assert all(stage.decode_head.loss_decode.get("lam", 1) == 1 for stage in stages)
    assert not stages or final.loss_decode.type == "PCPLoss"
