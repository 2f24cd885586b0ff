"""Exported graphs, made on first use and kept in the cache."""

import hashlib
import logging
from pathlib import Path

from ocularzoo import __version__
from ocularzoo.errors import OcularZooError
from ocularzoo.storage import home, home_folder, writing_at_home
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.weights import fetch_weights


def fingerprint(entry: Entry) -> str:
    """Changes with anything that changes the entry's results."""
    path = entry.config_path
    # Following `_base_` would take mmengine, so a Python config counts with all it may build on.
    bases = [*path.parent.glob("*.py"), *path.parent.parent.glob("_base_/**/*.py")]
    try:
        files = [path, *sorted(bases)] if path.suffix == ".py" else [path]
        config = b"".join(file.read_bytes() for file in files)
    except OSError as error:
        raise OcularZooError(f"The config of {entry.name} cannot be read: {error}") from error
    sha256 = entry.weights and entry.weights.sha256
    settings = (
        __version__,
        sha256,
        entry.status,
        entry.classes,
        entry.preprocessing,
        entry.threshold,
        entry.windows,
    )
    return hashlib.sha256(repr(settings).encode() + config).hexdigest()


def cached_graph(entry: Entry, *, rebuild: bool = False) -> Path:
    """The path of the entry's ONNX graph."""
    fetch_weights(entry)
    path = home() / "cache" / "graphs" / f"{entry.name}-{fingerprint(entry)[:16]}.onnx"
    if rebuild or not path.is_file():
        logging.getLogger("ocularzoo").info("Compiling %s; this happens once.", entry.name)
        home_folder("cache", "graphs")
        from ocularzoo.predict.export import export_onnx

        with writing_at_home(path.parent):
            export_onnx(entry, path, batched=False)
    return path
