"""Nothing in a checkpoint runs, and weights load whole or not at all."""

import os

import pytest
import torch
from helpers import QUICKSTART
from mmengine.logging import HistoryBuffer

from ocularzoo.engine.checkpoint import read_checkpoint
from ocularzoo.engine.work_dir import latest_checkpoint


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.fixture
def content(quickstart_run):
    return torch.load(latest_checkpoint(quickstart_run), weights_only=True)


def test_a_pickled_object_is_refused_on_every_path(cli, content, quickstart_run, tmp_path, home):
    path, witness = tmp_path / "bad.pth", tmp_path / "ran"
    torch.save(content | {"extra": MakesFolder(witness)}, path)
    train = ["train", QUICKSTART, "--work-dir", tmp_path / "run"]
    start = [
        "model.backbone.init_cfg.type=Pretrained",
        f"model.backbone.init_cfg.checkpoint={path}",
    ]
    for command in (
        ["test", QUICKSTART, path, "--work-dir", tmp_path / "run"],
        [*train, "--resume", path],
        [*train, "--cfg-options", f"load_from={path}"],
        [*train, "--cfg-options", *start],
        ["add", quickstart_run, "--name", "bad", "--checkpoint", path],
    ):
        status, output = cli(*command)
        assert status == 2
        assert "pickled objects" in output
        assert not witness.exists()


def test_config_text_in_a_checkpoint_does_not_run(cli, content, tmp_path):
    content["meta"]["config"] = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    torch.save(content, tmp_path / "iter_200.pth")
    assert cli("train", QUICKSTART, "--work-dir", tmp_path, "--resume")[0] == 0
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_from_stock_mmengine_opens(content, tmp_path):
    content["message_hub"]["log_scalars"] = {"train/loss": HistoryBuffer([0.5], [1])}
    torch.save(content, tmp_path / "stock.pth")
    read = read_checkpoint(tmp_path / "stock.pth")
    torch.testing.assert_close(read["state_dict"], content["state_dict"])


def test_weights_that_do_not_fit_are_an_error(cli, content, tmp_path):
    renamed = {f"net.{name}": tensor for name, tensor in content["state_dict"].items()}
    torch.save(renamed, tmp_path / "layout.pth")
    (tmp_path / "cut.pth").write_bytes((tmp_path / "layout.pth").read_bytes()[:5000])
    causes = {
        "layout.pth": "unexpected (first: net.",
        "cut.pth": "truncated",
        "no.pth": "not exist",
    }
    for name, cause in causes.items():
        status, output = cli("test", QUICKSTART, tmp_path / name, "--work-dir", tmp_path)
        assert status == 2
        assert cause in output


def test_a_pretrained_backbone_never_stays_random(cli, quickstart_run, tmp_path):
    start = {"type": "Pretrained", "checkpoint": latest_checkpoint(quickstart_run)}
    options = [f"model.backbone.init_cfg.{key}={value}" for key, value in start.items()]
    train = ["train", QUICKSTART, "--work-dir", tmp_path, "--cfg-options", "train_cfg.max_iters=1"]
    status, output = cli(*train, *options)
    assert status == 2
    assert "fills 0 of its 68482 parameters" in output
    assert cli(*train, *options, "model.backbone.init_cfg.prefix=backbone.")[0] == 0


def test_a_zoo_model_scores_the_same_under_any_config(cli, public_sets, tmp_path):
    scores = []
    for config in ("wnet-drive", "wnet-paper-drive"):
        data = ["--data-root", public_sets, "--cfg-options", "test_dataloader.dataset.indices=1"]
        assert cli("test", config, "wnet-drive", "--work-dir", tmp_path / config, *data)[0] == 0
        scores.append((tmp_path / config / "metrics.json").read_text())
    assert scores[0] == scores[1]


def test_training_starts_from_a_zoo_name(cli, tmp_path):
    frozen = [
        "load_from=wnet-drive",
        "train_cfg.max_iters=1",
        "optim_wrapper.optimizer.lr=0",
        "param_scheduler=None",
    ]
    assert cli("train", QUICKSTART, "--work-dir", tmp_path, "--cfg-options", *frozen)[0] == 0
    shipped = read_checkpoint(cli("pull", "wnet-drive")[1].split(": ")[1].strip())["state_dict"]
    name = "backbone.second.classify.weight"
    assert torch.equal(read_checkpoint(tmp_path / "iter_1.pth")["state_dict"][name], shipped[name])
