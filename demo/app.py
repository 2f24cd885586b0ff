#!/usr/bin/env python
"""The same as `ocularzoo demo`."""

import sys

from ocularzoo.cli import main

if __name__ == "__main__":
    sys.exit(main(["demo", *sys.argv[1:]]))
