#!/usr/bin/env python
"""The same as `ocularzoo train`; see --help."""

import sys

from ocularzoo.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
