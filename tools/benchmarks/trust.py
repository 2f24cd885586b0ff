#!/usr/bin/env python
"""Analyse every public fundus photograph, and print how often each source is flagged, and why.

It also compares the quality score with CSDI's cataract scores. A second run reuses `--out`.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from timing import peak_mb

import ocularzoo
from ocularzoo.imaging.tables import read_rows

IDRID = "IDRiD/A. Segmentation/1. Original Images"
# The first five had no part in training or in setting the limits.
SOURCES = {
    "DRIVE test": ["DRIVE/test/images/*"],
    "CHASE-DB1 test": ["CHASE_DB1/Image_0[5-9]?.jpg", "CHASE_DB1/Image_1??.jpg"],
    "HRF test": ["HRF/images/0[6-9]_*", "HRF/images/1*"],
    "Drishti-GS test": ["Drishti-GS/Test/Images/*"],
    "IDRiD test": [f"{IDRID}/b*/*"],
    "Their training photographs": [
        "DRIVE/training/images/*",
        "CHASE_DB1/Image_0[1-4]?.jpg",
        "HRF/images/0[1-5]_*",
        "Drishti-GS/Training/Images/*",
        f"{IDRID}/a*/*",
    ],
    "ODIR-5K originals": ["ODIR-5K/camera_originals/*"],
    "CSDI": ["CSDI/images/*"],
    "IDRiD at 536 px": ["IDRiD-centres/*/*.jpg"],
    "ODIR-5K at 256 px": ["ODIR-5K/preprocessed_images/*[05]0_*"],
    "REFUGE crops": ["REFUGE-crops/*/images/*"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--out", type=Path, default=Path("work_dirs/trust"))
    parser.add_argument("--skip", action="append", default=[], choices=list(SOURCES))
    options = parser.parse_args()
    root = options.data_root
    files = {
        source: [path for pattern in patterns for path in sorted(root.glob(pattern))]
        for source, patterns in SOURCES.items()
        if source not in options.skip
    }
    photos = [path for paths in files.values() for path in paths]
    rows = dict(zip(photos, ocularzoo.analyze(photos, options.out), strict=True))
    print(f"{len(rows)} rows, {Counter(row['status'] for row in rows.values())}, {peak_mb()} MB")
    for source, paths in files.items():
        own = [rows[path] for path in paths]
        codes = Counter(code for row in own for code in row["flags"].split())
        flagged = sum(row["status"] != "ok" for row in own)
        print(f"{source}: {flagged} of {len(own)} flagged; {dict(codes.most_common())}")

    columns = {name: [name] for name in ("image", "cataract_score")}
    graded = read_rows(root / "CSDI/annotations.csv", columns).values()
    cataract = np.array([float(grade["cataract_score"]) for grade in graded])
    found = [rows[root / "CSDI" / grade["image"]] for grade in graded]
    quality, flagged = np.transpose([(row["quality"], row["status"] != "ok") for row in found])
    print(f"Quality against cataract score: Spearman {spearmanr(quality, cataract).statistic:.2f}")
    for low, high in ((0, 3), (3, 5), (5, 7), (7, 11)):
        band = (cataract >= low) & (cataract < high)
        print(
            f"Cataract {low} to under {high}: {band.sum()} photographs, "
            f"median quality {np.median(quality[band]):.2f}, {flagged[band].mean():.0%} flagged"
        )


if __name__ == "__main__":
    main()
