#!/usr/bin/env python
"""The same as `ocularzoo test`; see --help."""

import sys

from ocularzoo.cli import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
