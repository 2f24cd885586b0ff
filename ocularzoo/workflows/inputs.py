"""From the files, folders and tables that a user names to a list of photographs."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.folders import list_files
from ocularzoo.imaging.tables import TABLE_SUFFIXES, read_column
from ocularzoo.workflows.results import is_output_folder, location

_PATH_HEADINGS = ("file", "path", "file path", "image path", "file name", "image", "photo")


def collect_inputs(inputs: Iterable[Path]) -> list[Path]:
    """Each photograph once, in order. One that is missing stays in, to be reported.

    Raises:
        OcularZooError: If a table cannot be read, or nothing that was named exists.
    """
    inputs = list(inputs)
    named = ", ".join(map(str, inputs[:5]))
    if not any(map(os.path.lexists, inputs)):
        raise OcularZooError(f"No such file or folder: {named}")
    by_location: dict[Path, Path] = {}
    for source in inputs:
        for path in _expand(source):
            by_location.setdefault(location(path), path)
    if not by_location:
        raise OcularZooError(f"Found no photographs in {named}")
    return list(by_location.values())


def _expand(source: Path) -> Iterator[Path]:
    if os.path.isdir(source):
        yield from list_files(source, skip=is_output_folder)
    elif source.suffix.lower() in TABLE_SUFFIXES:
        for line, cell in read_column(source, _PATH_HEADINGS).items():
            cell = cell or f"(row {line} of {source.name} names no file)"
            path = source.parent / cell
            yield path if os.path.lexists(path) else source.parent / cell.replace("\\", "/")
    else:
        yield source
