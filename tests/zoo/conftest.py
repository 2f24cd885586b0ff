import pytest
import yaml
from huggingface_hub import constants
from mock_hub import MockHub

from ocularzoo.zoo.index import find_entry
from ocularzoo.zoo.weights import fetch_weights


@pytest.fixture(scope="session")
def weights_bytes():
    return fetch_weights(find_entry("wnet-drive")).read_bytes()


@pytest.fixture
def write_entry(home):
    """Write a metafile for a copy of wnet-drive, by default in the user's zoo."""

    def write(source, folder=home / "zoo/mine", **changes):
        original = find_entry("wnet-drive")
        row = {
            "name": "mine",
            "task": "segmentation",
            "status": "trained",
            "config": f"package:wnet/{original.config}",
            "classes": original.classes,
            "preprocessing": original.preprocessing | {"size": 256},
            "weights": {"source": str(source), "sha256": original.weights.sha256},
        }
        folder.mkdir(parents=True, exist_ok=True)
        content = {"format": 1, "models": [row | changes]}
        (folder / "metafile.yml").write_text(yaml.safe_dump(content))
        return folder

    return write


@pytest.fixture
def server(weights_bytes, tmp_path, monkeypatch):
    """Stands in for the Hub, here and in commands, with an empty cache and no token."""
    files = {"config.json": b"{}", "model.safetensors": weights_bytes, "modeling.py": b""}
    with MockHub(files) as hub:
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hf/hub"),
            "HF_TOKEN_PATH": str(tmp_path / "hf/token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_ETAG_TIMEOUT": constants.DEFAULT_ETAG_TIMEOUT,
        }.items():
            monkeypatch.setattr(constants, name, value)
        for name, value in {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": str(tmp_path / "hf"),
            "HF_TOKEN": "",
            "HF_HUB_OFFLINE": "0",
        }.items():
            monkeypatch.setenv(name, value)
        yield hub
