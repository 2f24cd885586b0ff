"""`add` and `export`, and entries that come from someone else."""

import json
import shutil

import numpy as np
import onnx
import pytest
from helpers import dice

import ocularzoo
from ocularzoo.imaging.synthetic import draw_fundus


def test_an_added_run_stands_alone_and_predicts(cli, home, quickstart_run, tmp_path):
    work_dir = shutil.copytree(quickstart_run, tmp_path / "run")
    best = max(
        s["mDice"] for s in json.loads((work_dir / "run.json").read_text())["validation"].values()
    )
    assert cli("add", work_dir, "--name", "first")[0] == 0
    shutil.rmtree(work_dir)

    assert f"{best:.4f}" in cli("info", "first")[1]
    rgb, masks = draw_fundus(seed=999)
    result = ocularzoo.load("first").predict(rgb)
    assert dice(result.masks["vessel"], masks["vessel"]) > 0.8
    assert result.status == "flagged"
    assert "generated images" in result.reason


@pytest.mark.parametrize(("name", "cause"), [("vessels", "exists"), ("../up", "cannot name")])
def test_add_never_overwrites_or_leaves_the_zoo(cli, home, quickstart_run, name, cause):
    status, output = cli("add", quickstart_run, "--name", name)
    assert status == 2
    assert cause in output
    assert not list(home.rglob("*.yml"))


def test_add_refuses_what_is_no_finished_run(cli, home, quickstart_run, tmp_path):
    assert "not the folder of a training run" in cli("add", tmp_path, "--name", "x")[1]
    record = json.loads((quickstart_run / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(record | {"finished": False}))
    assert "has not finished" in cli("add", tmp_path, "--name", "x")[1]


def test_add_refuses_preprocessing_that_prediction_cannot_repeat(
    cli, home, quickstart_run, tmp_path
):
    work_dir = shutil.copytree(quickstart_run, tmp_path / "run")
    record = json.loads((work_dir / "run.json").read_text())
    record["config"]["test_dataloader"]["dataset"]["pipeline"].insert(1, {"type": "CLAHE"})
    (work_dir / "run.json").write_text(json.dumps(record))
    status, output = cli("add", work_dir, "--name", "x")
    assert status == 2
    assert "CLAHE" in output


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.py", "import witness", "must be JSON"),
        ("config.json", {"imports": ["witness"], "model": {}}, "If you trust"),
        ("config.json", {"model": {"type": "witness"}}, "not a registered"),
        (
            "config.json",
            {"model": {"type": "WNet", "x": [{"type": "witness.x"}]}},
            "not a registered",
        ),
        ("config.json", {"model": {"type": "WNet", "_scope_": "witness"}}, "scope"),
    ],
)
def test_a_strangers_entry_runs_no_code(
    write_entry, weights_bytes, monkeypatch, file, content, cause
):
    folder = write_entry("model.safetensors", config=file)
    (folder / "model.safetensors").write_bytes(weights_bytes)
    (folder / file).write_text(content if isinstance(content, str) else json.dumps(content))
    (folder / "witness.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()")
    monkeypatch.syspath_prepend(folder)
    with pytest.raises(ocularzoo.OcularZooError, match=cause):
        ocularzoo.load("mine")
    assert not (folder / "ran").exists()


def test_an_export_runs_elsewhere_at_any_batch_size(cli, tmp_path, retina):
    assert cli("export", "wnet-drive", "--out", tmp_path)[0] == 0
    path = tmp_path / "wnet-drive.onnx"
    model = ocularzoo.load("wnet-drive", device="cpu")
    facts = {prop.key: json.loads(prop.value) for prop in onnx.load(path).metadata_props}
    assert facts["preprocessing"] == model.entry.preprocessing
    assert b"site-packages" not in path.read_bytes()

    canvases = np.stack([model.preprocessing(retina)[0]] * 3)
    onnxruntime = pytest.importorskip("onnxruntime")
    (probabilities,) = onnxruntime.InferenceSession(path).run(None, {"canvas": canvases})
    np.testing.assert_allclose(probabilities, model.runtime(canvases)["probabilities"], atol=1e-3)
