"""What stands behind the page."""

import os
import tempfile
import weakref

import numpy as np
import psutil
import pytest

from ocularzoo.allocator import release_freed_memory
from ocularzoo.demo.catalogue import Catalogue
from ocularzoo.demo.files import private_folder
from ocularzoo.demo.pool import Pool
from ocularzoo.errors import OcularZooError
from ocularzoo.zoo.index import weights_path
from ocularzoo.zoo.weights import fetch_weights


def test_the_least_recently_used_model_goes_over_the_budget():
    size = 200 * 10**6
    release_freed_memory()
    pool, held = Pool(psutil.Process().memory_info().rss + 2.5 * size), {}
    for name in "abac":
        held[name] = weakref.ref(pool.get(name, lambda: np.ones(size, np.uint8)))
    assert [name for name, model in held.items() if model() is not None] == ["a", "c"]
    tiny = Pool(1)
    assert (tiny.get("x", lambda: 1), tiny.get("x", lambda: 2)) == (1, 1)


def test_a_recipe_takes_a_checkpoint_that_fits(tmp_path):
    entry = Catalogue({"wnet-paper-drive": weights_path("wnet-drive")}, tmp_path).find(
        "wnet-paper-drive"
    )
    assert (entry.status, entry.metrics, fetch_weights(entry).parent) == ("trained", [], tmp_path)
    with pytest.raises(OcularZooError, match="safetensors"):
        Catalogue({"wnet-paper-drive": weights_path("vessels")}, tmp_path)


def test_the_uploads_of_a_killed_demo_go_and_those_of_a_running_one_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    killed = tmp_path / "ocularzoo-demo-killed"
    with private_folder() as running:
        killed.mkdir()
        for lock in (killed / "lock", running / "lock"):
            lock.touch()
            os.utime(lock, (0, 0))
        with private_folder():
            assert (killed.exists(), running.exists()) == (False, True)
        assert running.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--host", "192.0.2.1"), "needs --login"),
        (("--host", ""), "needs --login"),
        (("--login", "ann"), "needs a password"),
        (("--port", "70000"), "1 to 65535"),
        (("--checkpoint", "vessels=x.pth"), "has weights"),
        (("--checkpoint", "wnet-paper-drive=x.pth"), "x.pth"),
    ],
)
def test_a_wrong_call_starts_nothing(cli, options, message):
    status, printed = cli("demo", *options)
    assert (status, message in printed) == (2, True)
