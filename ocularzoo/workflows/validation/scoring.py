"""One photograph's scores and biomarkers, by each model and from the true masks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ocularzoo.biomarkers.measuring import measure
from ocularzoo.biomarkers.overlap import centreline_dice, dice, roc_auc
from ocularzoo.errors import InputError
from ocularzoo.imaging.eye_record import MASK_CLASSES
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.limits import content_hash
from ocularzoo.imaging.overlay import draw_overlay, encode_jpeg
from ocularzoo.predict.base import Scene
from ocularzoo.predict.segmentation import Segmenter
from ocularzoo.workflows.own_data.labelled import Sample
from ocularzoo.workflows.results import OVERLAYS, ResultsFolder, Row, as_cells

TRUTH = "true"
SCORES = ("Dice", "AUC", "clDice")
_OF_VESSELS = ("density", "fractal_dimension", "width_px", "tortuosity")
_CALIBRES = ("crae_px", "crve_px", "avr")
_ERROR_COLOURS = {"both": (255, 255, 255), "extra": (0, 255, 60), "missed": (0, 110, 255)}


def biomarkers_of(classes: Sequence[str]) -> list[str]:
    """Those that a fundus model's classes are enough for."""
    names = [
        f"{kind}_{m}"
        for kind in ("vessel", "artery", "vein")
        if kind in classes
        for m in _OF_VESSELS
    ]
    names += _CALIBRES if {"artery", "vein"} <= set(classes) else ()
    names += ["disc_diameter_px"] if "disc" in classes else ()
    return names + (["cdr_vertical", "cdr_horizontal"] if {"disc", "cup"} <= set(classes) else [])


def column(source: str, quantity: str, class_name: str = "") -> str:
    """`source` is a model's name, or TRUTH."""
    return "/".join(filter(None, (source, class_name, quantity)))


@dataclass(frozen=True)
class Scorer:
    """`disc_finder` places the zones of calibres, alike for both sides. Threads may share it."""

    models: Mapping[str, Segmenter]
    classes: Sequence[str]
    biomarkers: Sequence[str]
    disc_finder: Segmenter | None
    results: ResultsFolder
    settings: Sequence[object]
    tta: bool

    def run(self, sample: Sample) -> Row:
        try:
            facts = (*map(content_hash, sample.masks), *self.settings)
            content, stem, finished = self.results.look_up(sample.photo, facts)
            if finished:
                return finished
            rgb, labels = sample.load()
        except InputError as error:
            return self.results.record(
                sample.photo, {"status": "failed", "reason": str(error), "truth": None}
            )
        assert labels is not None
        values, doubts, overlay = self._compare(Scene(rgb), labels)
        files = {f"{OVERLAYS}/{stem}.jpg": encode_jpeg(overlay)}
        self.results.save(files)
        row = {"status": "flagged" if doubts else "ok", "reason": "; ".join(doubts)}
        row |= {"truth": str(sample.masks[0]), **as_cells(values), "overlay": next(iter(files))}
        return self.results.record(sample.photo, row | {"_content": content}, stem, files)

    def _compare(
        self, scene: Scene, labels: np.ndarray
    ) -> tuple[dict[str, float], list[str], np.ndarray]:
        is_fundus = all(model.preprocessing.fundus for model in self.models.values())
        inside = scene.fov.mask() if is_fundus else np.ones(labels.shape[:2], bool)
        known = {name: inside & (labels[..., i] != IGNORE) for i, name in enumerate(self.classes)}
        masks = {
            TRUTH: {
                name: known[name] & (labels[..., i] == 1) for i, name in enumerate(self.classes)
            }
        }
        values: dict[str, float] = {}
        doubts = []
        for source, model in self.models.items():
            (result,) = model.predict_scenes([scene], self.tta)
            doubts += result.doubts
            masks[source] = {name: result.masks[name] & known[name] for name in self.classes}
            for name, truth in masks[TRUTH].items():
                found, chances = masks[source][name], result.probabilities[name][known[name]]
                scores = (
                    dice(found, truth),
                    roc_auc(chances, truth[known[name]]),
                    centreline_dice(found, truth),
                )
                values |= {column(source, q, name): s for q, s in zip(SCORES, scores, strict=True)}
        if self.biomarkers:
            values |= self._measured(scene, masks, inside)
        found, truth = (
            np.any([*masks[s].values()], axis=0) for s in (next(iter(self.models)), TRUTH)
        )
        errors = {"both": found & truth, "extra": found > truth, "missed": truth > found}
        return (
            values,
            list(dict.fromkeys(doubts)),
            draw_overlay(scene.rgb, errors, colours=_ERROR_COLOURS),
        )

    def _measured(
        self, scene: Scene, masks: Mapping[str, Mapping[str, np.ndarray]], inside: np.ndarray
    ) -> dict[str, float]:
        shared = {"fov": inside}
        if self.disc_finder:
            shared["disc"] = self.disc_finder.predict_scenes([scene])[0].masks["disc"]
        values: dict[str, float] = {}
        for source, own in masks.items():
            usable = {name: own[name] for name in MASK_CLASSES if name in own}
            measured = measure(**shared | usable)  # type: ignore[arg-type]
            values |= {column(source, name): measured[name] for name in self.biomarkers}
        return values
