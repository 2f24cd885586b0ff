"""Find or download an entry's weights, and hold them to their SHA-256."""

import tempfile
from pathlib import Path

from ocularzoo.errors import WeightsError
from ocularzoo.storage import PACKAGE_DIR, home, home_folder, sha256_of
from ocularzoo.zoo.downloading import download, downloading
from ocularzoo.zoo.entry import PACKAGE_SCHEME, Entry, Weights
from ocularzoo.zoo.hub import HUB_SCHEME, HubSource

WEIGHTS_FILE = "model.safetensors"


def fetch_weights(entry: Entry) -> Path:
    """The path of the verified safetensors file, downloaded to the cache if need be.

    Raises:
        WeightsError: Saying what to do, if there are none or they cannot be had intact.
    """
    weights = entry.weights
    if weights is None:
        raise WeightsError(
            f"{entry.name} is a recipe: it has no weights. Train it with\n"
            f"  ocularzoo train {entry.config_path} --data-root DIR"
        )
    if weights.source.startswith(("https://", "http://", HUB_SCHEME)):
        return _cached_download(entry.name, weights)
    if weights.source.startswith(PACKAGE_SCHEME):
        path = PACKAGE_DIR / "weights" / weights.source.removeprefix(PACKAGE_SCHEME)
    else:
        path = _file_at(entry.folder / Path(weights.source).expanduser())
    if path.suffix != ".safetensors":
        raise WeightsError(f"The weights of {entry.name} must be a .safetensors file, not {path}")
    if not path.is_file():
        raise WeightsError(f"The weights of {entry.name} are missing: there is no {path}")
    if sha256_of(path) != weights.sha256:
        raise WeightsError(
            f"{path} does not have the SHA-256 that {entry.name} records: it is damaged or was "
            "replaced. Install or copy it again."
        )
    return path


def fetch_backbone(source: str) -> Path:
    """The file of a public backbone: `hf://OWNER/REPO[@REVISION][/FILE]`, a file or a folder."""
    if source.startswith(HUB_SCHEME):
        hub = HubSource.parse(source)
        file = hub.file or WEIGHTS_FILE
        return hub.fetch([file]) / file
    path = _file_at(Path(source).expanduser())
    if not path.is_file():
        raise WeightsError(f"The backbone's weights are missing: there is no {path}")
    return path


def _file_at(path: Path) -> Path:
    return path / WEIGHTS_FILE if path.is_dir() else path


def _cached_download(name: str, weights: Weights) -> Path:
    path = home() / "cache" / "weights" / f"{weights.sha256}.safetensors"
    if path.is_file() and sha256_of(path) == weights.sha256:
        return path
    with (
        downloading(weights.source, f"and save it as {path}"),
        tempfile.TemporaryDirectory(dir=home_folder("cache", "weights")) as scratch,
    ):
        fresh = _download_to(Path(scratch), weights.source, name)
        if not fresh.is_file() or sha256_of(fresh) != weights.sha256:
            raise WeightsError(
                f"{weights.source} gave no file with the SHA-256 that {name} records: it was cut "
                f"short, or the source has changed. Nothing was kept; run `ocularzoo pull {name}`."
            )
        fresh.replace(path)
    return path


def _download_to(folder: Path, source: str, label: str) -> Path:
    if source.startswith(HUB_SCHEME):
        hub = HubSource.parse(source)
        file = hub.file or WEIGHTS_FILE
        return (hub.snapshot([file], folder) / file).resolve()  # the snapshot holds only links
    download(source, folder / WEIGHTS_FILE, label)
    return folder / WEIGHTS_FILE
