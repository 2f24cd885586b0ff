"""What a release has stored opens, whole, in every later one."""

import shutil

import pytest
import torch
from helpers import ROOT, read_results

from ocularzoo.engine.checkpoint import FORMAT_KEY, read_checkpoint, save_weights
from ocularzoo.errors import WeightsError
from ocularzoo.imaging.masks import read_binary_mask

RELEASES = sorted((ROOT / "tests/stored").glob("format-*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path, monkeypatch):
    folder = shutil.copytree(request.param, tmp_path / "stored")
    monkeypatch.setenv("OCULARZOO_HOME", str(folder))
    monkeypatch.chdir(folder)
    return request.param


def test_an_entry_predicts_as_it_did_into_its_old_results(cli, stored, tmp_path):
    (old,) = read_results(stored / "out")
    shutil.copy("eye.png", "new.png")
    assert cli("predict", "stored", "eye.png", "new.png", "--out", "out")[0] == 0
    out = tmp_path / "stored/out"
    rows = {row["file"]: row for row in read_results(out)}
    assert list(rows) == ["eye.png", "new.png"]
    assert all(old.keys() <= row.keys() for row in rows.values())
    assert int(rows["new.png"]["format_version"]) >= int(old["format_version"])
    masks = [read_binary_mask(out / row["mask_vessel"]) for row in (old, rows["new.png"])]
    assert 0 < masks[0].mean() < 1
    assert (masks[0] == masks[1]).mean() > 0.999


def test_a_checkpoint_resumes(cli, stored, tmp_path):
    longer = ("--cfg-options", "train_cfg.max_iters=31")
    assert cli("train", stored / "recipe.py", "--work-dir", "run", "--resume", *longer)[0] == 0
    resumed = read_checkpoint("run/iter_31.pth")
    assert list(resumed["message_hub"]["runtime_info"]["scores_by_step"]) == ["30", "31"]


def test_a_newer_checkpoint_is_refused(stored, tmp_path, monkeypatch):
    content = read_checkpoint("run/iter_30.pth")
    torch.save(content | {FORMAT_KEY: 99}, "new.pth")
    with monkeypatch.context() as later:
        later.setattr("ocularzoo.engine.checkpoint.FORMAT", 99)
        save_weights(content["state_dict"], tmp_path / "stored/new.safetensors")
    for name in ("new.pth", "new.safetensors"):
        with pytest.raises(WeightsError, match="needs a newer OcularZoo"):
            read_checkpoint(name)
