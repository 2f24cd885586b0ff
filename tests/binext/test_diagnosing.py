import dataclasses
import json
import sys
from functools import partial

import numpy as np
import pytest
import skimage.data
import torch
from helpers import ROOT, free_port, read_results, run, save, save_dicom, skip_without_downloads
from PIL import Image

import ocularzoo
from ocularzoo.engine.checkpoint import read_checkpoint
from ocularzoo.errors import WeightsError
from ocularzoo.imaging.resize import resize
from ocularzoo.imaging.synthetic import draw_fundus, with_findings
from ocularzoo.models.zoo_model import build_model
from ocularzoo.predict.compiled_runtime import _core
from ocularzoo.predict.diagnosis import Diagnoser, load_diagnoser
from ocularzoo.predict.graph_cache import cached_graph
from ocularzoo.predict.torch_runtime import TorchRuntime
from ocularzoo.storage import home
from ocularzoo.workflows.training import load_config, train
from ocularzoo.zoo.index import find_entry

QUICKSTART = ROOT / "configs/binext/quickstart.py"
pytestmark = pytest.mark.usefixtures("drawn_run")


@pytest.fixture(scope="module")
def left(retina):
    return retina


@pytest.fixture(scope="module")
def right(retina):
    return np.ascontiguousarray(retina[:, ::-1])


@pytest.fixture
def predict(cli, tmp_path):
    def call(*arguments, status=0):
        found, output = cli("predict", "drawn", *arguments, "--out", tmp_path / "out")
        assert found == status, output
        return {row["patient"]: row for row in read_results(tmp_path / "out")}

    return call


def test_the_quickstart_learns_and_prediction_repeats_its_test(drawn_run, cli, predict, tmp_path):
    assert cli("test", QUICKSTART, "drawn", "--work-dir", tmp_path)[0] == 0
    scores = json.loads((tmp_path / "metrics.json").read_text())
    assert scores["kappa_low"] <= scores["kappa"] > 0.7
    assert scores["eye_AUC"] > 0.9
    tested = read_results(tmp_path, "predictions.csv")[:4]
    folder = home() / "cache/generated/patients"
    rows = predict(*(path for row in tested for path in folder.glob(f"{row['patient']}_*")))
    for row in tested:
        own = rows[row["patient"]]
        assert "generated images" in own["reason"]
        for name in ("p_normal", "p_haze", "p_exudates"):
            assert float(own[name]) == pytest.approx(float(row[name]), abs=1e-3)


def test_eyes_pair_by_name_dicom_tags_or_table(predict, tmp_path, left, right):
    photos = tmp_path / "photos"
    for first, second in (("12_left", "12_right"), ("=b OS", "=b OD"), ("c/L", "c/R")):
        save(photos / f"{first}.png", left)
        save(photos / f"{second}.png", right)
    save_dicom(photos / "d1.dcm", right, ImageLaterality="R")
    save_dicom(photos / "d2.dcm", left, ImageLaterality="L")
    save(tmp_path / "x.png", right)
    save(tmp_path / "y.png", left)
    (tmp_path / "sides.csv").write_text("id,left,right\nt,y.png,x.png")
    rows = predict(photos, tmp_path / "sides.csv")
    (tmp_path / "no sides.csv").write_text("file,patient\nx.png,u\ny.png,u")
    rows |= predict(tmp_path / "no sides.csv")
    assert set(rows) == {"12", "'=b", "c", "d1", "t", "u"}
    expected = ocularzoo.load("drawn").predict(left, right)
    assert expected.reason == "drawn was trained on generated images and only shows the pipeline"
    for row in rows.values():
        assert row["reason"] == expected.reason
        assert {k: float(row[k]) for k in expected.values} == pytest.approx(expected.values, 1e-4)
    assert rows["d1"]["left_file"].endswith("d2.dcm")
    assert rows["u"]["left_file"].endswith("y.png")
    assert "CONFIDENTIAL" not in (tmp_path / "out/.journal.jsonl").read_text()


def test_doubtful_patients_are_flagged_and_ambiguous_ones_fail(predict, tmp_path, left, right):
    photos = tmp_path / "photos"
    pictures = {
        **{"same_left": left, "same_right": left, "twice_L": left, "twice_OS": left},
        **{"cat_left": left, "cat_right": skimage.data.chelsea(), "one_right": right},
        **{"many_left": left, "many_L": left, "many_right": right, "cut_left": left},
        **{"crossed_left": right, "crossed_right": left, "nameless": right},
    }
    for name, pixels in pictures.items():
        save(photos / f"{name}.png", pixels)
    (photos / "cut_right.png").write_bytes(b"")
    rows = predict(photos, status=1)
    for patient, causes in {
        "same": ["both photographs show a left eye"],
        "twice": ["twice_L.png and", "twice_OS.png are both"],
        "cat": ["right eye: the "],
        "one": ["the left eye is missing"],
        "nameless": ["the left eye is missing"],
        "crossed": ["of the left eye shows a right eye"],
        "many": ["many_L.png", "many_left.png", "many_right.png"],
        "cut": ["cut_right.png"],
    }.items():
        row = rows.pop(patient)
        assert all(cause in row["reason"] for cause in causes), row["reason"]
        assert (row["status"], bool(row["p_haze"])) == (
            ("failed", False) if patient in ("many", "cut") else ("flagged", True)
        )
    assert not rows


def test_a_second_eye_replaces_the_row_and_a_repeat_computes_nothing(
    predict, cli, tmp_path, left, right
):
    photos, journal = tmp_path / "photos", tmp_path / "out/.journal.jsonl"
    save(photos / "1_right.png", right)
    assert predict(photos)["1"]["left_p_haze"] == ""
    save(photos / "1_left.png", left)
    (row,) = predict(photos).values()
    assert row["left_p_haze"]
    before = journal.read_bytes()
    predict(photos)
    assert journal.read_bytes() == before
    photos = photos.rename(tmp_path / "moved")
    assert list(predict(photos)) == ["1"]
    (photos / "list.csv").write_text("id,left,right\nAnna,1_left.png,1_right.png")
    assert list(predict(photos / "list.csv")) == ["Anna"]
    before = journal.read_bytes()
    status, output = cli("predict", "landmarks", photos, "--out", tmp_path / "out")
    assert (status, journal.read_bytes()) == (2, before)
    assert "another kind" in output


def test_gradcam_weighs_the_last_maps_by_the_gradient_of_an_eyes_logit(predict, cli, tmp_path):
    spotted = with_findings(draw_fundus(1000)[0], ["exudates"], 4)
    model = ocularzoo.load("drawn")
    result = model.predict(right=spotted)
    heat = model.gradcam(result, "exudates")
    network, maps = build_model(model.entry), []
    network.backbone.register_forward_hook(lambda _, __, levels: maps.append(levels[-1]))
    logit = network.logits(*map(torch.from_numpy, model.inputs(result.eyes)))[0, 1, 2]
    plain, mirrored = (
        (gradient.mean((2, 3), keepdim=True) * last).sum(1, keepdim=True).detach()
        for gradient, last in zip(torch.autograd.grad(logit, maps), maps, strict=True)
    )
    both = plain + mirrored.flip(3)
    expected = torch.nn.functional.interpolate((both - both.mean()).relu(), 128, mode="bilinear")
    assert list(heat) == ["right"]
    np.testing.assert_allclose(heat["right"], expected[0, 0] / expected.max(), atol=1e-4)
    photo = save(tmp_path / "1_right.png", spotted)
    predict(photo)
    row = predict(photo, "--gradcam", "exudates")["1"]
    assert max(Image.open(tmp_path / "out" / row["right_gradcam_exudates"]).size) == 768
    status, output = cli("predict", "drawn", photo, "--out", tmp_path, "--gradcam", "D")
    assert status == 2
    assert "choose from normal, haze, exudates" in output


def test_analyze_adds_the_probabilities_to_its_patients(cli, tmp_path, left, right):
    save(tmp_path / "photos/1_left.png", left)
    save(tmp_path / "photos/1_right.png", right)
    (tmp_path / "photos/2_left.png").write_bytes(b"")
    status, _ = cli(
        "analyze", tmp_path / "photos", "--out", tmp_path / "out", "--diagnose", "drawn"
    )
    first, second = read_results(tmp_path / "out", "patients.csv")
    expected = ocularzoo.load("drawn").predict(left, right).probabilities["haze"]
    assert (status, float(first["p_haze"])) == (1, pytest.approx(expected, rel=1e-4))
    assert (second["p_haze"], second["diagnosis_status"]) == ("", "failed")
    assert "p_haze" in (tmp_path / "out/columns.csv").read_text(encoding="utf-8")


def test_other_segmenter_weights_are_refused():
    entry = find_entry("drawn")
    assert entry.segmenters["vessels"]["sha256"] == find_entry("vessels").weights.sha256
    pins = entry.segmenters | {"vessels": {"sha256": "0" * 64}}
    with pytest.raises(WeightsError, match="learnt from a vessels with the SHA-256 000"):
        load_diagnoser(dataclasses.replace(entry, segmenters=pins))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_the_compiled_path_agrees_with_pytorch(left, right, device):
    eager = Diagnoser(find_entry("drawn"), partial(TorchRuntime, device=device))
    compiled = ocularzoo.load("drawn", device="cpu")
    tolerance = 1e-3 if device == "cpu" else 0.02
    for eyes in ((left, right), (None, right)):
        assert compiled(*eyes).values == pytest.approx(eager(*eyes).values, abs=tolerance)


def test_the_exported_graph_is_right_under_openvinos_own_settings(left, right):
    model = ocularzoo.load("drawn", device="cpu")
    layers, biomarkers, present = model.inputs(model(left, right).eyes)
    biomarkers[..., ::2], biomarkers[..., 1::2] = np.nan, 1000
    graph = _core().compile_model(
        cached_graph(model.entry), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    (expected,) = TorchRuntime(model.entry, "cpu")(layers, biomarkers, present).values()
    np.testing.assert_allclose(graph([layers, biomarkers, present])[0], expected, atol=1e-4)


def short(work_dir, **overrides):
    settings = {"train_cfg.max_epochs": 4, "train_cfg.val_interval": 1, "patients.count": 30}
    settings |= {
        "default_hooks.checkpoint.interval": 1,
        "default_hooks.checkpoint.max_keep_ckpts": 9,
    }
    return load_config(str(QUICKSTART), work_dir=work_dir, overrides=settings | overrides)


def weights(path):
    return read_checkpoint(path)["state_dict"]


@pytest.mark.slow
def test_a_resumed_run_equals_an_unbroken_one_and_stops_as_early(tmp_path):
    # With these weights fixed, no validation beats the first.
    stopping = {"custom_hooks": [{"type": "PatienceHook", "patience": 2}]}
    for name, overrides, last in (
        ("a", {}, 4),
        ("b", {"optim_wrapper.optimizer.lr": 0, **stopping}, 3),
    ):
        assert train(short(tmp_path / name, **overrides)).epoch == last
        again = short(tmp_path / name / "again", **overrides)
        assert train(again, resume=str(tmp_path / name / "epoch_2.pth")).epoch == last
        first, second = (weights(tmp_path / name / f"{d}epoch_{last}.pth") for d in ("", "again/"))
        torch.testing.assert_close(first, second, atol=0, rtol=0)
        assert first["calibration.offset"].any()  # fitted, though it need not be the best


def test_a_model_is_not_tested_or_resumed_under_another_split(drawn_run, cli, tmp_path):
    (best,) = drawn_run.glob("best_*.pth")
    latest = drawn_run / "epoch_16.pth"
    shared = ["--work-dir", tmp_path, "--cfg-options"]
    for command in (
        ("test", QUICKSTART, "drawn"),
        ("test", QUICKSTART, best),
        ("train", QUICKSTART, "--resume", latest),
    ):
        for change in ("splitting.fold=1", "patients.count=80"):
            status, output = cli(*command, *shared, change)
            assert (status, "trained under another split" in output) == (2, True), output
    unseen = ["patients.count=4", "test_dataloader.dataset.split=all", "preprocessing.size=64"]
    assert cli("test", QUICKSTART, best, *shared, *unseen)[0] == 0
    assert len(read_results(tmp_path, "predictions.csv")) == 4
    assert "size=128" in (tmp_path / "quickstart.py").read_text()  # the checkpoint's own


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("splitting.flod=1", "flod"),
        ("patients.table=x", "table"),
        ("preprocessing.size=100", "multiple of 32"),
        ("segmenters.landmarks=mine", "segmenters.landmarks.name=NAME"),
    ],
)
def test_a_slip_in_the_settings_is_named(cli, tmp_path, option, cause):
    status, output = cli("train", QUICKSTART, "--work-dir", tmp_path, "--cfg-options", option)
    assert (status, cause in output) == (2, True), output


def test_cached_features_train_the_same_weights(tmp_path):
    pipeline = [{"type": step} for step in ("LoadEyes", "RandomEyeSwap", "PackEyes")]
    frozen = {"model.backbone.frozen_stages": 2, "train_dataloader.dataset.pipeline": pipeline}
    cached = {"model.backbone.cache_gb": 1, "model.backbone.cache_dir": str(tmp_path / "kept")}
    for name, overrides in (("plain", frozen), ("cached", frozen | cached)):
        train(short(tmp_path / name, **overrides, **{"train_cfg.max_epochs": 2}))
    assert len(list(tmp_path.glob("kept/*/*"))) == 2 * 18 + 4 * 7  # validation also mirrors
    plain, cached = (weights(tmp_path / name / "epoch_2.pth") for name in ("plain", "cached"))
    torch.testing.assert_close(cached, plain, atol=2e-3, rtol=0)


@pytest.mark.slow
def test_two_ranks_train_and_calibrate(tmp_path):
    options = ["--cfg-options", "train_cfg.max_epochs=1", "patients.count=30"]
    command = [ROOT / "tools/dist_train.sh", QUICKSTART, 2, "--work-dir", tmp_path, *options]
    run(*command, env={"PORT": free_port(), "CUDA_VISIBLE_DEVICES": ""})
    assert json.loads((tmp_path / "run.json").read_text())["world_size"] == 2
    (best,) = tmp_path.glob("best_*.pth")
    assert weights(best)["calibration.offset"].any()


@pytest.mark.slow
def test_the_shipped_model_sees_a_large_photograph_as_its_small_copy(tmp_path):
    skip_without_downloads("binext")
    large = skimage.data.retina()
    for name, pixels in (("large", large), ("small", resize(large, 256, 256))):
        save(tmp_path / f"{name}_left.jpg", pixels, quality=95 if name == "large" else 75)
        save(tmp_path / f"{name}_right.jpg", pixels[:, ::-1], quality=95 if name == "large" else 75)
    ocularzoo.load("binext")
    script = (
        "import sys, ocularzoo.cli as c; c.main(sys.argv[1:]); assert 'torch' not in sys.modules"
    )
    arguments = ["predict", "binext", tmp_path, "--out", tmp_path / "out", "--device", "cpu"]
    run(sys.executable, "-c", script, *arguments)
    rows = read_results(tmp_path / "out")
    large, small = (np.array([float(row[f"p_{name}"]) for name in "NDGCAHMO"]) for row in rows)
    assert [row["status"] for row in rows] == ["ok", "ok"]
    assert np.abs(large - small).max() < 0.1
    model = ocularzoo.load("binext")
    assert model.gradcam(model.predict(tmp_path / "large_left.jpg"), "G")["left"].max() == 1
    assert large[2:7].max() < 0.1  # the sample shows none of these five


@pytest.mark.slow
def test_finetuning_on_a_table_of_other_labels(cli, drawn_run, public_sets, tmp_path):
    options = ("--table", public_sets / "labels.csv", "--work-dir", tmp_path, "--minutes", "0.1")
    status, printed = cli("finetune", "drawn", *options, "--name", "scars")
    assert (status, "Brier on" in printed) == (0, True), printed
    entry = find_entry("scars")
    assert (entry.classes, entry.segmenters) == (["normal", "scar"], find_entry("drawn").segmenters)
    status, printed = cli("finetune", "scars", *options, "--name", "scars-again")
    assert (status, "before: 0." in printed) == (0, True), printed
