"""Drawn eyes in five gazes, with their true masks."""

from helpers import save

from ocularzoo.imaging.gazes import GAZES
from ocularzoo.workflows.tao.example import draw_gaze


def write_gazes(folder, name="S1_L", spots=(), gazes=GAZES, masks=("blood_spot",), **options):
    """Into `photos` and, for the classes in `masks`, into `masks`."""
    for gaze in gazes:
        rgb, truth = draw_gaze(gaze, spots, **{"size_px": 320, **options})
        save(folder / f"photos/{name}_{gaze}.png", rgb)
        for kind in masks:
            save(folder / f"masks/{name}_{gaze}_{kind}.png", truth[kind])
    return folder / "photos"


def zones_of(eye, class_name="blood_spot"):
    """Each zone's score, over all divisions."""
    return {z["name"]: z["scores"][class_name] for own in eye["zones"].values() for z in own}
