"""What several commands share."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ocularzoo.workflows.tally import Tally

_PROBLEMS_SHOWN = 10


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="INPUT", help="files, folders, or tables of files"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the results")
    parser.add_argument("--tta", action="store_true", help="average four flips")
    add_device_argument(parser)


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", choices=["auto", "cpu", "cuda"], default="auto", help="default: a GPU if any"
    )


def print_tally(tally: Tally, out: Path) -> int:
    """Returns the exit status."""
    # A doubt that many share, such as one about the model, is shown once.
    flagged = {row["reason"]: row for row in reversed(tally.examples.get("flagged", ()))}
    problems = [*tally.examples.get("failed", ()), *reversed(flagged.values())]
    for row in problems[:_PROBLEMS_SHOWN]:
        print(
            f"{row['status']}: {row.get('file', row.get('patient'))!r}: {row['reason']}",
            file=sys.stderr,
        )
    counts = tally.counts
    summary = ", ".join(f"{counts[status]} {status}" for status in ("ok", "flagged", "failed"))
    print(f"{summary}. Results: {out / 'results.csv'}")
    if counts.total() == 1 and not counts["failed"]:
        ((row,),) = tally.examples.values()
        if row.get("overlay"):
            print(f"Overlay: {out / row['overlay']}")
        chances = [f"{name} {p:.2f}" for name, p in row.items() if name.startswith("p_")]
        for line in filter(None, (row.get("answer"), ", ".join(chances))):
            print(line)
    return 1 if counts["failed"] else 0


def print_columns(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def positive_number(text: str) -> float:
    if not 0 < float(text) < 10**6:
        raise argparse.ArgumentTypeError("give a number above 0")
    return float(text)
