"""Measure masks with VascX or PVBM when asked. It runs in their environment, not in ours.

Each line of input names a peer and a folder of masks. The answer counts the finite values.
"""

import contextlib
import json
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PVBM.CentralRetinalAnalysis import CREVBMs
from PVBM.DiscSegmenter import DiscSegmenter
from PVBM.FractalAnalysis import MultifractalVBMs
from PVBM.GeometryAnalysis import GeometricalVBMs
from skimage.morphology import skeletonize
from vascx.fundus.feature_sets.full_v3 import fs_full_v3
from vascx.fundus.retina import Retina


def read(folder: Path, name: str) -> Any:
    return cv2.imread(str(folder / f"{name}.png"), cv2.IMREAD_GRAYSCALE)


def vascx(folder: Path) -> list[Any]:
    retina = Retina.from_file(
        av_path=folder / "artery_vein.png",
        vessels_path=folder / "vessel.png",
        disc_path=folder / "disc.png",
        fovea_location=json.loads((folder / "fovea.json").read_text()),
        roi_mask=read(folder, "fov") > 0,
    )
    return list(retina.calc_features(fs_full_v3).values())


def pvbm(folder: Path) -> list[Any]:
    """The steps and settings of its tutorial."""
    zoning = DiscSegmenter.__new__(DiscSegmenter)  # its constructor would download a network
    (x, y), radius, roi, zones = zoning.post_processing(read(folder, "disc"), max_roi_size=600)
    geometry, calibres = GeometricalVBMs(), CREVBMs()
    fractals = MultifractalVBMs(n_rotations=25, optimize=True, min_proba=0.0001, maxproba=0.9999)
    values = []
    for kind in ("artery", "vein"):
        mask = read(folder, kind) / 255
        skeleton = skeletonize(mask) * 1
        region = geometry.apply_roi(mask, skeleton, zones, roi)
        values += geometry.compute_geomVBMs(*region, x, y, radius)[0]
        values += list(fractals.compute_multifractals(region[0]))
        ring = calibres.apply_roi(mask, skeleton, zones)
        found = calibres.compute_central_retinal_equivalents(*ring, x, y, radius, kind == "artery")
        values += found[0].values()
    return values


if __name__ == "__main__":
    sys.setrecursionlimit(100_000)  # PVBM traces vessels by recursion
    for line in sys.stdin:
        peer, folder = json.loads(line)
        with contextlib.redirect_stdout(sys.stderr):
            values = {"VascX": vascx, "PVBM": pvbm}[peer](Path(folder))
        print(np.isfinite(np.array(values, float)).sum(), flush=True)
