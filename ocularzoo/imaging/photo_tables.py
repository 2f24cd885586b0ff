"""Tables that list photographs: one to a row, or a patient's left and right."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ocularzoo.imaging.sides import patient_id
from ocularzoo.imaging.tables import MissingColumnError, read_rows

IDENTITY_HEADINGS = {
    "patient": tuple(
        f"{person} {suffix}"
        for person in ("patient", "subject", "participant")
        for suffix in ("", "id", "no", "number", "name")
    ),
    "eye": ("eye", "laterality", "side"),
}
LABEL_HEADINGS = ("label", "labels", "diagnosis", "diagnoses", "class", "classes")
_PATH_HEADINGS = ("file", "path", "file path", "image path", "file name", "image", "photo")
_SIDE_HEADINGS = {
    side: tuple(
        f"{word} {noun}" for word in words for noun in ("file", "fundus", "image", "", "eye")
    )
    for side, words in (("L", ("left", "os")), ("R", ("right", "od")))
}
# As R, pandas, SQL and Excel write a missing value.
_EMPTY = ("", "NA", "NAN", "NULL", "N/A", "#N/A")

_Listed = tuple[Path, dict[str, str]]


def read_photo_table(
    table: Path, columns: Mapping[str, Sequence[str]], required: Iterable[str] = ()
) -> list[_Listed]:
    """Each photograph, with its cells under any of `columns`.

    A photograph from a row of two also has the cells `patient`, `eye` and `pair`.
    """
    return [listed for _, listed in read_numbered_photos(table, columns, required)]


def read_numbered_photos(
    table: Path, columns: Mapping[str, Sequence[str]], required: Iterable[str] = ()
) -> list[tuple[int, _Listed]]:
    """As `read_photo_table`, each after the number of its row."""
    try:
        return list(read_photo_rows(table, columns, required).items())
    except MissingColumnError as error:
        if error.name != "file":
            raise
        try:
            return list(_pairs(table, columns, required))
        except MissingColumnError as of_pairs:
            raise (error if of_pairs.name in _SIDE_HEADINGS else of_pairs) from None


def read_photo_rows(
    table: Path, columns: Mapping[str, Sequence[str]], required: Iterable[str] = ()
) -> dict[int, _Listed]:
    """Of a table with one photograph to a row, by row number."""
    rows = read_rows(table, {"file": _PATH_HEADINGS, **columns}, required)
    return {
        n: (cell_path(table, n, cells.pop("file")), _tidied(cells)) for n, cells in rows.items()
    }


def _pairs(
    table: Path, columns: Mapping[str, Sequence[str]], required: Iterable[str]
) -> Iterator[tuple[int, _Listed]]:
    wanted = {name: headings for name, headings in columns.items() if name != "eye"}
    wanted["patient"] = (*IDENTITY_HEADINGS["patient"], "id")
    rows = read_rows(table, {**_SIDE_HEADINGS, **wanted}, [*_SIDE_HEADINGS, *required])
    for line, row in rows.items():
        cells = _tidied(row)
        files = {side: cell for side in _SIDE_HEADINGS if (cell := cells.pop(side))} or {"L": ""}
        paths = {side: cell_path(table, line, cell) for side, cell in files.items()}
        cells["patient"] = cells.get("patient") or str(next(iter(paths.values())))
        for side, path in paths.items():
            yield line, (path, cells | {"eye": side, "pair": "yes"})


def cell_path(table: Path, line: int, cell: str) -> Path:
    cell = cell or f"(row {line} of {table.name} names no file)"
    path = table.parent / cell
    return path if os.path.lexists(path) else table.parent / cell.replace("\\", "/")


def _tidied(cells: Mapping[str, str]) -> dict[str, str]:
    tidy = {name: "" if cell.upper() in _EMPTY else cell for name, cell in cells.items()}
    return tidy | {name: patient_id(tidy[name]) for name in ("patient", "subject") if name in tidy}
