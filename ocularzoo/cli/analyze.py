"""`analyze`."""

import argparse
from typing import Any

from ocularzoo.cli.runs import add_run_arguments, print_tally


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "analyze",
        help="measure fundus photographs: masks, biomarkers and a report",
        description="Run the same command again to continue, or to measure corrected masks. "
        "A table of files may also have the columns patient, eye and um_per_px.",
    )
    add_run_arguments(parser)
    parser.add_argument(
        "--um-per-px",
        type=_scale,
        metavar="SCALE",
        help="the camera's scale in microns per pixel, or `disc` to estimate it from the disc",
    )
    parser.add_argument(
        "--model",
        type=_swap,
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="another model for vessels, artery-vein, landmarks or disc-cup",
    )
    parser.add_argument(
        "--diagnose",
        metavar="NAME",
        help="add the probabilities of a two-eye classifier, such as binext, to patients.csv",
    )
    parser.add_argument("--workers", type=int, metavar="N", help="photographs at a time")
    parser.add_argument("--dask", metavar="ADDRESS", help="compute on this Dask scheduler")
    parser.set_defaults(run=_analyze)


def _scale(text: str) -> float | str:
    try:
        return text if text == "disc" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError("give a number such as 6.5, or `disc`") from None


def _swap(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("give a role and a model, such as vessels=my-vessels")
    return role, name


def _analyze(options: argparse.Namespace) -> int:
    from ocularzoo.workflows.analysis.cohort import REPORT, analyzed_rows
    from ocularzoo.workflows.analysis.settings import Settings
    from ocularzoo.workflows.tally import Tally

    settings = Settings(
        dict(options.model), options.tta, options.device, options.um_per_px, options.diagnose
    )
    rows = analyzed_rows(
        options.inputs, options.out, settings, workers=options.workers, dask=options.dask
    )
    status = print_tally(Tally.of(rows), options.out)
    print(f"Report: {options.out / REPORT}")
    return status
