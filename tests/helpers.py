import csv
import os
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ocularzoo.errors import WeightsError
from ocularzoo.zoo.folders import fetch_folder
from ocularzoo.zoo.index import find_entry, with_base
from ocularzoo.zoo.weights import fetch_backbone

ROOT = Path(__file__).parent.parent
QUICKSTART = ROOT / "configs/wnet/quickstart.py"


def run(*command, status=0, env=None, **options):
    done = subprocess.run(
        [str(part) for part in command],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=600,
        **options,
    )
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def save_turned(path, upright):
    """Save as a camera held on its side does: EXIF orientation 6."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return save(path, np.rot90(upright), exif=exif, quality=97)


def read_results(out, name="results.csv"):
    with (out / name).open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def dice(first, second):
    return 2 * np.count_nonzero(first & second) / (first.sum() + second.sum())


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def save_dicom(path, pixels, **tags):
    import pydicom

    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.OphthalmicPhotography8BitImageStorage
    dataset.PatientName, dataset.PatientID = "Confidential^Name", "CONFIDENTIAL-ID"
    colour = "RGB" if pixels.ndim == 3 and pixels.shape[2] == 3 else "MONOCHROME2"
    dataset.set_pixel_data(pixels, colour, 8 * pixels.itemsize)
    for name, value in tags.items():
        setattr(dataset, name, value)
    dataset.save_as(path, enforce_file_format=True)
    return path


def skip_without_downloads(name):
    """Unless all that a shipped model needs can be had."""
    try:
        for entry in with_base(find_entry(name)):
            for source in entry.backbones:
                fetch_backbone(source)
            if entry.host:
                fetch_folder(entry.host)
    except WeightsError as error:
        pytest.skip(str(error))
