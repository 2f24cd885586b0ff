"""`demo`."""

import argparse
import getpass
import os
import sys
from pathlib import Path
from typing import Any

from ocularzoo.cli.runs import add_device_argument, positive_number
from ocularzoo.errors import OcularZooError
from ocularzoo.installation import require_extra

_PASSWORD_VARIABLE = "OCULARZOO_PASSWORD"


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("demo", help="try the models in a browser")
    add = parser.add_argument
    add("--port", type=int, metavar="N", help="default: the first free one from 7860")
    add("--host", default="127.0.0.1", metavar="ADDRESS", help="any but loopback needs --login")
    add("--login", metavar="USER", help=f"asks for a password, or takes ${_PASSWORD_VARIABLE}")
    add(
        "--checkpoint",
        type=_checkpoint,
        action="append",
        default=[],
        metavar="RECIPE=FILE",
        help="weights for a model whose status is recipe",
    )
    add(
        "--keep-minutes",
        type=positive_number,
        default=60,
        metavar="N",
        help="of uploads; default: 60",
    )
    add(
        "--upload-mb",
        type=positive_number,
        default=200,
        metavar="N",
        help="of a file; default: 200",
    )
    add(
        "--memory-gb",
        type=positive_number,
        default=4,
        metavar="N",
        help="models go above it; default: 4",
    )
    add_device_argument(parser)
    parser.set_defaults(run=_demo)


def _checkpoint(text: str) -> tuple[str, Path]:
    name, equals, file = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("give a recipe and a file: wnet-paper-drive=best.pth")
    return name, Path(file)


def _password(user: str) -> str:
    password = os.environ.get(_PASSWORD_VARIABLE)
    if password is None and sys.stdin.isatty():
        password = getpass.getpass(f"Password for {user}: ")
    if not password:
        raise OcularZooError(f"--login needs a password: type one, or set {_PASSWORD_VARIABLE}")
    return password


def _demo(options: argparse.Namespace) -> None:
    require_extra("demo", "gradio", "markdown-it-py", "psutil", "scikit-image")
    from ocularzoo.demo.serving import Options, serve

    shared = ("host", "port", "keep_minutes", "upload_mb", "memory_gb", "device")
    serve(
        Options(
            login=(options.login, _password(options.login)) if options.login else None,
            checkpoints=dict(options.checkpoint),
            **{name: getattr(options, name) for name in shared},
        )
    )
