"""An output folder: results.csv, and the journal that lets a run continue and repeat.

Every finished row is appended to the journal at once. results.csv is written from it, and holds
the latest row of every input that the folder has seen.
"""

import json
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.tables import FORMULA_STARTS, format_csv
from ocularzoo.storage import exclusive_folder, write_atomically

Row = dict[str, str]

RESULTS = "results.csv"
MASKS, OVERLAYS, EARLIER = "masks", "overlays", "earlier"
_JOURNAL = ".journal.jsonl"
_JOURNAL_FORMAT = 1


def is_output_folder(folder: Path) -> bool:
    """Whether a run wrote this folder, so that its pictures are not taken for photographs."""
    return folder.name in (MASKS, OVERLAYS) and os.path.lexists(folder.parent / _JOURNAL)


def location(path: Path) -> Path:
    """What identifies an input, however its folder is spelt."""
    try:
        return Path(os.path.realpath(path.parent), path.name)
    except ValueError:  # a NUL in a table's cell
        return path


class ResultsFolder:
    """Threads may record rows at once. Use `open_results`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._records: dict[str, dict[str, Any]] = {}
        self._turn = threading.Lock()
        journal = folder / _JOURNAL
        lines = journal.read_bytes().split(b"\n") if journal.exists() else [b""]
        for line in lines:
            try:
                record = json.loads(line)
            except ValueError:  # cut short by a kill or a full disk
                continue
            if record["format"] != _JOURNAL_FORMAT:
                raise OcularZooError(
                    f"{folder} was written by a newer OcularZoo; use another folder"
                )
            self._records[record["input"]] = record
        self._append("\n" if lines[-1] else "")

    def finished_row(self, path: Path, stamp: str) -> Row | None:
        """The earlier row, if the input and settings had this stamp and its files still exist."""
        record = self._records.get(str(location(path)))
        if record is None or record["stamp"] != stamp:
            return None
        outputs = (self.folder / name for name in record["outputs"])
        intact = all(output.is_file() and output.stat().st_size for output in outputs)
        return record["row"] if intact else None

    def record(
        self, path: Path, row: Row, stamp: str | None = None, files: dict[str, bytes] | None = None
    ) -> Row:
        """Write `files`, named relative to the folder, and then the row that refers to them."""
        for name, content in (files or {}).items():
            target = self.folder / name
            # The name holds the stamp, so a file that exists is this result, perhaps corrected.
            if not (target.is_file() and target.stat().st_size):
                target.parent.mkdir(exist_ok=True)
                write_atomically(target, content)
        # "./" keeps a name such as "=1+1.jpg" both a valid path and plain text in a spreadsheet.
        row = {"file": f"./{path}" if str(path).startswith(FORMULA_STARTS) else str(path), **row}
        record: dict[str, Any] = {
            "format": _JOURNAL_FORMAT,
            "input": str(location(path)),
            "stamp": stamp,
            "outputs": list(files or ()),
            "row": row,
        }
        with self._turn:
            self._append(json.dumps(record) + "\n")
            self._records[record["input"]] = record
        return row

    def write_table(self, order: list[Path]) -> None:
        """Write results.csv: the rows of earlier runs, then those of `order`."""
        position = {str(location(path)): index for index, path in enumerate(order)}
        inputs = sorted(self._records, key=lambda name: position.get(name, -1))
        rows = [self._records[name]["row"] for name in inputs]
        # Runs from different folders can spell different inputs alike.
        spellings = Counter(row["file"] for row in rows)
        rows = [
            row | {"file": name} if spellings[row["file"]] > 1 else row
            for name, row in zip(inputs, rows, strict=True)
        ]
        columns = list(dict.fromkeys(["file", "status", "reason", *(c for r in rows for c in r)]))
        content = format_csv(columns, rows).encode(errors="backslashreplace")
        table = self.folder / RESULTS
        earlier = table.read_bytes() if table.exists() else b""
        if not set(earlier.splitlines()) <= set(content.splitlines()):
            (self.folder / EARLIER).mkdir(exist_ok=True)
            written = table.stat().st_mtime_ns
            moment = time.strftime("%Y%m%d-%H%M%S", time.localtime(written // 10**9))
            write_atomically(
                self.folder / EARLIER / f"results-{moment}-{written % 10**9}.csv", earlier
            )
        write_atomically(table, content)

    def _append(self, text: str) -> None:
        with (self.folder / _JOURNAL).open("a", encoding="ascii") as journal:
            journal.write(text)


@contextmanager
def open_results(folder: Path, inputs: list[Path]) -> Iterator[ResultsFolder]:
    """Hold the folder for one run. results.csv is written even if the run is interrupted."""
    with exclusive_folder(folder):
        try:
            results = ResultsFolder(folder)
            try:
                yield results
            finally:
                results.write_table(inputs)
        except OSError as error:
            raise OSError(
                f"Cannot write to {folder}: {error.strerror or error}. Finished results are kept, "
                "and the same command continues from them."
            ) from error
