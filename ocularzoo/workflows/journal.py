"""The append-only record of an output folder, which lets a run continue and repeat.

Only each input's place in the file is kept in memory, so a cohort of any size fits.
"""

import json
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ocularzoo.errors import OcularZooError

JOURNAL = ".journal.jsonl"
_FORMAT = 1

Record = dict[str, Any]


class Journal:
    """The latest record of every `input`. Threads may append at once."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL
        self._offsets: dict[str, int] = {}
        self._turn = threading.Lock()
        with self._path.open("a+b") as file:
            file.seek(0)
            offset = 0
            for line in file:
                self._index(line, offset)
                offset += len(line)

    def _index(self, line: bytes, offset: int) -> None:
        try:
            record = json.loads(line)
        except ValueError:  # cut short by a kill or a full disk
            return
        if record["format"] != _FORMAT:
            raise OcularZooError(
                f"{self._path.parent} was written by a newer OcularZoo; use another folder"
            )
        self._place(record, offset)

    def _place(self, record: Record, offset: int) -> None:
        self._offsets.pop(record.get("was", ""), None)
        self._offsets[record["input"]] = offset

    def inputs(self) -> list[str]:
        with self._turn:
            return list(self._offsets)

    def latest(self, name: str) -> Record | None:
        return next(self.read([name]), None)

    def read(self, names: Iterable[str]) -> Iterator[Record]:
        with self._path.open("rb") as file:
            for offset in map(self._offsets.get, names):
                if offset is not None:
                    file.seek(offset)
                    yield json.loads(file.readline())

    def append(self, record: Record) -> None:
        line = json.dumps({"format": _FORMAT, **record}, separators=(",", ":")).encode() + b"\n"
        with self._turn:
            with self._path.open("a+b") as file:
                offset = file.tell()
                file.seek(max(offset - 1, 0))
                torn = file.read(1) not in (b"", b"\n")  # by a disk that was full a moment ago
                file.write(b"\n" * torn + line)
            self._place(record, offset + torn)

    def rename(self, old: str, new: str) -> None:
        for record in list(self.read([old])):
            self.append(record | {"input": new, "was": old})
