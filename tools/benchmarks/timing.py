"""What the benchmarks share."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping

# A process inherits the peak of the one that starts it, so a small one stands between.
_LAUNCHER = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


def side_by_side(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Median seconds of each, after one warm-up. Taking turns spreads any noise evenly."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, run in contenders.items():
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}


def run_command(*arguments: object) -> int:
    """Run `ocularzoo` in a new process, and return its peak memory in MB."""
    call = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "ocularzoo"]
    done = subprocess.run([*call, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return int(done.stdout.split()[-1]) >> 10
