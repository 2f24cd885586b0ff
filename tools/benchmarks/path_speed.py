#!/usr/bin/env python
"""Time each model and command on the command line, from Python and in the demo.

On the command line, cold is the very first run, which exports the graphs. From Python it is
the first result of a new process, and in the demo the first request to a new server. A batch's time
is per photograph, also for a model that takes two.
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from interfaces import (
    ONLY_COMMANDS,
    Work,
    all_jobs,
    command_line,
    from_python,
    in_the_demo,
    kind_of,
)
from timing import (
    DEMO,
    in_a_new_process,
    peak_mb,
    print_head,
    print_row,
    run_command,
    seconds_of,
    served,
)

from ocularzoo.storage import home

_COMMAND_ONLY = ("Peak in a batch, MB", "At 24 MP", "Ten times the files: time", "Memory")
_MEASURES = ("Cold, s", "Small, s", "24 MP, s", "In a batch, ms each")


def time_command(job: str, cases: Path, rounds: int) -> list[object]:
    peaks: dict[str, int] = {}
    with tempfile.TemporaryDirectory() as scratch:
        (cache_folder := Path(scratch, "cache")).mkdir()
        for downloads in (home() / "cache").glob("*"):
            if downloads.name != "graphs":
                (cache_folder / downloads.name).symlink_to(downloads)

        def run(case: str, home: Path | None = None) -> float:
            with tempfile.TemporaryDirectory() as out:
                call = (*command_line(job, cases / case), "--out", out)
                return seconds_of(lambda: peaks.update({case: run_command(*call, home=home)}))

        cold = run("small", Path(scratch))
    small, large = (
        statistics.median(run(case) for _ in range(rounds)) for case in ("small", "large")
    )
    tenth, batch = run("tenth"), run("batch")
    growth = (f"{batch / tenth:.1f}", f"{peaks['batch'] / peaks['tenth']:.2f}")
    each = batch / len(_photos(cases / "batch"))
    return [*_cells(cold, small, large, each), peaks["batch"], peaks["large"], *growth]


def time_calls(start: Callable[[], Work], cases: Path, rounds: int) -> list[object]:
    started = cache(start)

    def run(case: str) -> float:
        return seconds_of(lambda: started()(_photos(cases / case)))

    cold = run("small")
    # In turns, so that no request repeats the one before, whose work a chat would keep.
    large, small = zip(*((run("large"), run("small")) for _ in range(rounds)), strict=True)
    each = run("looped") / len(_photos(cases / "looped"))
    return _cells(cold, statistics.median(small), statistics.median(large), each)


def _from_python(job: str, cases: Path, rounds: int) -> list[object]:
    return [*time_calls(partial(from_python, job), cases, rounds), peak_mb()]


def time_python(job: str, cases: Path, rounds: int) -> list[object]:
    return in_a_new_process(_from_python, job, cases, rounds)


def time_demo(job: str, cases: Path, rounds: int) -> list[object]:
    with served(*DEMO) as (address, process):
        work = in_the_demo(job, address)
        return [*time_calls(lambda: work, cases, rounds), peak_mb(process)]


def _photos(folder: Path) -> list[Path]:
    return sorted(folder.iterdir())


def _cells(cold: float, small: float, large: float, each: float) -> list[object]:
    return [f"{cold:.1f}", f"{small:.2f}", f"{large:.2f}", f"{each * 1000:.0f}"]


def main() -> None:
    from workloads import write_workloads  # whose imports a cold Python must not find done

    interfaces = {"command": time_command, "python": time_python, "demo": time_demo}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--batch", type=int, default=500, help="photographs, at least 10")
    parser.add_argument("--looped", type=int, help="a smaller batch for Python and the demo")
    parser.add_argument("--rounds", type=int, default=3, help="for one photograph")
    parser.add_argument("--job", action="append", choices=all_jobs())
    parser.add_argument("--interface", action="append", choices=list(interfaces))
    options = parser.parse_args()
    counts = {"batch": options.batch, "tenth": options.batch // 10}
    with tempfile.TemporaryDirectory() as scratch:
        looped = {"looped": options.looped or options.batch}
        write_workloads(options.data_root, Path(scratch), counts | looped)
        jobs = options.job or all_jobs()
        for job in jobs:  # fetches any backbone, and exports the graphs
            small = Path(scratch, kind_of(job), "small")
            run_command(*command_line(job, small), "--out", Path(scratch, "first", job))
        for interface in options.interface or interfaces:
            is_command = interface == "command"
            print()
            memory = _COMMAND_ONLY if is_command else ["Peak, MB"]
            print_head(interface.capitalize(), *_MEASURES, *memory)
            for job in jobs:
                if is_command or job not in ONLY_COMMANDS:
                    cases = Path(scratch, kind_of(job))
                    print_row(f"`{job}`", *interfaces[interface](job, cases, options.rounds))


if __name__ == "__main__":
    main()
