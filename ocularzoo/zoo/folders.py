"""Find or download a model of transformers, which is a folder of files."""

import os
from pathlib import Path

from ocularzoo.errors import WeightsError
from ocularzoo.zoo.weights import BACKBONES_VARIABLE, HUB_SOURCE

# Neither code nor pickles, nor the ONNX copies that lie beside many models.
_FILES = ["*.json", "*.txt", "*.jinja", "*.safetensors"]
# For `from_pretrained` on such a folder.
LOCAL_DATA_ONLY = {"trust_remote_code": False, "local_files_only": True}


def fetch_folder(source: str) -> Path:
    """`source` is a folder, or `hf://OWNER/REPO[@REVISION]`.

    The latter is looked for in `$OCULARZOO_BACKBONES/REPO` and in the Hub's cache, and only then
    downloaded.
    """
    hub = HUB_SOURCE.fullmatch(source)
    if hub is None:
        if not Path(source, "config.json").expanduser().is_file():
            raise WeightsError(
                f"{source} is no folder with a config.json. A model on the Hub is hf://OWNER/REPO."
            )
        return Path(source).expanduser()
    name, own = hub["repo"].partition("/")[2], os.environ.get(BACKBONES_VARIABLE)
    if own and Path(own, name, "config.json").expanduser().is_file():
        return Path(own, name).expanduser()
    from httpx2 import HTTPError
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    constants.HF_HUB_DISABLE_TELEMETRY = True

    def snapshot(*, offline: bool) -> Path:
        repo, revision = hub["repo"], hub["revision"]
        return Path(
            snapshot_download(
                repo, revision=revision, allow_patterns=_FILES, local_files_only=offline
            )
        )

    try:
        try:
            return snapshot(offline=True)
        except LocalEntryNotFoundError:
            return snapshot(offline=False)
    except (OSError, HTTPError) as error:
        raise WeightsError(
            f"Cannot download {source}: {str(error).splitlines()[0]}\nCheck the connection; a "
            f"gated model needs HF_TOKEN. Or save it as DIR/{name}/ and set "
            f"{BACKBONES_VARIABLE}=DIR."
        ) from error
