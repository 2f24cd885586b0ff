#!/usr/bin/env python
"""How measurements from the models' masks agree with those from the experts' masks.

Prints ICC(2,1), which counts a constant offset as disagreement, ICC(3,1), which does not, and
that offset. RITE and HRF outline no disc, so both sides use the model's there.
"""

import argparse
from pathlib import Path

import numpy as np
from labelled import labelled_photos

from ocularzoo import measure
from ocularzoo.biomarkers.agreement import intraclass_correlations
from ocularzoo.datasets import DrishtiDataset, HRFArteryVeinDataset, RefugeDataset, RiteDataset
from ocularzoo.imaging.fov import find_field_of_view
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.photo import Photo
from ocularzoo.workflows.analysis.examining import Examiner
from ocularzoo.workflows.analysis.settings import Settings

VESSEL_COLUMNS = (
    "crae_px",
    "crve_px",
    "avr",
    *(
        f"{kind}_{name}"
        for name in ("density", "fractal_dimension", "width_px", "tortuosity")
        for kind in ("vessel", "artery", "vein")
    ),
)
DISC_COLUMNS = ("cdr_vertical", "cdr_horizontal", "disc_diameter_px")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--split", choices=["val", "test"], default="test")
    options = parser.parse_args()
    examiner = Examiner(Settings())
    for kind in (RiteDataset, HRFArteryVeinDataset, RefugeDataset, DrishtiDataset):
        dataset = kind(str(options.data_root), options.split)
        classes = dataset.metainfo["classes"]
        columns = DISC_COLUMNS if "disc" in classes else VESSEL_COLUMNS
        rows = []
        for rgb, labels in labelled_photos(dataset):
            experts = {name: labels[..., index] == 1 for index, name in enumerate(classes)}
            if "disc" in classes:
                ours = examiner.anatomist.models["disc-cup"].predict(rgb).masks
            else:
                ours = examiner.examine(Photo(rgb), {})[1] | {"fov": find_field_of_view(rgb).mask()}
                # A vessel of unknown kind is still a vessel.
                experts = ours | experts | {"vessel": np.isin(labels, (1, IGNORE)).any(axis=2)}
            measured = measure(**ours), measure(**experts)
            rows.append([[values[name] for values in measured] for name in columns])
        for name, pairs in zip(columns, np.swapaxes(rows, 0, 1), strict=True):
            pairs = pairs[np.isfinite(pairs).all(axis=1)]
            absolute, consistency = intraclass_correlations(pairs)
            offset = pairs[:, 0].mean() / pairs[:, 1].mean() - 1
            label = f"{kind.FOLDER.rstrip('*')} {name} (n = {len(pairs)})"
            print(f"{label}: {absolute:.2f}, {consistency:.2f}, {offset:+.1%}", flush=True)


if __name__ == "__main__":
    main()
