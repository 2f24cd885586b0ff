"""What every run over many photographs needs: each one's identity, and a tally."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ocularzoo.imaging.limits import check_file, reading
from ocularzoo.storage import sha256_of
from ocularzoo.workflows.results import Row

_EXAMPLES = 10


def content_hash(path: Path) -> str:
    """Raises InputError with the cause if the file cannot be read."""
    check_file(path)
    with reading():
        return sha256_of(path)


@dataclass
class Tally:
    """How many rows of a run have each status, and the first few of each."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[Row]] = field(default_factory=dict)

    def add(self, row: Row) -> None:
        self.counts[row["status"]] += 1
        if self.counts[row["status"]] <= _EXAMPLES:
            self.examples.setdefault(row["status"], []).append(row)
