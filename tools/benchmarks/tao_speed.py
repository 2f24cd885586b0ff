#!/usr/bin/env python
"""Time TAO on ten views of 12 megapixels, against decoding them."""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import numpy as np
from timing import run_command, side_by_side

import ocularzoo
from ocularzoo.imaging.gazes import GAZES
from ocularzoo.imaging.photo import read_photo
from ocularzoo.workflows.tao.cascade import Cascade
from ocularzoo.workflows.tao.example import EXAMPLE_MODEL, draw_gaze
from ocularzoo.workflows.tao.pipeline import Pipeline
from ocularzoo.zoo.entry import Entry

_WIDTH, _HEIGHT = 4032, 3024


def write_views(folder: Path) -> list[Path]:
    """Drawings whose eye fills the frame, which is the slowest case, with a sensor's grain."""
    paths, grain = [], np.random.default_rng(0).integers(-3, 4, (_HEIGHT, _WIDTH, 3), np.int8)
    for seed, eye in enumerate("LR"):
        for gaze in GAZES:
            drawn = cv2.cvtColor(draw_gaze(gaze, size_px=1008, seed=seed)[0], cv2.COLOR_RGB2BGR)
            picture = cv2.add(cv2.resize(drawn[126:882], (_WIDTH, _HEIGHT)), grain, dtype=cv2.CV_8U)
            paths.append(folder / f"S1_{eye}_{gaze}.jpg")
            cv2.imwrite(str(paths[-1]), picture, [cv2.IMWRITE_JPEG_QUALITY, 92])
    return paths


def run_tao(photos: Path) -> None:
    with tempfile.TemporaryDirectory() as out:
        ocularzoo.tao(photos, out, anomaly_model=EXAMPLE_MODEL, progress=False)


def without_anomaly_model(photos: Path) -> Callable[[], None]:
    """It and its masks stay from the first run, so that scoring and saving them still count."""
    kept: dict[object, Any] = {}
    load, find = Pipeline._load, Cascade._anomalies

    def loaded(pipeline: Pipeline, entry: Entry) -> Any:
        if entry.name != EXAMPLE_MODEL or entry.name not in kept:
            kept[entry.name] = load(pipeline, entry)
        return kept[entry.name]

    def found(cascade: Cascade, rgb: np.ndarray, *rest: Any) -> Any:
        if (key := rgb[::97, ::97].tobytes()) not in kept:
            kept[key] = find(cascade, rgb, *rest)
        return kept[key]

    def run() -> None:
        with (
            mock.patch.object(Pipeline, "_load", loaded),
            mock.patch.object(Cascade, "_anomalies", found),
        ):
            run_tao(photos)

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch:
        photos = Path(scratch, "photos")
        photos.mkdir()
        paths, peaks_mb = write_views(photos), []

        def command() -> None:
            with tempfile.TemporaryDirectory() as out:
                call = ("tao", photos, "--out", out, "--anomaly-model", EXAMPLE_MODEL)
                peaks_mb.append(run_command(*call))

        def decode(reader: Callable[[Path], object]) -> None:
            for path in paths:
                reader(path)

        seconds = side_by_side(
            {
                "the command": command,
                "decoding with Pillow": partial(decode, read_photo),
                "decoding with OpenCV": partial(decode, cv2.imread),
                "TAO without the anomaly model": without_anomaly_model(photos),
                "TAO": partial(run_tao, photos),
            },
            rounds,
        )
    for name, value in seconds.items():
        print(f"{name}: {value:.2f} s")
    print(f"Peak of the command: {max(peaks_mb[1:])} MB")


if __name__ == "__main__":
    main()
