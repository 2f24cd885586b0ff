"""Drawings of two eyes in five gazes, to try TAO on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ocularzoo.imaging.gazes import GAZES
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.synthetic_eye import Spot, draw_outer_eye
from ocularzoo.imaging.tables import write_csv
from ocularzoo.storage import atomic_path, write_atomically

EXAMPLE_MODEL = "sclera-synthetic"
_SIDE_PX = 512
_SEED = 29
_SPOTS = {
    "R": [Spot("blood_spot", 270, 1.6, 0.25)],
    "L": [Spot("yellow_black_spot", 265, 1.5, 0.3), Spot("blood_spot", 170, 1.4, 0.15)],
}


def draw_gaze(
    gaze: str,
    spots: Sequence[Spot] = (),
    size_px: int = _SIDE_PX,
    seed: int = _SEED,
    openness: float = 1,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """As `draw_outer_eye`, with glare that is burnt out as a flash's is."""
    rgb, masks = draw_outer_eye(seed, size_px, GAZES[gaze], spots=spots, openness=openness)
    rgb[masks["glare"]] = 255
    return rgb, masks


def write_example(folder: Path) -> Path:
    """Returns its manifest. One view has glare on a spot, which the other views make up for."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for eye, spots in _SPOTS.items():
        for gaze in GAZES:
            glare = [Spot("glare", 265, 1.6, 0.55)] * ((eye, gaze) == ("R", "centre"))
            rgb, _ = draw_gaze(gaze, spots + glare)
            row = {"subject": "EXAMPLE", "eye": eye, "gaze": gaze, "path": f"{eye}_{gaze}.jpg"}
            write_atomically(folder / row["path"], encode_jpeg(rgb, 95))
            rows.append(row | {"symptoms": "None: these eyes are drawings."})
    with atomic_path(folder / "manifest.csv") as partial:
        write_csv(partial, list(rows[0]), rows)
    return folder / "manifest.csv"
