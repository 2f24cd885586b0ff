"""Find or download an entry's weights, and hold them to their SHA-256."""

import hashlib
import os
import re
from pathlib import Path

from ocularzoo.errors import WeightsError
from ocularzoo.storage import PACKAGE_DIR, atomic_path, home, home_folder, sha256_of
from ocularzoo.zoo.entry import PACKAGE_SCHEME, Entry, Weights

WEIGHTS_FILE = "model.safetensors"
HUB_SOURCE = re.compile(r"hf://(?P<repo>[^/@]+/[^/@]+)(@(?P<revision>[^/]+))?(/(?P<file>.+))?")
BACKBONES_VARIABLE = "OCULARZOO_BACKBONES"
_TIMEOUT_S = 300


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
    if weights.source.startswith(("https://", "http://", "hf://")):
        return _cached_download(entry.name, weights)
    if weights.source.startswith(PACKAGE_SCHEME):
        path = PACKAGE_DIR / "weights" / weights.source.removeprefix(PACKAGE_SCHEME)
    else:
        path = entry.folder / Path(weights.source).expanduser()
    path = path / WEIGHTS_FILE if path.is_dir() else path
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
    """The file of a public backbone: `hf://OWNER/REPO[@REVISION][/FILE]`, a file or a folder.

    A Hub source is looked for in `$OCULARZOO_BACKBONES/REPO`, and in the caches, before it is
    downloaded.
    """
    hub = HUB_SOURCE.fullmatch(source)
    if hub is None:
        path = Path(source).expanduser()
        path = path / WEIGHTS_FILE if path.is_dir() else path
        if not path.is_file():
            raise WeightsError(f"The backbone's weights are missing: there is no {path}")
        return path
    from huggingface_hub import try_to_load_from_cache

    name, file = hub["repo"].partition("/")[2], hub["file"] or WEIGHTS_FILE
    folder = os.environ.get(BACKBONES_VARIABLE)
    key = hashlib.sha256(source.encode()).hexdigest()[:16]
    cached = home() / "cache" / "backbones" / f"{key}{Path(file).suffix}"
    for found in (
        folder and Path(folder, name, file).expanduser(),
        cached,
        try_to_load_from_cache(hub["repo"], file, revision=hub["revision"]),
    ):
        if isinstance(found, str | Path) and os.path.isfile(found):  # noqa: PTH113
            return Path(found)
    home_folder("cache", "backbones")
    with atomic_path(cached) as partial:
        try:
            _download(*_locate(source), partial, label=name)
        except _DownloadError as error:
            raise WeightsError(
                f"Cannot download the backbone {source}: {error} Or save it as DIR/{name}/{file} "
                f"and set {BACKBONES_VARIABLE}=DIR."
            ) from error
    return cached


def _cached_download(name: str, weights: Weights) -> Path:
    path = home() / "cache" / "weights" / f"{weights.sha256}.safetensors"
    if path.is_file() and sha256_of(path) == weights.sha256:
        return path
    home_folder("cache", "weights")
    with atomic_path(path) as partial:
        try:
            _download(*_locate(weights.source), partial, label=name)
        except _DownloadError as error:
            raise WeightsError(
                f"Cannot download {name} from {weights.source}: {error} Or fetch the file on "
                f"another machine and save it as {path}"
            ) from error
        if sha256_of(partial) != weights.sha256:
            raise WeightsError(
                f"The download of {name} does not have the SHA-256 on record: it was cut short, "
                f"or {weights.source} has changed. Nothing was kept; run `ocularzoo pull {name}`."
            )
    return path


class _DownloadError(Exception):
    pass


def _locate(source: str) -> tuple[str, str | None]:
    """The URL, and the token that it needs."""
    if not source.startswith("hf://"):
        return source, None
    hub = HUB_SOURCE.fullmatch(source)
    if hub is None:
        raise _DownloadError("a Hub source has the form hf://OWNER/REPO[@REVISION]/FILE.")
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
        raise _DownloadError("HF_HUB_OFFLINE is set. Unset it.")
    from huggingface_hub import get_token, hf_hub_url

    url = hf_hub_url(hub["repo"], hub["file"] or WEIGHTS_FILE, revision=hub["revision"])
    return url, get_token()


def _download(url: str, token: str | None, target: Path, label: str) -> None:
    import http.client
    import urllib.error
    import urllib.request

    from tqdm import tqdm

    request = urllib.request.Request(url, headers={"User-Agent": "ocularzoo"})
    if token:  # it must not follow a redirect to another host
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    try:
        with (
            urllib.request.urlopen(request, timeout=_TIMEOUT_S) as response,
            target.open("wb") as file,
            tqdm(desc=label, total=response.length, unit="B", unit_scale=True) as progress,
        ):
            while chunk := response.read(2**18):
                progress.update(file.write(chunk))
            if response.length:  # what was announced and never came
                raise _DownloadError("the download was cut short. Try again.")
    except urllib.error.HTTPError as error:
        advice = "Check the source."
        if error.code in (401, 403):
            advice = "For gated or private weights on the Hub, accept their terms and set HF_TOKEN."
        raise _DownloadError(f"the server answered {error.code}. {advice}") from error
    except (
        urllib.error.URLError,
        http.client.HTTPException,
        ConnectionError,
        TimeoutError,
    ) as error:
        raise _DownloadError(f"{error}. Check the connection and try again.") from error
