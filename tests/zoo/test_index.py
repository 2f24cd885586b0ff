import json
import runpy
import sys
from pathlib import Path

import pytest
from helpers import ROOT, read_results, run, save

import ocularzoo


def test_list_as_json_and_as_a_table(cli, home):
    models = json.loads(cli("list", "--json")[1])
    assert models == ocularzoo.list_models()
    by_name = {model["name"]: model for model in models}
    assert (by_name["vessels"]["task"], by_name["vessels"]["status"]) == ("segmentation", "trained")
    assert all(Path(model["config"]).is_file() for model in models)
    assert len(cli("list")[1].splitlines()) == len(models) + 1


def test_a_misspelt_name_gets_a_suggestion(cli):
    status, output = cli("info", "vessel")
    assert status == 2
    assert "Did you mean 'vessels'" in output


def test_cards_and_tables_follow_the_metafiles(cli):
    files = runpy.run_path(str(ROOT / "tools/write_cards.py"))["generated_files"]()
    stale = [path for path, text in files.items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run `make cards`"
    assert set(ROOT.glob("model_cards/*")) <= set(files)
    assert cli("info", "vessels")[1] == files[ROOT / "model_cards/vessels.md"]


@pytest.mark.parametrize(
    "fault",
    [
        {"status": "great"},
        {"classes": ["../x"]},
        {"name": "vessels"},
        {"colour": "red"},
        {"limits": "text"},
    ],
)
def test_a_faulty_entry_is_reported_and_the_rest_still_list(cli, write_entry, fault):
    before = ocularzoo.list_models()
    folder = write_entry("model.safetensors", **fault)
    status, output = cli("list")
    assert status == 0
    assert str(folder) in output
    assert ocularzoo.list_models() == before


def test_an_installed_package_adds_a_model(tmp_path, write_entry, weights_bytes, retina):
    project = tmp_path / "project"
    package = write_entry("w.safetensors", project / "eye_lab", name="lab-net", config="net.py")
    (package / "w.safetensors").write_bytes(weights_bytes)
    (package / "__init__.py").write_text(
        "from mmseg.registry import MODELS\n"
        "from ocularzoo.models import WNet\n"
        "MODELS.register_module('LabNet', module=type('LabNet', (WNet,), {}))\n"
    )
    (package / "net.py").write_text(
        f"_base_ = [{str(ROOT / 'configs/_base_/models/wnet.py')!r}]\n"
        "custom_imports = dict(imports=['eye_lab'])\n"
        "model = dict(backbone=dict(type='LabNet'))\n"
    )
    (project / "pyproject.toml").write_text(
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        '[project]\nname = "eye-lab"\nversion = "1"\n'
        '[project.entry-points."ocularzoo.models"]\nlab = "eye_lab"\n'
    )
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    run(sys.executable, "-m", "pip", "install", *offline, "--target", tmp_path / "site", project)

    command, env = (sys.executable, "-m", "ocularzoo"), {"PYTHONPATH": str(tmp_path / "site")}
    assert "lab-net" in run(*command, "list", env=env)
    photo = save(tmp_path / "x.png", retina)
    run(*command, "predict", "lab-net", photo, "--out", tmp_path / "out", env=env)
    assert read_results(tmp_path / "out")[0]["mask_vessel"]
