#!/usr/bin/env python
"""The peak memory of `ocularzoo analyze` on two workers, for a cohort of any size.

So that 50,000 photographs take minutes and not hours, the models see only the first few, and the
rest reuse their findings. Everything else is the real command: inputs, files, tables and report.
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from unittest.mock import patch

import numpy as np
import skimage.data
from timing import peak_mb

from ocularzoo.cli import main as command
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.resize import shrink_to
from ocularzoo.workflows.analysis.examining import Examiner, Findings

REALLY_EXAMINED = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    count = parser.parse_args().count
    examine, calls = Examiner.__call__, itertools.count()
    found: list[Findings] = []

    def reuse(examiner: Examiner, content: bytes, corrected: Mapping[str, np.ndarray]) -> Findings:
        if next(calls) < REALLY_EXAMINED:
            found[:] = [examine(examiner, content, corrected)]
        return found[0]

    with tempfile.TemporaryDirectory() as scratch, patch.object(Examiner, "__call__", reuse):
        photos, out = Path(scratch, "photos"), Path(scratch, "out")
        photos.mkdir()
        sample = Path(scratch, "sample.jpg")
        sample.write_bytes(encode_jpeg(shrink_to(skimage.data.retina(), 400)))
        for number in range(count):
            (photos / f"{number // 2}_{('left', 'right')[number % 2]}.jpg").symlink_to(sample)
        start = time.perf_counter()
        command(["analyze", str(photos), "--out", str(out), "--workers", "2", "--device", "cpu"])
        seconds, report_mb = time.perf_counter() - start, (out / "report.html").stat().st_size / 1e6
    print(f"{count} photographs: {peak_mb()} MB, {seconds:.0f} s, report {report_mb:.0f} MB")


if __name__ == "__main__":
    main()
