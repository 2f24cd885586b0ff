import pytest
from helpers import free_port


def cached(home):
    return list(home.glob("cache/weights/*"))


def test_a_download_shows_progress_and_is_kept(cli, home, write_entry, server, weights_bytes):
    write_entry(f"{server.url}/model.safetensors")
    status, output = cli("pull", "mine")
    assert status == 0
    assert "100%" in output
    assert [path.read_bytes() for path in cached(home)] == [weights_bytes]
    assert cli("pull", "mine")[0] == 0
    assert len(server.requests) == 1


def test_a_damaged_cache_is_fetched_again(cli, home, write_entry, server, weights_bytes):
    write_entry(f"{server.url}/model.safetensors")
    cli("pull", "mine")
    cached(home)[0].write_bytes(b"damaged")
    assert cli("pull", "mine")[0] == 0
    assert cached(home)[0].read_bytes() == weights_bytes


def test_a_truncated_download_leaves_nothing(cli, home, write_entry, server):
    write_entry(f"{server.url}/cut/model.safetensors")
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


def test_a_folder_is_verified_too(cli, tmp_path, write_entry, weights_bytes):
    write_entry(tmp_path)
    assert "missing" in cli("pull", "mine")[1]
    (tmp_path / "model.safetensors").write_bytes(weights_bytes)
    assert cli("pull", "mine")[0] == 0
    (tmp_path / "model.safetensors").write_bytes(weights_bytes[:-1] + b"x")
    assert "SHA-256" in cli("pull", "mine")[1]


@pytest.mark.parametrize("command", ["pull", "export"])
def test_a_recipe_says_how_to_train_it(cli, command):
    status, output = cli(command, "wnet-paper-hrf")
    assert status == 2
    assert "ocularzoo train" in output
