#!/usr/bin/env python
"""Run every speed benchmark, each in a process of its own, and write one report.

Run it on an idle machine. Each part is a script beside this one, with options of its own.
"""

import argparse
import os
import platform
import subprocess
import sys
from pathlib import Path

import ocularzoo
from ocularzoo.predict.runtimes import uses_gpu

_DATA = ("--data-root", "{data_root}")
_PARTS = {
    "start": (),
    "path": _DATA,
    "training": _DATA,
    "predict": _DATA,
    "analyze": _DATA,
    "measure": (*_DATA, "--peers", "{peers}"),
    "stage3": (),
    "distilled": _DATA,
    "binext": _DATA,
    "binext_epoch": _DATA,
    "eyexin": _DATA,
    "tao": (),
    "demo": (),
    "runtime": (),
    "gpu": (),
}


def _possible_parts(options: argparse.Namespace) -> list[str]:
    possible = {"measure": options.peers, "gpu": uses_gpu("auto")}
    return [part for part in _PARTS if possible.get(part, True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=list(_PARTS), help="default: all")
    parser.add_argument("--data-root", default="data")
    parser.add_argument("--peers", help="see measure_speed.py, which is left out without it")
    parser.add_argument("--looped", help="see path_speed.py")
    parser.add_argument("--out", type=Path, default=Path("work_dirs/speed.md"))
    options = parser.parse_args()
    parts = options.part or _possible_parts(options)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    failed = []
    with options.out.open("w", encoding="utf-8", buffering=1) as report:

        def show(line: str) -> None:
            for stream in (report, sys.stdout):
                print(line, file=stream, flush=True)

        show(f"# OcularZoo {ocularzoo.__version__}, {os.cpu_count()} cores, {platform.platform()}")
        for part in parts:
            show(f"\n## {part}\n")
            arguments = [argument.format(**vars(options)) for argument in _PARTS[part]]
            arguments += ["--looped", options.looped] if part == "path" and options.looped else []
            call = [sys.executable, str(Path(__file__).with_name(f"{part}_speed.py")), *arguments]
            with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as process:
                for line in process.stdout or ():
                    show(line.rstrip())
            if process.returncode:
                show("This part failed.")
                failed.append(part)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
