#!/usr/bin/env python
"""Time the quick commands against importing NumPy, and one `analyze` against importing mmseg."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image
from skimage.data import retina
from timing import side_by_side


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def analyze(photo: Path) -> None:
    with tempfile.TemporaryDirectory() as out:
        python("-m", "ocularzoo", "analyze", photo, "--out", out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    quick = ("--help", "list", "info vessels", "pull vessels")
    with tempfile.TemporaryDirectory() as scratch:
        Image.fromarray(retina()).save(photo := Path(scratch, "eye.jpg"), quality=95)
        races = {
            "import numpy": {
                call: partial(python, "-m", "ocularzoo", *call.split()) for call in quick
            },
            "import mmseg.apis": {"analyze": partial(analyze, photo)},
        }
        for baseline, commands in races.items():
            seconds = side_by_side({baseline: partial(python, "-c", baseline), **commands}, rounds)
            for name, taken in seconds.items():
                ratio = taken / seconds[baseline]
                print(f"{name}: {taken * 1000:.0f} ms, {ratio:.2f} times as long")


if __name__ == "__main__":
    main()
