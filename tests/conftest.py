import gc
import os
import re
import shutil
import sys
import uuid
from pathlib import Path

import pytest
import skimage.data
from helpers import QUICKSTART, ROOT, run
from hypothesis import settings
from public_sets import draw_public_sets

from ocularzoo.cli import main
from ocularzoo.imaging.resize import shrink_to

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime is imported
ELSEWHERE = r"https?://(?!127\.0\.0\.1:)"
IN_PARALLEL = "PYTEST_XDIST_WORKER" in os.environ
if IN_PARALLEL:
    os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    gc.collect()
    gc.freeze()  # mmengine collects garbage for every dataset, and would walk all that has lived
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    """One cache for all tests, so that each graph is exported once."""
    home, run_folder = tmp_path_factory.mktemp("home"), tmp_path_factory.getbasetemp()
    shared = (run_folder.parent if IN_PARALLEL else run_folder) / "cache"
    shared.mkdir(exist_ok=True)
    (home / "cache").symlink_to(shared)
    os.environ["OCULARZOO_HOME"] = str(home)
    os.environ["PYTHON"] = sys.executable


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty cache and zoo."""
    monkeypatch.setenv("OCULARZOO_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def empty_zoo(tmp_path, monkeypatch):
    """An empty zoo that shares the graphs of all other tests."""
    shared = Path(os.environ["OCULARZOO_HOME"], "cache")
    (tmp_path / "home").mkdir()
    (tmp_path / "home/cache").symlink_to(shared)
    monkeypatch.setenv("OCULARZOO_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def retina():
    """The CC0 sample photograph, 600 px square."""
    return shrink_to(skimage.data.retina(), 600)


@pytest.fixture(scope="session")
def public_sets(tmp_path_factory):
    return draw_public_sets(tmp_path_factory.mktemp("data"))


@pytest.fixture
def cli(capsys):
    """Run a command in this process; returns its exit status and all that it printed."""

    def call(*arguments):
        capsys.readouterr()
        if mmengine := sys.modules.get("mmengine"):
            # Runs of one second share a logger, which would write to an earlier test's stream.
            mmengine.MMLogger._instance_dict.clear()
        status = main([str(argument) for argument in arguments])
        return status, "".join(capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def quickstart_run(tmp_path_factory, _environment):
    work_dir = tmp_path_factory.mktemp("quickstart")
    run(sys.executable, ROOT / "tools/train.py", QUICKSTART, "--work-dir", work_dir)
    return work_dir


@pytest.fixture(autouse=True)
def _scope_of_most_tests():
    """A runner leaves its toolbox as the default scope of the whole process."""
    yield
    if mmengine := sys.modules.get("mmengine"):
        scope = mmengine.DefaultScope.get_current_instance()
        if scope and scope.scope_name != "mmseg":
            mmengine.DefaultScope.get_instance(f"after-{uuid.uuid4()}", scope_name="mmseg")


@pytest.fixture
def page():
    """In a real browser, which must meet no error and ask no other machine for anything."""
    from playwright.sync_api import sync_playwright

    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        webcam = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
        page = playwright.chromium.launch(executable_path=browser, args=webcam).new_page()
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: re.match(ELSEWHERE, sent.url) and faults.append(sent.url))
        yield page
        assert not faults
