"""Find, download and load a model of transformers, which is a folder of files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ocularzoo.errors import WeightsError
from ocularzoo.zoo.hub import HUB_SCHEME, HubSource

# Neither code nor pickles, nor the ONNX copies that lie beside many models.
_NEEDED, _ALSO = ("config.json", "*.safetensors"), ("*.json", "*.txt", "*.jinja")
# For `from_pretrained` on such a folder.
LOCAL_DATA_ONLY = {"trust_remote_code": False, "local_files_only": True}


def fetch_folder(source: str) -> Path:
    """`source` is a folder, or `hf://OWNER/REPO[@REVISION]`."""
    if source.startswith(HUB_SCHEME) and not (hub := HubSource.parse(source)).file:
        return hub.fetch(_NEEDED, _ALSO)
    if not Path(source, "config.json").expanduser().is_file():
        raise WeightsError(
            f"{source} is no folder with a config.json. A model on the Hub is hf://OWNER/REPO."
        )
    return Path(source).expanduser()


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Turn what transformers raises for a folder that it cannot use into a WeightsError."""
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise WeightsError(
            f"Cannot load the model in {folder}: {error}\nCheck that it is the right one, or fetch "
            "it anew."
        ) from error


def load_pretrained(
    auto_class: Any, folder: Path, dtype: Any, *, unused: tuple[str, ...] = (), **options: Any
) -> Any:
    """With every weight from the folder, and none of its code. Call it while `loading`.

    Only tensors whose names start with one of `unused` may be missing.
    """
    import transformers

    transformers.logging.disable_progress_bar()
    model, report = auto_class.from_pretrained(
        folder,
        dtype=dtype,
        use_safetensors=True,
        attn_implementation="sdpa",  # its config could name a kernel to download
        use_kernels=False,  # on a GPU it would download code for its layers, and run it
        **LOCAL_DATA_ONLY,
        **options,
        output_loading_info=True,
    )
    if missing := [name for name in report["missing_keys"] if not name.startswith(unused)]:
        # transformers has drawn them at random.
        raise ValueError(f"it lacks tensors, such as {min(missing)}")
    return model
