"""`predict`."""

import argparse
from typing import Any

from ocularzoo.cli.runs import add_run_arguments, print_tally


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("predict", help="run a model on photographs")
    parser.add_argument("name", help="a model from `ocularzoo list`")
    add_run_arguments(parser)
    parser.add_argument(
        "--gates", action="store_true", help="also show how the model weighs streams and experts"
    )
    parser.add_argument(
        "--gradcam",
        action="append",
        default=[],
        metavar="CLASS",
        help="also draw where a classifier sees this class in each eye; may be repeated",
    )
    parser.add_argument("--question", metavar="TEXT", help="what to ask a vision-language model")
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        metavar="TEXT",
        help="an answer to choose from; give two or more, and each gets a probability",
    )
    parser.set_defaults(run=_predict)


def _predict(options: argparse.Namespace) -> int:
    from ocularzoo.workflows.prediction import predict_files

    tally = predict_files(
        options.name,
        options.inputs,
        options.out,
        tta=options.tta,
        gates=options.gates,
        gradcam=options.gradcam,
        question=options.question,
        options=options.option,
        device=options.device,
    )
    return print_tally(tally, options.out)
