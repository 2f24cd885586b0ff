"""The `ocularzoo` command. Each command imports its work when it runs, so `--help` is instant."""

import argparse
import io
import logging
import sys
from collections.abc import Sequence

from ocularzoo import __version__
from ocularzoo.allocator import keep_freed_memory
from ocularzoo.cli import analyze, demo, own_data, predict, tao, training, zoo
from ocularzoo.errors import OcularZooError


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 when every input has a result, 1 when some failed, 2 for a wrong call."""
    parser = argparse.ArgumentParser(
        prog="ocularzoo",
        description="A model zoo for eye images. For research use; not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"ocularzoo {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for group in (analyze, predict, tao, demo, zoo, own_data, training):
        group.add_commands(commands)
    options = parser.parse_args(arguments)
    logging.getLogger("ocularzoo").setLevel(logging.INFO)
    logging.getLogger("ocularzoo").handlers = [logging.StreamHandler()]
    keep_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name need not fit its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(options.run(options) or 0)
    except (OcularZooError, OSError) as error:
        print(f"ocularzoo: {error}", file=sys.stderr)
        return 2 if isinstance(error, OcularZooError) else 1
    except KeyboardInterrupt:
        print("ocularzoo: interrupted. Finished results are kept.", file=sys.stderr)
        return 130
