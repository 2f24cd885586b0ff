"""Work through many tasks on all cores, with few in memory at a time."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

# Each holds whole photographs in memory. The networks spread over any further cores.
_MOST_WORKERS = 16


def default_workers() -> int:
    return min(os.process_cpu_count() or 1, _MOST_WORKERS)


def in_threads[Task, Outcome](
    work: Callable[[Task], Outcome], tasks: Iterable[Task], workers: int
) -> Generator[Outcome]:
    """Outcomes in order. A worker reads, computes and writes, so one's disk time is another's
    computing time; the libraries that do the computing release the interpreter's lock.
    With no workers, the caller does the work.
    """
    if not workers:
        yield from map(work, tasks)
        return
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[Outcome]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
