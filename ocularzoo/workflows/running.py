"""Work through many photographs on all cores, with little in memory at a time."""

import os
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from ocularzoo.imaging.limits import check_file, reading
from ocularzoo.storage import sha256_of
from ocularzoo.workflows.results import Row

# Each holds whole photographs in memory. The networks spread over any further cores.
_MOST_WORKERS = 16
_EXAMPLES = 10
_Task = TypeVar("_Task")
_Outcome = TypeVar("_Outcome")


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)


def in_threads(
    work: Callable[[_Task], _Outcome], tasks: Iterable[_Task], workers: int
) -> Generator[_Outcome, None, None]:
    """Outcomes in order. A worker reads, computes and writes, so one's disk time is another's
    computing time; the libraries that do the computing release the interpreter's lock.
    """
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[_Outcome]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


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
