#!/usr/bin/env python
"""Compare what `binext` says of full-size photographs and of their small copies."""

import argparse
from pathlib import Path

import numpy as np

import ocularzoo
from ocularzoo.imaging.sides import stated_side


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("originals", type=Path)
    parser.add_argument("copies", type=Path, help="a folder with the same file names")
    options = parser.parse_args()
    model = ocularzoo.load("binext")
    gaps = []
    for original in sorted(options.originals.iterdir()):
        if not (copy := options.copies / original.name).is_file():
            print(f"{original.name}: no copy")
            continue
        side = "right" if stated_side(original) == "R" else "left"
        large, small = (list(model(**{side: p}).probabilities.values()) for p in (original, copy))
        gaps.append(np.abs(np.subtract(large, small)))
        print(f"{original.name}: up to {gaps[-1].max():.3f}")
    print(f"{len(gaps)} photographs: mean {np.mean(gaps):.4f}, largest {np.max(gaps):.3f}")


if __name__ == "__main__":
    main()
