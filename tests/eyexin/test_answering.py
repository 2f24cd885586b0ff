"""The quickstart's model, as people use it."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import skimage.data
from helpers import ROOT, read_results, save, save_turned, skip_without_downloads

import ocularzoo
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.synthetic import draw_fundus, with_findings
from ocularzoo.workflows.adding import add_run
from ocularzoo.workflows.training import load_config, train
from ocularzoo.zoo.index import find_entry

QUICKSTART = ROOT / "configs/eyexin/quickstart.py"
OPTIONS = ["normal", "haze", "exudates"]
ASK = ["--question", "What is the diagnosis?", *(a for o in OPTIONS for a in ("--option", o))]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    work_dir = tmp_path_factory.mktemp("eyexin")
    train(load_config(str(QUICKSTART), work_dir=work_dir))
    add_run(work_dir, "asked")
    return ocularzoo.load("asked")


def eye(*findings):
    return with_findings(draw_fundus(999)[0], findings, 0)


def test_the_score_comes_from_the_picture(model, cli, tmp_path):
    assert cli("test", QUICKSTART, "asked", "--controls", "--work-dir", tmp_path)[0] == 0
    scores = json.loads((tmp_path / "metrics.json").read_text())
    assert scores["closed/F1"] > 0.8
    assert scores["open/F1"] > 0.7
    assert scores["open/ROUGE-L"] > scores["shuffled/open/ROUGE-L"]
    assert max(scores["blank/closed/F1"], scores["shuffled/closed/F1"]) < 0.55
    for row in read_results(tmp_path, "answers.csv")[:6]:
        assert model(row["image"], *_question_and_options(row["question"])).text == row["answer"]


def _question_and_options(prompt):
    question, _, options = prompt.partition("\nOptions: ")
    return question, options.split("; ") if options else ()


def test_the_command_gives_pythons_probabilities_and_a_row_for_each_file(model, cli, tmp_path):
    photos, out = tmp_path / "photos", tmp_path / "out"
    save(photos / "a.png", eye("haze"))
    save_turned(photos / "患者 b.JPG", eye("exudates"))
    (photos / "empty.jpg").touch()
    assert cli("predict", "asked", photos, "--out", out, *ASK)[0] == 1
    hazy, empty, spotted = read_results(out)
    assert (hazy["answer"], empty["status"], spotted["answer"]) == ("haze", "failed", "exudates")
    answer = model.predict(photos / "a.png", ASK[1], OPTIONS)
    assert sum(answer.probabilities.values()) == pytest.approx(1)
    for option, probability in answer.probabilities.items():
        assert float(hazy[f"p_{option}"]) == pytest.approx(probability, rel=1e-4)
    assert "generated images" in hazy["reason"]
    assert "unverified" not in hazy["reason"]


def test_a_repeat_is_reused_and_another_question_loses_nothing(model, cli, tmp_path):
    command = ("predict", "asked", save(tmp_path / "a.png", eye("haze")), "--out", tmp_path / "out")
    for _ in range(2):
        cli(*command, *ASK)
    assert len((tmp_path / "out/.journal.jsonl").read_text().splitlines()) == 1
    status, output = cli(*command, "--gates")
    assert (status, "The fundus shows haze." in output) == (0, True)
    (row,) = read_results(tmp_path / "out")
    assert (row["status"], "generated text is unverified" in row["reason"]) == ("flagged", True)
    assert all(read_photo(tmp_path / "out" / row[k]).rgb.any() for k in ("fusion", "injection"))
    (earlier,) = (tmp_path / "out/earlier").iterdir()
    assert "p_haze" in earlier.read_text()


def test_users_text_stays_text_in_the_table(model, cli, tmp_path):
    asked = ["--question", "=1+1", "--option", "=cmd|x", "--option", "@<script>"]
    cli("predict", "asked", save(tmp_path / "a.png", eye()), "--out", tmp_path / "out", *asked)
    (row,) = read_results(tmp_path / "out")
    assert row["question"] == "'=1+1"
    assert row["answer"] in ("'=cmd|x", "'@<script>")


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("asked", ["--option", "haze"], "2 to 100 options"),
        ("asked", ["--option", "a", "--option", " A"], "twice"),
        ("asked", ["--question", " "], "the question is empty"),
        ("asked", ["--question", "why " * 10**6], "too long"),
        ("asked", ["--tta"], "neither --tta"),
        ("vessels", ["--question", "Why?"], "answers no questions"),
    ],
)
def test_a_wrong_call_writes_nothing(model, cli, tmp_path, name, arguments, message):
    photo = save(tmp_path / "a.png", eye())
    status, output = cli("predict", name, photo, "--out", tmp_path / "out", *arguments)
    assert (status, message in output) == (2, True), output[:300]
    assert not (tmp_path / "out").exists()


def test_streaming_and_chat(model):
    pieces = list(model.stream(eye("haze")))
    assert len(pieces) > 3
    assert "".join(pieces) == model(eye("haze")).text == "The fundus shows haze."
    assert "cut off after 2 tokens" in model(eye("haze"), max_new_tokens=2).reason

    chat = model.chat(eye("haze"))
    next(chat.stream("What do you see?"))
    assert chat.turns == []
    first = chat.ask("What do you see?")
    second = chat.ask("Is this haze?", ["yes", "no"])
    assert chat.turns == [
        "What do you see?",
        first.text,
        "Is this haze?\nOptions: yes; no",
        second.text,
    ]
    fresh = model(eye("haze"), "Is this haze?", ["yes", "no"])
    assert fresh.probabilities != second.probabilities
    assert "no photograph" in model(None, "What is haze?", max_new_tokens=3).reason


def test_threads_get_their_own_answers(model):
    photos = [eye(*findings) for findings in ([], ["haze"], ["exudates"])] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model, photos)) == list(map(model, photos))


def test_the_maps_lie_on_the_token_grid(model):
    maps = model.chat(np.pad(eye("exudates"), ((0, 0), (128, 128), (0, 0)))).maps()
    assert maps.fusion.shape == (2, 4)
    assert 0 < maps.fusion.min() < maps.fusion.max() <= 1
    for layer, gamma in model.model.gammas.items():
        assert ((maps.injection[layer] / gamma > 0) & (maps.injection[layer] / gamma <= 1)).all()
    assert maps.heatmap("injection").shape == (384, 768, 3)


def test_a_strangers_entry_cannot_name_code(model, cli, empty_zoo, tmp_path):
    folder = shutil.copytree(model.entry.folder, tmp_path / "home/zoo/asked")
    config = json.loads((folder / "config.json").read_text())
    for expert in (
        {"type": "os.mkdir", "path": str(tmp_path / "ran")},
        {"type": "HuggingFaceClassifier", "model_name": str(tmp_path), "trust_remote_code": True},
    ):
        config["model"]["expert"] = expert
        (folder / "config.json").write_text(json.dumps(config))
        with pytest.raises(ocularzoo.OcularZooError, match="not a registered model part"):
            ocularzoo.load("asked")
    assert not (tmp_path / "ran").exists()
    assert "PyTorch only" in cli("export", "asked", "--out", tmp_path)[1]


@pytest.mark.slow
def test_the_shipped_model_reads_the_picture(retina):
    entry = find_entry("eyexin-small")
    skip_without_downloads(entry.name)
    shipped, options = ocularzoo.load("eyexin-small"), entry.classes[:7]
    clear, veiled = (
        shipped(rgb, options=options) for rgb in (retina, with_findings(retina, ["haze"], 0))
    )
    assert (clear.status, clear.probabilities["cataract"] < 0.1) == ("ok", True)
    assert veiled.text == "cataract"
    assert shipped(retina).text.startswith("The fundus")
    assert shipped(skimage.data.chelsea(), options=options).status == "flagged"
