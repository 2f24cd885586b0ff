"""The wheel is installed into a new environment, which links to only what its metadata asks for."""

import ast
import importlib.metadata
import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tarfile
import venv
from pathlib import Path

import httpx
import pytest
from helpers import QUICKSTART, ROOT, free_port, read_results, run, save
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ocularzoo.installation import installed_version

COMMAND = (sys.executable, "-m", "ocularzoo")
EXTRAS = ("dask", "demo", "eyexin")
NO_CHECKOUT = {"PYTHONPATH": ""}


def requirements(distribution, extras=()):
    return [
        need
        for need in map(Requirement, distribution.requires or ())
        if not need.marker or any(need.marker.evaluate({"extra": e}) for e in ("", *extras))
    ]


def names(needs):
    return {canonicalize_name(need.name) for need in needs}


class Installation:
    def __init__(self, wheel, folder):
        venv.create(folder, symlinks=True)
        self.python, self.script = folder / "bin/python", folder / "bin/ocularzoo"
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        pip = (sys.executable, "-m", "pip", "--python", self.python)
        run(*pip, "install", "--no-index", "--no-deps", "--no-compile", wheel, env=NO_CHECKOUT)
        (self.metadata,) = importlib.metadata.distributions(path=[str(self.site)])
        self._linked = set()
        self.link(requirements(self.metadata))

    def link(self, needs):
        """As pip would install them, but from this environment."""
        for need in needs:
            if (key := (need.name, *need.extras)) in self._linked:
                continue
            self._linked.add(key)
            swapped = need.name == "opencv-python" and not installed_version(need.name)
            theirs = importlib.metadata.distribution(need.name + "-headless" * swapped)
            files = theirs.read_text("RECORD").splitlines()
            for top in {file.partition(",")[0].partition("/")[0] for file in files}:
                if top != "__pycache__" and not (self.site / top).exists():
                    (self.site / top).symlink_to(theirs.locate_file(top))
            self.link(requirements(theirs, need.extras))

    def __call__(self, *arguments, status=0):
        return run(self.script, *arguments, env=NO_CHECKOUT, status=status)

    def advised(self, output):
        """What the install command below a message asks for."""
        command = shlex.split(output.splitlines()[1])
        assert command[:4] == [str(self.python), "-m", "pip", "install"]
        return [Requirement(need) for need in command[4:]]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, so that both are checked."""
    dist, build = tmp_path_factory.mktemp("dist"), (sys.executable, "-m", "hatchling", "build")
    run(*build, "-t", "sdist", "-d", dist, cwd=ROOT)
    with tarfile.open(next(dist.glob("*.tar.gz"))) as archive:
        archive.extractall(dist / "source", filter="data")
    run(*build, "-t", "wheel", "-d", dist, cwd=next(dist.glob("source/*")))
    return next(dist.glob("*.whl"))


@pytest.fixture(scope="module")
def plain(wheel, tmp_path_factory):
    return Installation(wheel, tmp_path_factory.mktemp("plain"))


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_wheel_holds_every_file(wheel, plain):
    assert wheel.stat().st_size < 50e6
    for ours, theirs in (("ocularzoo", "ocularzoo"), ("configs", "ocularzoo/configs")):
        for path in (ROOT / ours).rglob("*.*"):
            if path.suffix != ".pyc":
                assert (plain.site / theirs / path.relative_to(ROOT / ours)).exists()


def test_what_is_imported_is_declared_and_the_reverse(plain):
    modules = set()
    for path in (plain.site / "ocularzoo").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                dotted = [node.module] if hasattr(node, "module") else [n.name for n in node.names]
                modules |= {name.partition(".")[0] for name in dotted}
    owners = importlib.metadata.packages_distributions() | {"cv2": ["opencv-python"]}
    foreign = modules - sys.stdlib_module_names - {"ocularzoo"}
    imported = {canonicalize_name(owners[module][0]) for module in foreign}
    through_torch = {"onnxscript", "tensorboard"}
    assert imported | through_torch == names(requirements(plain.metadata, EXTRAS))


def test_the_wheel_lists_its_models_with_their_cards(plain, empty_zoo):
    assert plain("--version").split() == ["ocularzoo", plain.metadata.version]
    for model in json.loads(plain("list", "--json")):
        assert Path(model["config"]).is_relative_to(plain.site)
    assert plain("info", "binext") == (ROOT / "model_cards/binext.md").read_text(encoding="utf-8")


def test_the_wheel_predicts_and_analyses(plain, tmp_path, retina):
    photo = save(tmp_path / "x.png", retina)
    plain("predict", "vessels", photo, "--out", "masks")
    assert read_results(tmp_path / "masks")[0]["status"] == "ok"
    plain("analyze", photo, "--out", "cohort")
    assert read_results(tmp_path / "cohort")[0]["laterality"] == "L"
    assert "x.png" in (tmp_path / "cohort/report.html").read_text(encoding="utf-8")


def test_the_wheel_trains(plain, tmp_path):
    plain("train", "configs/wnet/quickstart.py", "--cfg-options", "train_cfg.max_iters=2")
    assert (tmp_path / "work_dirs/quickstart/iter_2.pth").exists()


def test_without_eyexin_each_command_says_how_to_get_it(plain, tmp_path, retina):
    save(tmp_path / "x.png", retina)
    config = "configs/eyexin/quickstart.py"
    commands = (
        "predict eyexin-small x.png --out a",
        f"train {config}",
        f"test {config} eyexin-small",
        f"questions {config} --out b",
        "tao --example --narrator eyexin-small",
    )
    script = "import sys, ocularzoo.cli as c; [c.main(line.split()) for line in sys.argv[1:]]"
    output = run(plain.python, "-c", script, *commands, env=NO_CHECKOUT)
    messages = output.split("ocularzoo: ")[1:]
    extra = names(requirements(plain.metadata, ["eyexin"])) - names(requirements(plain.metadata))
    assert [names(plain.advised(message)) for message in messages] == [extra] * len(commands)


def test_the_demo_runs_on_what_its_message_asks_for(wheel, tmp_path):
    installation = Installation(wheel, tmp_path / "environment")
    installation.link(installation.advised(installation("demo", status=2)))
    command = [installation.script, "demo", "--port", free_port()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | NO_CHECKOUT) as demo:
        try:
            page = httpx.get(demo.stdout.readline().decode().split()[-1], timeout=120)
        finally:
            demo.terminate()
            demo.communicate()
    assert "Not a medical device" in page.text


def test_an_extra_in_another_version_is_refused(plain, tmp_path):
    pretend_installed(tmp_path, "gradio", "5.0")
    output = run(plain.script, "demo", env={"PYTHONPATH": str(tmp_path)}, status=2)
    (gradio,) = (need for need in plain.advised(output) if need.name == "gradio")
    assert "5.0" not in gradio.specifier


def pretend_installed(folder, name, version):
    (record := folder / f"{name}-{version}.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")


def test_upstream_openmmlab_beside_ours_gets_the_cure(tmp_path):
    pretend_installed(tmp_path, "mmcv", "2.2.0")
    output = run(*COMMAND, "train", QUICKSTART, env={"PYTHONPATH": str(tmp_path)}, status=2)
    assert "pip uninstall -y mmcv\n" in output


def test_opencv_without_libgl_gets_the_cure(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object')")
    for arguments in (["predict", "vessels", "x", "--out", "y"], ["add", "x", "--name", "y"]):
        output = run(*COMMAND, *arguments, env={"PYTHONPATH": str(tmp_path)}, status=2)
        assert "pip install opencv-python-headless" in output


@pytest.mark.slow
def test_pycocotools_beside_transformers_5_breaks_no_import(tmp_path):
    pretend_installed(tmp_path, "pycocotools", "2.0")
    (tmp_path / "pycocotools").mkdir()
    (tmp_path / "pycocotools/coco.py").write_text("COCO = None")
    script = "import ocularzoo.models, mmpretrain.registry as r; print(r.MODELS.get('BiNeXt'))"
    assert "BiNeXt" in run(sys.executable, "-c", script, env={"PYTHONPATH": str(tmp_path)})
