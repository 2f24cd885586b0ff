"""From the files, folders and tables that a user names to a list of photographs."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.folders import list_files, location
from ocularzoo.imaging.photo_tables import read_photo_table
from ocularzoo.imaging.tables import TABLE_SUFFIXES
from ocularzoo.workflows.results import is_output_folder


def collect_inputs(
    inputs: Iterable[Path], columns: Mapping[str, Sequence[str]] | None = None
) -> dict[Path, dict[str, str]]:
    """Each photograph once, in order. One that is missing stays in, to be reported.

    With it come a table's filled cells under any of `columns`, a name for each list of headings.

    Raises:
        OcularZooError: If a table cannot be read, or nothing that was named exists.
    """
    inputs = list(inputs)
    named = ", ".join(map(str, inputs[:5]))
    if not any(map(os.path.lexists, inputs)):
        raise OcularZooError(f"No such file or folder: {named}")
    by_location: dict[str, tuple[Path, dict[str, str]]] = {}
    for source in inputs:
        for path, cells in _expand(source, columns or {}):
            _, known = by_location.setdefault(str(location(path)), (path, {}))
            for name, cell in cells.items():
                if known.setdefault(name, cell) != cell:
                    raise InputError(
                        f"{source}: {path} has both {known[name]!r} and {cell!r} as its {name}"
                    )
    if not by_location:
        raise OcularZooError(f"Found no photographs in {named}")
    return dict(by_location.values())


def _expand(
    source: Path, columns: Mapping[str, Sequence[str]]
) -> Iterator[tuple[Path, dict[str, str]]]:
    if source.is_dir():
        yield from ((path, {}) for path in list_files(source, skip=is_output_folder))
    elif source.suffix.lower() in TABLE_SUFFIXES:
        rows = list(read_photo_table(source, columns))
        if missing := [name for name in columns if not any(name in cells for _, cells in rows)]:
            # A heading that was not recognised must not pass unnoticed.
            logging.getLogger("ocularzoo").warning(
                "%s has no column headed %s; going on without.",
                source,
                " or ".join(missing),
            )
        for path, cells in rows:
            yield path, {name: cell for name, cell in cells.items() if cell}
    else:
        yield source, {}
