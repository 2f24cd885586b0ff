#!/usr/bin/env python
"""Score `artery-vein`, `landmarks` and `disc-cup` as a user runs them: from the photograph alone.

tools/test.py scores one network, given the experts' vessels or disc. Here every stage is a model's.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from labelled import labelled_photos

import ocularzoo
from ocularzoo.biomarkers.overlap import dice
from ocularzoo.datasets import (
    DrishtiDataset,
    HRFArteryVeinDataset,
    LandmarkDataset,
    RefugeDataset,
    RiteDataset,
)
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.masks import read_binary_mask
from ocularzoo.imaging.sides import stated_side
from ocularzoo.imaging.tables import read_rows

Scores = Iterator[tuple[str, dict[str, Any]]]
IDRID_DISCS = "IDRiD/A. Segmentation/2. All Segmentation Groundtruths/*/5. Optic Disc/*.tif"


def artery_vein(model: Any, root: Path, split: Any) -> Scores:
    for kind in (RiteDataset, HRFArteryVeinDataset):
        overlap, size, crossings = np.zeros(2), np.zeros(2), []
        for rgb, labels in labelled_photos(kind(str(root), split)):
            found = np.dstack(list(model.predict(rgb).masks.values())) & (labels != IGNORE)
            overlap += (found & (labels == 1)).sum(axis=(0, 1))
            size += found.sum(axis=(0, 1)) + (labels == 1).sum(axis=(0, 1))
            count, parts = cv2.connectedComponents((labels == 1).all(axis=2).view(np.uint8))
            crossings += np.isin(np.arange(1, count), parts[found.all(axis=2)]).tolist()
        artery, vein = 2 * overlap / size
        yield kind.FOLDER, {"artery": artery, "vein": vein, "crossings kept": np.mean(crossings)}


def disc_cup(model: Any, root: Path, split: Any) -> Scores:
    for kind in (RefugeDataset, DrishtiDataset):
        rows = []
        for rgb, labels in labelled_photos(kind(str(root), split)):
            result = model.predict(rgb)
            disc, cup = labels[..., 0] == 1, labels[..., 1] == 1
            ratio = ocularzoo.measure(disc=disc, cup=cup)["cdr_vertical"]
            # A cup that was not found counts as a ratio of 0.
            found = np.nan_to_num(result.values["cdr_vertical"])
            masks = result.masks
            rows.append((dice(masks["disc"], disc), dice(masks["cup"], cup), found, ratio))
        disc, cup, found, ratio = np.transpose(rows)
        error, correlation = np.abs(found - ratio).mean(), np.corrcoef(found, ratio)[0, 1]
        scores = {"disc": disc.mean(), "cup": cup.mean(), "CDR error": error, "CDR r": correlation}
        yield kind.FOLDER.rstrip("*"), scores


def landmarks(model: Any, root: Path, split: Any) -> Scores:
    # The radius is the mean over IDRiD's own disc masks, as a share of the picture's width.
    masks = map(read_binary_mask, sorted(root.glob(IDRID_DISCS)))
    radius = np.mean([c.radius / mask.shape[1] for mask in masks if (c := Circle.of(mask))])
    dataset = LandmarkDataset("IDRiD-centres/centres.csv", split, str(root))
    misses = []
    for sample in map(dataset.get_data_info, range(len(dataset))):
        result = model.predict(sample["img_path"])
        found = [result.values[f"{name}_{axis}"] for name in ("disc", "fovea") for axis in "xy"]
        offsets = np.subtract(found, sample["centres"]).reshape(2, 2)
        misses.append(np.hypot(*offsets.T) / (radius * result.rgb.shape[1]))
    disc, fovea = (np.array(misses) < (0.5, 1)).mean(axis=0)
    yield "IDRiD", {"disc": disc, "fovea": fovea}
    if split == "test":
        yield "CSDI", {"disc": np.mean(list(_discs_in_boxes(model, root / "CSDI")))}
        eyes = sorted(root.glob("ODIR-5K/preprocessed_images/*[05]_*.jpg"))
        sides = [(model.predict(eye).laterality, stated_side(eye)) for eye in eyes]
        right, wrong = np.mean([(a == b, a not in (b, None)) for a, b in sides], axis=0)
        yield f"ODIR-5K ({len(eyes)})", {"side right": right, "side wrong": wrong}


def _discs_in_boxes(model: Any, folder: Path) -> Iterator[bool]:
    corners = ("disc_x1", "disc_y1", "disc_x2", "disc_y2")
    columns = {name: [name] for name in ("image", *corners)}
    for row in read_rows(folder / "annotations.csv", columns).values():
        if row["disc_x1"]:
            left, top, right, bottom = (float(row[name]) for name in corners)
            disc = model.predict(folder / row["image"]).disc
            yield bool(disc and left < disc.x < right and top < disc.y < bottom)


def main() -> None:
    scorers = {"artery-vein": artery_vein, "landmarks": landmarks, "disc-cup": disc_cup}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=list(scorers))
    parser.add_argument("--model", help="default: the model named as the task")
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--split", choices=["val", "test"], default="test")
    options = parser.parse_args()
    model = ocularzoo.load(options.model or options.task)
    for data, scores in scorers[options.task](model, options.data_root, options.split):
        print(data, ", ".join(f"{name} {value:.4f}" for name, value in scores.items()), flush=True)


if __name__ == "__main__":
    main()
