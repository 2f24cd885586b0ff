"""What the benchmarks share."""

import multiprocessing
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

# A process inherits the peak of the one that starts it, so a small one stands between.
_LAUNCHER = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)
DEMO = ("-m", "ocularzoo", "demo", "--memory-gb", "8", "--port")


def seconds_of(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def side_by_side(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Median seconds of each, after one warm-up. Taking turns spreads any noise evenly."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, run in contenders.items():
            seconds[name].append(seconds_of(run))
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}


def in_a_new_process[Outcome](work: Callable[..., Outcome], *arguments: object) -> Outcome:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def run_command(*arguments: object, home: Path | None = None) -> int:
    """Run `ocularzoo` in a new process, and return its peak memory in MB."""
    call = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "ocularzoo"]
    environment = os.environ | ({"OCULARZOO_HOME": str(home)} if home else {})
    done = subprocess.run(
        [*call, *map(str, arguments)], capture_output=True, text=True, env=environment
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return int(done.stdout.split()[-1]) >> 10


def peak_mb(process: int | str = "self") -> int:
    """Of a running process, without what it inherited."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) >> 10


@contextmanager
def served(*arguments: str) -> Iterator[tuple[str, int]]:
    """Start Python with these arguments and a port. Yields the address and the process's ID."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command, address = [sys.executable, *arguments, str(port)], f"http://127.0.0.1:{port}/"
    quiet = os.environ | {"GRADIO_ANALYTICS_ENABLED": "False"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=quiet) as process:
        while process.poll() is None:
            with suppress(OSError), urlopen(address):
                break
            time.sleep(0.02)
        else:
            sys.exit(f"{' '.join(arguments)} did not start")
        try:
            yield address, process.pid
        finally:
            process.kill()


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))
