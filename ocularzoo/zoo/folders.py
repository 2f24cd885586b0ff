"""Find, download and load a model of transformers, which is a folder of files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Turn what transformers raises for a folder that it cannot use into a WeightsError."""
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise WeightsError(f"Cannot load the model in {folder}: {error}") from error


def load_pretrained(auto_class: Any, folder: Path, dtype: Any) -> Any:
    """With every weight from the folder, and none of its code. Call it while `loading`."""
    import transformers

    transformers.logging.disable_progress_bar()
    model, report = auto_class.from_pretrained(
        folder,
        dtype=dtype,
        use_safetensors=True,
        attn_implementation="sdpa",  # its config could name a kernel to download
        **LOCAL_DATA_ONLY,
        output_loading_info=True,
    )
    if report["missing_keys"]:  # transformers would draw them at random
        raise ValueError(f"it lacks tensors, such as {min(report['missing_keys'])}")
    return model
