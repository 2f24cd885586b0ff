"""`predict`."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import Any

_PROBLEMS_SHOWN = 10


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("predict", help="run a model on photographs")
    parser.add_argument("name", help="a model from `ocularzoo list`")
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="files, folders, or tables of files"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the results")
    parser.add_argument("--tta", action="store_true", help="average four flips")
    parser.add_argument(
        "--device", choices=["auto", "cpu", "cuda"], default="auto", help="default: a GPU if any"
    )
    parser.set_defaults(run=_predict)


def _predict(options: argparse.Namespace) -> int:
    from ocularzoo.workflows.prediction import predict_files

    rows = predict_files(
        options.name, options.inputs, options.out, tta=options.tta, device=options.device
    )
    problems = sorted((row for row in rows if row["status"] != "ok"), key=lambda row: row["status"])
    for row in problems[:_PROBLEMS_SHOWN]:
        print(f"{row['status']}: {row['file']!r}: {row['reason']}", file=sys.stderr)
    counts = Counter(row["status"] for row in rows)
    summary = ", ".join(f"{counts[status]} {status}" for status in ("ok", "flagged", "failed"))
    print(f"{summary}. Results: {options.out / 'results.csv'}")
    if len(rows) == 1 and rows[0]["overlay"]:
        print(f"Overlay: {options.out / rows[0]['overlay']}")
    return 1 if counts["failed"] else 0
