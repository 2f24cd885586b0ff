import sys

import pytest
from helpers import free_port, run


def cached(home):
    return list(home.glob("cache/weights/*"))


def test_a_download_shows_progress_and_is_kept(cli, home, write_entry, server, weights_bytes):
    write_entry(f"{server.url}/w.safetensors")
    status, output = cli("pull", "mine")
    assert status == 0
    assert "100%" in output
    assert [path.read_bytes() for path in cached(home)] == [weights_bytes]
    assert cli("pull", "mine")[0] == 0
    assert len(server.requests) == 1


def test_a_damaged_cache_is_fetched_again(cli, home, write_entry, server, weights_bytes):
    write_entry(f"{server.url}/w.safetensors")
    cli("pull", "mine")
    cached(home)[0].write_bytes(b"damaged")
    assert cli("pull", "mine")[0] == 0
    assert cached(home)[0].read_bytes() == weights_bytes


def test_a_truncated_download_leaves_nothing(cli, home, write_entry, server):
    write_entry(f"{server.url}/cut.safetensors")
    status, output = cli("pull", "mine")
    assert status == 2
    assert "cut short" in output
    assert cached(home) == []


def test_offline_with_an_empty_cache_says_where_to_put_the_file(cli, home, write_entry):
    write_entry(f"http://127.0.0.1:{free_port()}/w.safetensors")
    status, output = cli("pull", "mine")
    assert status == 2
    assert "Check the connection" in output
    assert str(home / "cache/weights") in output


def test_the_hub_with_and_without_a_token(home, write_entry, server):
    write_entry("hf://lab/gated@v1/w.safetensors")
    pull = (sys.executable, "-m", "ocularzoo", "pull", "mine")
    env = {"HF_ENDPOINT": server.url, "HF_HOME": str(home), "HF_TOKEN": "", "HF_HUB_OFFLINE": "0"}
    assert "HF_TOKEN" in run(*pull, env=env, status=2)
    assert "verified" in run(*pull, env=env | {"HF_TOKEN": "secret"})
    assert server.requests == ["/lab/gated/resolve/v1/w.safetensors"] * 2


def test_a_folder_is_verified_too(cli, tmp_path, write_entry, weights_bytes):
    write_entry(tmp_path)
    assert "missing" in cli("pull", "mine")[1]
    (tmp_path / "model.safetensors").write_bytes(weights_bytes)
    assert cli("pull", "mine")[0] == 0
    (tmp_path / "model.safetensors").write_bytes(weights_bytes[:-1] + b"x")
    assert "SHA-256" in cli("pull", "mine")[1]


@pytest.mark.parametrize("command", [["pull"], ["export"]])
def test_a_recipe_says_how_to_train_it(cli, command):
    status, output = cli(*command, "wnet-paper-hrf")
    assert status == 2
    assert "ocularzoo train" in output


def test_a_gated_backbone_says_how_to_get_it_and_is_fetched_once(home, server):
    fetch = "import ocularzoo.zoo.weights as w; print(w.fetch_backbone('hf://lab/gated-vit'))"
    env = {"HF_ENDPOINT": server.url, "HF_HOME": str(home), "HF_TOKEN": "", "HF_HUB_OFFLINE": "0"}
    refusal = run(sys.executable, "-c", fetch, env=env, status=1)
    assert "accept their terms and set HF_TOKEN" in refusal
    for token in ("secret", ""):
        assert "cache/backbones" in run(sys.executable, "-c", fetch, env=env | {"HF_TOKEN": token})
    assert server.requests == ["/lab/gated-vit/resolve/main/model.safetensors"] * 2
