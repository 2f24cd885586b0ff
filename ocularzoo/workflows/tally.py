"""The tally of a run over many photographs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ocularzoo.workflows.cells import Row

_EXAMPLES = 10


@dataclass
class Tally:
    """How many rows of a run have each status, and the first few of each."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[Row]] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Tally:
        tally = cls()
        for row in rows:
            tally.add(row)
        return tally

    def add(self, row: Row) -> None:
        self.counts[row["status"]] += 1
        if self.counts[row["status"]] <= _EXAMPLES:
            self.examples.setdefault(row["status"], []).append(row)
