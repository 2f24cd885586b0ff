"""Read CSV and xlsx tables as people save them, and write CSV that spreadsheets keep as text."""

import csv
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import ParseError

from ocularzoo.errors import InputError
from ocularzoo.imaging.limits import check_file

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_HEADER_SEARCH_ROWS = 20
_FLAGS = {"1": True, "yes": True, "true": True, "0": False, "no": False, "false": False}
_WORKBOOK_ERRORS = (
    EOFError,
    LookupError,
    ParseError,
    RuntimeError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


class MissingColumnError(InputError):
    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


def read_rows(
    path: Path, columns: Mapping[str, Sequence[str]], required: Iterable[str] = ()
) -> dict[int, dict[str, str]]:
    """By row number, each column's cell; no blank rows.

    `columns` maps a name to the headings that the column may have. The first column and the
    `required` ones must exist, and the others are left out if they do not. Letter case, spaces and
    punctuation in headings do not matter, nor do lines above the header.

    Raises:
        InputError: Naming the table, if it is unreadable, ambiguous or lacks a column.
    """
    lacking = next(iter(columns))
    try:
        check_file(path)
        for rows, fault in _readings(path):
            header = _find_header(rows, columns[lacking])
            if header is not None:
                if fault:
                    raise InputError(fault)
                absent = [n for n in required if _find_header([rows[header]], columns[n]) is None]
                if not absent:
                    return _rows_below(rows, header, columns)
                lacking = absent[0]
                break
    except UnicodeDecodeError:
        raise InputError(f"{path}: the text is not UTF-8; save it as 'CSV UTF-8' or xlsx") from None
    except (InputError, OSError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error
    headings = " or ".join(repr(heading.strip()) for heading in columns[lacking])
    raise MissingColumnError(f"{path}: no column is headed {headings}", lacking)


def as_flag(cell: str, place: str) -> bool:
    """Raises InputError, naming the `place`, for a cell that is neither yes nor no."""
    word = unicodedata.normalize("NFKC", cell).casefold().rstrip(".")
    with suppress(ValueError):
        word = f"{float(word.replace(',', '.')):g}"
    if word not in _FLAGS:
        raise InputError(f"{place}: expected 0 or 1, but the cell holds {cell!r}")
    return _FLAGS[word]


def listed_phrases(cell: str) -> set[str]:
    """Those between a cell's commas, semicolons or bars, full-width ones too."""
    parts = re.split("[,;|]", unicodedata.normalize("NFKC", cell))
    return {" ".join(part.split()).rstrip(".") for part in parts} - {""}


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """UTF-8 in which missing values are empty and no text can run as a formula."""
    # A file name that is no valid Unicode must not stop the table that mentions it.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for row in rows:
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
                for cell in map(row.get, columns)
            )


def _readings(path: Path) -> Iterator[tuple[list[list[str]], str | None]]:
    """The rows of each sheet, or as each separator would split them, with any fault in them."""
    if path.suffix.lower() == ".xlsx":
        yield from ((rows, None) for rows in _sheets(path))
        return
    text = path.read_text(encoding="utf-8-sig")
    # The likeliest first: a table of one column has its heading under any separator.
    for separator in sorted(",;\t|", key=lambda mark: -text.count(mark, 0, 10_000)):
        read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
        rows = list(read(io.StringIO(text)))
        spans_lines = '"' in text and any("\n" in cell for row in rows for cell in row)
        yield rows, _open_quote(read(io.StringIO(text), strict=True)) if spans_lines else None


def _open_quote(rows: Iterator[list[str]]) -> str | None:
    """A quote that is never closed swallows the rows below it."""
    whole = 0
    try:
        for _ in rows:
            whole += 1
    except csv.Error:
        return f"row {whole + 1} has a quotation mark that does not close its cell"
    return None


def _sheets(path: Path) -> Iterator[list[list[str]]]:
    import openpyxl

    try:
        with path.open("rb") as file:
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True):
                sheet.reset_dimensions()  # some programs state too few rows or columns
                rows = [
                    ["" if cell is None else str(cell) for cell in row]
                    for row in sheet.iter_rows(values_only=True)
                ]
                width = max(map(len, rows), default=0)
                yield [row + [""] * (width - len(row)) for row in rows]
    except _WORKBOOK_ERRORS as error:
        raise InputError(f"the workbook is damaged or is no xlsx file: {error}") from error


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading)).casefold()


def _find_header(rows: list[list[str]], headings: Sequence[str]) -> int | None:
    """The row that holds a heading. A title may read like one, but the header is wider."""
    top = [[_plain(cell) for cell in row] for row in rows[:_HEADER_SEARCH_ROWS]]
    found = [i for name in headings for i, row in enumerate(top) if _plain(name) in row]
    return max(found, key=lambda index: sum(map(bool, top[index])), default=None)


def _rows_below(
    rows: list[list[str]], header_row: int, columns: Mapping[str, Sequence[str]]
) -> dict[int, dict[str, str]]:
    header = rows[header_row]
    plain = [_plain(cell) for cell in header]
    places = {}
    for name, headings in columns.items():
        if heading := next((h for h in headings if _plain(h) in plain), None):
            if plain.count(_plain(heading)) > 1:
                raise InputError(f"two columns are headed {heading.strip()!r}")
            places[name] = plain.index(_plain(heading))
    cells = {}
    for line, row in enumerate(rows[header_row + 1 :], start=header_row + 2):
        if row == header or not "".join(row).strip():
            continue
        if "".join(row[len(header) :]).strip():
            raise InputError(f"row {line} has more cells than the header; quote its separators")
        cells[line] = {name: "".join(row[i : i + 1]).strip() for name, i in places.items()}
    return cells
