"""The three kinds of download from the Hub, through its real client."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import free_port, run
from huggingface_hub import constants, hf_hub_download
from mock_hub import COMMIT

from ocularzoo.errors import WeightsError
from ocularzoo.zoo.folders import fetch_folder
from ocularzoo.zoo.index import find_entry
from ocularzoo.zoo.weights import fetch_backbone, fetch_weights


@pytest.fixture(params=["weights", "backbone", "host"])
def fetch(request, write_entry, server):
    """From a source to its safetensors file."""

    def weights(source):
        write_entry(source)
        return fetch_weights(find_entry("mine"))

    def host(source):
        return fetch_folder(source) / "model.safetensors"

    return {"weights": weights, "backbone": fetch_backbone, "host": host}[request.param]


@pytest.mark.parametrize("revision", ["", "@v1", "@refs/pr/1"])
def test_a_download_is_kept_in_our_home(fetch, server, home, weights_bytes, revision):
    path = fetch(f"hf://lab/model{revision}")
    assert path.is_relative_to(home)
    assert path.read_bytes() == weights_bytes
    assert not list(home.rglob("*.py"))
    server.requests.clear()
    assert fetch(f"hf://lab/model{revision}") == path
    assert server.requests == []


@pytest.mark.parametrize("repo", ["gated", "moved-gated"])
def test_gated_weights_need_a_token(fetch, monkeypatch, weights_bytes, repo):
    with pytest.raises(WeightsError, match="accept their terms and set HF_TOKEN"):
        fetch(f"hf://lab/{repo}")
    monkeypatch.setenv("HF_TOKEN", "secret")
    assert fetch(f"hf://lab/{repo}").read_bytes() == weights_bytes


@pytest.mark.parametrize("repo", ["absent", "two words"])
def test_a_wrong_source_is_named(fetch, repo):
    with pytest.raises(WeightsError, match=f"hf://lab/{repo}: .*Check the source"):
        fetch(f"hf://lab/{repo}")


def test_a_repository_without_safetensors_is_refused(fetch, server):
    del server.files["model.safetensors"]
    with pytest.raises(WeightsError, match=r"Found no \S+\.safetensors|gave no file"):
        fetch("hf://lab/model")


def test_a_short_download_is_not_taken_for_the_file(fetch, server, weights_bytes):
    with pytest.raises(WeightsError, match="try again"):
        fetch("hf://lab/short")
    server.heeds_faults = False
    assert fetch("hf://lab/short").read_bytes() == weights_bytes


def test_offline_with_an_empty_cache(fetch, server, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("it waits to try again"))
    monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(WeightsError, match=r"Check the connection.*\n.*save it as"):
        fetch(f"hf://lab/model@{COMMIT}")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(WeightsError, match=r"HF_HUB_OFFLINE is set.*\n.*save it as"):
        fetch("hf://lab/model")


def test_a_full_disk_is_not_blamed_on_the_connection(fetch, monkeypatch):
    opened = Path.open

    def open_on_full_disk(path, mode="r", *arguments, **options):
        return opened(Path("/dev/full") if mode == "wb" else path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_on_full_disk)
    with pytest.raises(WeightsError, match=r"No space left.*Make room"):
        fetch("hf://lab/model")


def test_what_the_hubs_own_cache_holds_is_used_and_completed(server, home):
    begun = Path(hf_hub_download("lab/model", "config.json")).parent
    assert fetch_folder("hf://lab/model") == begun
    assert (begun / "model.safetensors").is_file()
    theirs = Path(hf_hub_download("lab/other", "model.safetensors"))
    server.requests.clear()
    assert fetch_backbone("hf://lab/other") == theirs
    assert server.requests == []


def test_a_timeout_that_is_set_to_mean_never_works(fetch, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    assert fetch("hf://lab/model").is_file()


def test_two_commands_download_into_one_cache_and_report_nothing(server, write_entry):
    write_entry("hf://lab/model", backbones=["hf://lab/vit"], host="hf://lab/vlm")
    with ThreadPoolExecutor() as pool:
        pulls = [pool.submit(run, sys.executable, "-m", "ocularzoo", "pull", "mine") for _ in "ab"]
    assert all("Its host" in pull.result() for pull in pulls)
    assert all("/lab/" in request for request in server.requests)
    assert not any("torch" in agent for agent in server.agents)


def test_an_empty_folder_that_a_full_disk_left_is_filled(server, home):
    (home / f"cache/hub/models--lab--model/snapshots/{COMMIT}").mkdir(parents=True)
    assert fetch_backbone(f"hf://lab/model@{COMMIT}").is_file()
