"""Every model: those that ship, those of installed plugins, and the user's own."""

import difflib
import importlib.metadata
import importlib.util
import logging
from collections.abc import Iterator
from pathlib import Path

from ocularzoo.errors import OcularZooError
from ocularzoo.storage import configs_dir, home
from ocularzoo.zoo.entry import METAFILE, Entry, Origin, read_metafile
from ocularzoo.zoo.weights import fetch_weights

ENTRY_POINT_GROUP = "ocularzoo.models"

_log = logging.getLogger("ocularzoo")


def list_entries() -> list[Entry]:
    """A broken metafile or a name that is taken is logged and passed over."""
    return list(_entries())


def find_entry(name: str) -> Entry:
    names = []
    for entry in _entries():
        if entry.name == name:
            return entry
        names.append(entry.name)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f"Did you mean {close[0]!r}? " if close else ""
    raise OcularZooError(f"No model is named {name!r}. {hint}`ocularzoo list` shows them all.")


def with_base(entry: Entry) -> list[Entry]:
    """The entry, and the one that it builds on, if any."""
    if entry.builds_on is None:
        return [entry]
    try:
        base = find_entry(entry.builds_on)
    except OcularZooError as error:
        raise OcularZooError(f"{entry.name} builds on another model. {error}") from error
    if base.builds_on:
        raise OcularZooError(f"{entry.name} builds on {base.name}, which itself builds on a model")
    return [entry, base]


def is_zoo_name(text: str) -> bool:
    """Whether an argument that may be a file or a model means the latter."""
    path = Path(text)
    return path.name == text and not path.suffix and not path.is_file()


def weights_path(checkpoint: str) -> Path:
    """Of a file, or of a model in the zoo."""
    return fetch_weights(find_entry(checkpoint)) if is_zoo_name(checkpoint) else Path(checkpoint)


def _entries() -> Iterator[Entry]:
    taken: set[str] = set()
    for path, origin in _metafiles():
        try:
            entries = read_metafile(path, origin)
        except OcularZooError as error:
            _log.warning("%s", error)
            continue
        for entry in entries:
            if entry.name in taken:
                _log.warning("Passed over %r in %s: that name is taken", entry.name, path)
            else:
                taken.add(entry.name)
                yield entry


def _metafiles() -> Iterator[tuple[Path, Origin]]:
    for path in sorted(configs_dir().glob(f"*/{METAFILE}")):
        yield path, "ocularzoo"
    for point in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP):
        # Finding a package does not import it, so a plugin cannot slow `list` down.
        spec = importlib.util.find_spec(point.module.partition(".")[0])
        if spec is None or not spec.submodule_search_locations:
            _log.warning("Passed over the plugin %r: %s is no package", point.name, point.module)
            continue
        root = next(iter(spec.submodule_search_locations))
        yield Path(root, *point.module.split(".")[1:], METAFILE), "plugin"
    for path in sorted(home().glob(f"zoo/[!.]*/{METAFILE}")):
        yield path, "user"
