"""`finetune` and `validate`, through the real runner."""

import errno
import json
import re
import shlex

import numpy as np
import pytest
from helpers import ROOT, read_results, save
from mmengine import Config

import ocularzoo
from ocularzoo.imaging.synthetic import draw_fundus
from ocularzoo.predict.torch_runtime import TorchRuntime
from ocularzoo.storage import exclusive_folder
from ocularzoo.zoo.index import find_entry

BRIEFLY = ("--minutes", "0.1")


def write_eyes(folder, patients, shift=0):
    rows = ["file,patient,camera"]
    for patient in patients:
        for side in ("left", "right"):
            rgb, masks = draw_fundus(2 * patient + (side == "left"), 320)
            save(folder / f"images/{patient}_{side}.png", rgb)
            save(folder / f"masks/{patient}_{side}.png", np.roll(masks["vessel"], shift, axis=0))
            rows.append(f"{patient}_{side}.png,{patient},<b>{patient % 2}")
    (folder / "cameras.csv").write_text("\n".join(rows))
    return "--images", folder / "images", "--masks", folder / "masks"


@pytest.mark.slow
def test_the_walk_through(cli, tmp_path, monkeypatch, empty_zoo):
    monkeypatch.chdir(tmp_path)
    write_eyes(tmp_path / "mine/train", range(4))
    write_eyes(tmp_path / "mine/test", range(4, 7))
    script, *_ = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/own-data.md").read_text("utf-8"))
    for line in script.replace("\\\n", "").replace("--minutes 5", " ".join(BRIEFLY)).splitlines():
        status, printed = cli(*shlex.split(line)[1:])
        assert status == 0, printed

    config = Config.fromfile("work_dirs/my-vessels/finetune.py")
    train, val = (
        {name[0] for name in config[f"{s}_dataloader"].dataset.only} for s in ("train", "val")
    )
    assert (len(train), len(val), train & val) == (3, 1, set())
    entry = find_entry("my-vessels")
    after, before = (score.values["mDice"] for score in entry.metrics)
    assert after > before
    assert "DRIVE" in (entry.folder / "README.md").read_text("utf-8")
    assert "my-vessels" in read_results(tmp_path / "results")[0]["model"]

    summary = read_results(tmp_path / "validation", "summary.csv")
    figures = {(r["group"], r["model"], r["subject"], r["statistic"]): r for r in summary}
    assert float(figures["all", "my-vessels - vessels", "vessel", "Dice"]["low"]) > 0
    rows = read_results(tmp_path / "validation")
    gaps = [float(r["vessels/vessel_density"]) - float(r["true/vessel_density"]) for r in rows]
    bias = figures["camera = <b>1", "vessels", "vessel_density", "bias"]
    assert (float(bias["value"]), bias["low"]) == (pytest.approx(np.mean(gaps[2:4]), 1e-4), "")
    page = (tmp_path / "validation/report.html").read_text("utf-8")
    assert (page.count("<circle"), "camera = <b>" in page) == (2 * 4 * 6, False)


@pytest.mark.slow
def test_weights_that_nothing_beats_are_kept(cli, tmp_path, empty_zoo):
    write_eyes(tmp_path, [0], shift=12)
    folders, model = write_eyes(tmp_path, [1]), ocularzoo.load("wnet-drive")
    for name in ("1_left.png", "1_right.png"):  # on these, the starting weights are perfect
        save(tmp_path / "masks" / name, model(tmp_path / "images" / name).masks["vessel"])
    rows = [f"{n}_{side}.png,{('train', 'val')[n]}" for n in (0, 1) for side in ("left", "right")]
    (tmp_path / "t.csv").write_text("\n".join(["file,split", *rows]))
    options = ("--table", tmp_path / "t.csv", "--name", "same", "--work-dir", tmp_path / "run")
    status, printed = cli("finetune", "wnet-drive", *folders, *options, *BRIEFLY)
    assert (status, "Nothing beat the starting weights" in printed) == (0, True), printed
    canvas = draw_fundus(9, 64)[0][None]
    kept, start = (TorchRuntime(find_entry(n), "cpu")(canvas) for n in ("same", "wnet-drive"))
    np.testing.assert_equal(kept, start)


@pytest.mark.slow
def test_a_run_that_the_zoo_cannot_take_is_kept(cli, tmp_path, empty_zoo, monkeypatch):
    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    folders = write_eyes(tmp_path, range(3))
    options = ("--classes", "line", "--name", "new", "--work-dir", tmp_path / "run")
    with monkeypatch.context() as full:
        full.setattr("ocularzoo.workflows.adding.save_weights", full_disk)
        status, printed = cli("finetune", "wnet-drive", *folders, *options, *BRIEFLY)
    assert (status, f"kept, and `ocularzoo add {tmp_path / 'run'}" in printed) == (2, True), printed
    assert cli("add", tmp_path / "run", "--name", "new")[0] == 0


def test_new_classes_from_labelme_beside_the_photographs(cli, tmp_path, empty_zoo):
    for seed in range(4):
        save(tmp_path / f"eyes/{seed}.png", draw_fundus(seed, 96)[0])
        shapes = [
            {"label": label, "shape_type": "circle", "points": [[x, 48], [x, 58]]}
            for label, x in (("Scar", 30), ("Laser spot", 60), ("naevus", 45))
        ]
        content = {"imageWidth": 96, "imageHeight": 96, "shapes": shapes}
        (tmp_path / f"eyes/{seed}.json").write_text(json.dumps(content))
    folders = (
        "--images",
        tmp_path / "eyes",
        "--masks",
        tmp_path / "eyes",
        "--work-dir",
        tmp_path / "run",
    )
    status, printed = cli("finetune", "eye-parts", *folders, "--name", "new", *BRIEFLY)
    assert (status, "before: none" in printed) == (0, True), printed
    assert find_entry("new").classes == ["laser_spot", "naevus", "scar"]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("vessels", ("--name", "binext"), "exists"),
        ("vessels", ("--name", "x"), "2 patient(s)"),
        ("landmarks", ("--name", "x"), "use train"),
        ("binext", ("--name", "x"), "--table alone"),
        ("disc-cup", ("--name", "x", "--classes", "scar"), "start from another model"),
    ],
)
def test_a_wrong_call_trains_nothing(cli, tmp_path, empty_zoo, model, options, message):
    folders = write_eyes(tmp_path, range(2))
    status, printed = cli("finetune", model, *folders, *options, "--work-dir", tmp_path / "run")
    assert (status, message in printed, (tmp_path / "run").exists()) == (2, True, False), printed


def test_a_second_run_leaves_the_folder_of_the_first_alone(cli, tmp_path, empty_zoo):
    folders, run = write_eyes(tmp_path, range(3)), tmp_path / "run"
    with exclusive_folder(run / "before"):
        status, printed = cli("finetune", "vessels", *folders, "--name", "x", "--work-dir", run)
    assert (status, "Another run" in printed, list(run.glob("*.py"))) == (2, True, [])


def test_an_empty_mask_file_is_not_blamed_on_the_photograph(cli, tmp_path):
    folders = write_eyes(tmp_path, [0])
    (tmp_path / "masks/0_left.png").write_bytes(b"")
    assert cli("validate", "wnet-drive", *folders, "--out", tmp_path / "out")[0] == 1
    reason = read_results(tmp_path / "out")[0]["reason"]
    assert reason == f"{tmp_path / 'masks/0_left.png'}: the file is empty"
