"""`tao`."""

import argparse
from pathlib import Path
from typing import Any

from ocularzoo.cli.runs import add_device_argument, print_tally
from ocularzoo.errors import OcularZooError

_REPORTS_SHOWN = 3


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "tao",
        help="score the sclera from five gazes of each eye, and write a report",
        description="Left and right are the subject's own, and pictures must not be mirrored. "
        "Run the same command again to continue.",
    )
    add = parser.add_argument
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "input",
        nargs="?",
        type=Path,
        metavar="INPUT",
        help="a folder with names like S01_OD_up.jpg, or a table of subject, eye, gaze and path",
    )
    source.add_argument("--example", action="store_true", help="run on drawn eyes")
    add("--out", type=Path, metavar="DIR", help="for the results; with --example, tao-example")
    add("--anomaly-model", metavar="NAME", help="a segmenter in the zoo; there is no default")
    add("--masks", type=Path, metavar="DIR", help="your own masks, named after the photographs")
    add("--symptoms", default="", metavar="TEXT", help="as the only subject states them")
    add("--chart", default="anatomical", help="anatomical (default), traditional, or a YAML file")
    add("--corpus", type=Path, metavar="DIR", help="English or Chinese .txt and .md files to cite")
    add(
        "--narrator", metavar="MODEL", help="adds prose by a zoo model, hf://OWNER/REPO or a folder"
    )
    add("--parts-model", default="eye-parts", metavar="NAME", help="finds the sclera and the iris")
    add(
        "--region",
        choices=["sclera", "whole"],
        default="sclera",
        help="what the anomaly model sees, as in its training; default: the sclera's box",
    )
    add_device_argument(parser)
    parser.set_defaults(run=_tao)


def _tao(options: argparse.Namespace) -> int:
    from ocularzoo.workflows.tally import Tally
    from ocularzoo.workflows.tao.api import report_on
    from ocularzoo.workflows.tao.example import EXAMPLE_MODEL, write_example
    from ocularzoo.workflows.tao.pipeline import Settings
    from ocularzoo.workflows.tao.report_folder import REPORTS

    source, out, model = options.input, options.out, options.anomaly_model
    if options.example:
        out, model = out or Path("tao-example"), model or EXAMPLE_MODEL
        source = write_example(out / "drawings")
    if out is None:
        raise OcularZooError("Name a folder for the results with --out")
    shared = ("parts_model", "region", "chart", "corpus", "narrator", "device")
    settings = Settings(model, **{name: getattr(options, name) for name in shared})
    tally, pages, incomplete = Tally(), [], 0
    for report in report_on(source, out, settings, options.masks, options.symptoms, tally.add):
        pages.append(out / report["page"])
        incomplete += sum(any(not v["file"] for v in e["views"]) for e in report["eyes"].values())
    status = print_tally(tally, out)
    if incomplete:
        print(f"Eyes that lack a gaze: {incomplete}. Their reports say which to take.")
    for page in pages if len(pages) <= _REPORTS_SHOWN else [out / REPORTS]:
        print(f"Report: {page}")
    return status
