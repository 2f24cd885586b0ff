"""An output folder: masks, overlays, and tables that are written from its journal.

results.csv holds the latest row of every input that the folder has seen.
"""

import os
import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.folders import location
from ocularzoo.imaging.limits import content_hash
from ocularzoo.imaging.tables import write_csv
from ocularzoo.storage import atomic_path, exclusive_folder, remove_unfinished, write_atomically
from ocularzoo.workflows.cells import Row, without_notes
from ocularzoo.workflows.journal import JOURNAL, Journal, Record
from ocularzoo.workflows.names import output_stem, spelling

RESULTS = "results.csv"
FORMAT_COLUMN, _FORMAT = "format_version", 1
MASKS, OVERLAYS, EARLIER = "masks", "overlays", "earlier"
_REFRESH_SECONDS = 5
_OWN_COLUMNS = {"flags": "analyze", "gaze": "tao", "truth": "validate"}


def is_output_folder(folder: Path) -> bool:
    """Whether a run wrote this folder, so that its pictures are not taken for photographs."""
    return folder.name in (MASKS, OVERLAYS) and os.path.lexists(folder.parent / JOURNAL)


class Lookup(NamedTuple):
    """An input's hash, the stem of its outputs, and its row if that is finished."""

    content: str
    stem: str
    finished: Row | None


class ResultsFolder:
    """Threads may record rows at once. Use `open_results`."""

    def __init__(
        self, folder: Path, inputs: Sequence[Path], subject: str, root: Path | None
    ) -> None:
        self.folder, self._root = folder, root
        self._subject = subject
        self._journal = Journal(folder)
        for record in self._journal.read(self._journal.inputs()[:1]):
            if ("file" in record["row"]) != (subject == "file"):
                raise OcularZooError(
                    f"{folder} holds results of another kind, without one row per {subject}. "
                    "Choose another folder."
                )
        self._position = {str(location(path)): index for index, path in enumerate(inputs)}
        self._written: set[str] = set()
        self._next_refresh = time.monotonic() + _REFRESH_SECONDS
        others = (name for name in self._journal.inputs() if name not in self._position)
        self._heirless: dict[str | None, list[str]] = {}
        for record in self._journal.read(others):
            photos = record["row"].get("_photos", [])
            is_gone = not any(map(os.path.lexists, photos or [record["input"]]))
            for mark in [record["row"].get("_content")] if is_gone else photos:
                self._heirless.setdefault(mark, []).append(record["input"])

    def follow_move(self, path: Path, *marks: str) -> None:
        """A new input takes over the row of an earlier one that is not in this run.

        That one is gone and had a mark as its note `_content`, or has one among its `_photos`.
        """
        name = str(location(path))
        for mark in marks:
            if mark in self._heirless and self._journal.latest(name) is None:
                with suppress(IndexError):  # other copies took them all
                    self._journal.rename(self._heirless[mark].pop(0), name)

    def look_up(self, path: Path, settings: Sequence[object]) -> Lookup:
        """Raises InputError with the cause if the file cannot be read."""
        content = content_hash(path)
        self.follow_move(path, content)
        stem = output_stem(path, content, *settings)
        return Lookup(content, stem, self.finished_row(path, stem))

    def latest_row(self, path: Path) -> Row:
        record = self._journal.latest(str(location(path)))
        return record["row"] if record else {}

    def require_command(self, command: str, paths: Iterable[Path]) -> None:
        """Only a prediction's rows may be replaced by those of another command."""
        for row in map(self.latest_row, paths):
            for column, other in _OWN_COLUMNS.items():
                if column in row and other != command:
                    raise OcularZooError(
                        f"{self.folder} holds an analysis of these photographs by `{other}`, "
                        f"whose rows `{command}` would replace. Choose another folder."
                    )

    def finished_row(self, path: Path, stamp: str) -> Row | None:
        """The earlier row, if the input and settings had this stamp and its files still exist."""
        record = self._journal.latest(str(location(path)))
        if record is None or record["stamp"] != stamp:
            return None
        return record["row"] if all(map(self.holds, record["outputs"])) else None

    def holds(self, name: str) -> bool:
        target = self.folder / name
        return target.is_file() and target.stat().st_size > 0

    def save(self, files: Mapping[str, bytes]) -> None:
        """A name holds its result's stamp, so a file that exists is that, perhaps corrected."""
        for name, content in files.items():
            if not self.holds(name):
                (self.folder / name).parent.mkdir(exist_ok=True)
                write_atomically(self.folder / name, content)

    def record(
        self, path: Path, row: Row, stamp: str | None = None, outputs: Iterable[str] = ()
    ) -> Row:
        """Add the row that refers to the saved `outputs`."""
        notes = {name: note for name, note in self.latest_row(path).items() if name[0] == "_"}
        shown = path.relative_to(self._root) if self._root else path
        row = {self._subject: spelling(shown), **notes, **row}
        self._journal.append(
            {"input": str(location(path)), "stamp": stamp, "outputs": list(outputs), "row": row}
        )
        return row

    def rows(self) -> Iterator[Row]:
        """Those of earlier runs, then those of this run's inputs in their order."""
        records = self._journal.read(self._ordered_inputs())
        return (record["row"] | {"_input": record["input"]} for record in records)

    def _ordered_inputs(self) -> list[str]:
        return sorted(self._journal.inputs(), key=lambda name: self._position.get(name, -1))

    def watch(
        self, rows: Iterable[Row], label: str, progress: bool = True, unit: str = "photo"
    ) -> Iterator[Row]:
        """Pass on the inputs' rows as they finish, with any progress bar and a fresh table."""
        for row in tqdm(rows, label, len(self._position), unit=unit, disable=not progress):
            yield row
            self.refresh()

    def refresh(self) -> None:
        """Bring results.csv up to date now and then, so that even a killed run leaves one."""
        if (start := time.monotonic()) >= self._next_refresh:
            self.write_results()
            self._next_refresh = start + max(_REFRESH_SECONDS, 100 * (time.monotonic() - start))

    def write_results(self) -> None:
        inputs = self._ordered_inputs()
        columns = dict.fromkeys([self._subject, "status", "reason"])
        spellings: Counter[str] = Counter()
        for record in self._journal.read(inputs):
            columns |= record["row"]
            spellings[record["row"][self._subject]] += 1

        def cells(record: Record) -> Row:
            # Runs from different folders can spell different inputs alike.
            is_shared = spellings[record["row"][self._subject]] > 1
            name = record["input"] if is_shared else record["row"][self._subject]
            return record["row"] | {self._subject: name, FORMAT_COLUMN: _FORMAT}

        rows = map(cells, self._journal.read(inputs))
        self.write_table(RESULTS, [*without_notes(columns), FORMAT_COLUMN], rows)

    def write_table(self, name: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
        """A table from before this run that would lose a line is first copied to earlier/."""
        table = self.folder / name
        with atomic_path(table) as partial:
            write_csv(partial, columns, rows)
            if name not in self._written and table.exists() and _lines(table) - _lines(partial):
                self.keep_earlier(table)
                self._written.add(name)
            elif not table.exists():
                self._written.add(name)

    def keep_earlier(self, file: Path) -> None:
        """Copy a file that is about to be replaced to earlier/, under the time of its writing."""
        (self.folder / EARLIER).mkdir(exist_ok=True)
        seconds, fraction = divmod(file.stat().st_mtime_ns, 10**9)
        moment = time.strftime("%Y%m%d-%H%M%S", time.localtime(seconds))
        name = f"{file.stem}-{moment}-{fraction}{file.suffix}"
        with atomic_path(self.folder / EARLIER / name) as copy:
            shutil.copyfile(file, copy)


def _lines(path: Path) -> set[int]:
    with path.open("rb") as file:
        return {hash(line.rstrip()) for line in file}


@contextmanager
def open_results(
    folder: Path, inputs: Sequence[Path], subject: str = "file", root: Path | None = None
) -> Iterator[ResultsFolder]:
    """Hold the folder for one run. results.csv is written even if the run is interrupted.

    `subject` heads the first column: what a row is about. Inputs are named from `root`, if given.
    """
    with exclusive_folder(folder):
        try:
            for name in (MASKS, OVERLAYS, EARLIER):
                remove_unfinished(folder / name)
            results = ResultsFolder(folder, inputs, subject, root)
            try:
                yield results
            finally:
                results.write_results()
        except OSError as error:
            raise OSError(
                f"Cannot write to {folder}: {error.strerror or error}. Finished results are kept, "
                "and the same command continues from them."
            ) from error
