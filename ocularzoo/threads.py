"""Work through many tasks on all cores, with few in memory at a time."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

# Each holds whole photographs in memory. The networks spread over any further cores.
_MOST_WORKERS = 16
_Task = TypeVar("_Task")
_Outcome = TypeVar("_Outcome")


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)


def in_batches(tasks: Iterable[_Task], size: int) -> Iterator[list[_Task]]:
    remaining = iter(tasks)
    while batch := list(islice(remaining, size)):
        yield batch


def in_threads(
    work: Callable[[_Task], _Outcome], tasks: Iterable[_Task], workers: int
) -> Generator[_Outcome, None, None]:
    """Outcomes in order. A worker reads, computes and writes, so one's disk time is another's
    computing time; the libraries that do the computing release the interpreter's lock.
    With no workers, the caller does the work.
    """
    if not workers:
        yield from map(work, tasks)
        return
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
