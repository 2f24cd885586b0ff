"""Pictures to try the views on."""

import functools
from pathlib import Path
from typing import Literal

import numpy as np

from ocularzoo.demo.files import Files
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.synthetic_eye import draw_outer_eye

Kind = Literal["sample", "sample_mirrored", "drawn_eye"]


def example_file(files: Files, kind: Kind) -> str:
    """`sample` is the CC0 photograph of a healthy left fundus that ships with scikit-image."""
    return files.save(f"{kind}.jpg", _encoded(kind))


def is_sample(path: Path) -> bool:
    kinds: tuple[Kind, ...] = ("sample", "sample_mirrored")
    return any(path.stem == kind and path.read_bytes() == _encoded(kind) for kind in kinds)


@functools.cache
def _encoded(kind: Kind) -> bytes:
    if kind == "drawn_eye":
        return encode_jpeg(draw_outer_eye(20_008, 512)[0], 95)
    from skimage.data import retina

    return encode_jpeg(retina() if kind == "sample" else np.fliplr(retina()), 95)
