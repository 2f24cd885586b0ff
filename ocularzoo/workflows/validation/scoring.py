"""One photograph's scores and biomarkers, by each model and from the true masks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ocularzoo.biomarkers.measuring import measure
from ocularzoo.biomarkers.overlap import centreline_dice, dice, roc_auc
from ocularzoo.errors import InputError
from ocularzoo.imaging.eye_record import MASK_CLASSES
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.masks import mask_hash
from ocularzoo.imaging.overlay import draw_overlay, encode_jpeg
from ocularzoo.predict.base import Scene
from ocularzoo.predict.segmentation import Segmenter
from ocularzoo.workflows.cells import Row, as_cells
from ocularzoo.workflows.own_data.labelled import Sample
from ocularzoo.workflows.results import OVERLAYS, ResultsFolder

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
            facts = (*map(mask_hash, sample.masks), *self.settings)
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
        """The figures by column, the models' doubts, and a picture of the first one's errors."""
        is_fundus = all(model.preprocessing.fundus for model in self.models.values())
        inside = scene.fov.mask() if is_fundus else np.ones(labels.shape[:2], bool)
        channels = {name: labels[..., index] for index, name in enumerate(self.classes)}
        known = {name: inside & (channel != IGNORE) for name, channel in channels.items()}
        masks = {TRUTH: {name: known[name] & (channel == 1) for name, channel in channels.items()}}
        values: dict[str, float] = {}
        doubts = []
        for source, model in self.models.items():
            (result,) = model.predict_scenes([scene], self.tta)
            doubts += result.doubts
            masks[source] = {name: result.masks[name] & known[name] for name in self.classes}
            for name, truth in masks[TRUTH].items():
                chances = result.probabilities[name]
                scores = _scores(masks[source][name], chances, truth, known[name])
                values |= {column(source, kind, name): score for kind, score in scores.items()}
        if self.biomarkers:
            values |= self._measured(scene, masks, inside)
        overlay = _errors(scene.rgb, masks[next(iter(self.models))], masks[TRUTH])
        return values, list(dict.fromkeys(doubts)), overlay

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


def _scores(
    found: np.ndarray, chances: np.ndarray, truth: np.ndarray, known: np.ndarray
) -> dict[str, float]:
    auc = roc_auc(chances[known], truth[known])
    return dict(zip(SCORES, (dice(found, truth), auc, centreline_dice(found, truth)), strict=True))


def _errors(
    rgb: np.ndarray, masks: Mapping[str, np.ndarray], true_masks: Mapping[str, np.ndarray]
) -> np.ndarray:
    found, truth = (np.any([*own.values()], axis=0) for own in (masks, true_masks))
    errors = {"both": found & truth, "extra": found > truth, "missed": truth > found}
    return draw_overlay(rgb, errors, colours=_ERROR_COLOURS)
