"""Complete the config of a two-eye classifier before it runs.

Its `preprocessing`, `segmenters` and `splitting` stand once, at the top, so that the loaders
cannot disagree.
"""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mmengine import Config
from mmpretrain.registry import DATASETS

from ocularzoo.datasets.patients.base import normal_class
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.eye_form import EyeForm
from ocularzoo.predict.eye_reading import pinned, segmenter_entries
from ocularzoo.workflows.config_parts import LOADERS, parts, steps_of
from ocularzoo.workflows.eye_cache import fill_cache

PREDICTIONS = "predictions.csv"


def is_two_eye(config: Any) -> bool:
    return bool(steps_of([config.get(loader) for loader in LOADERS], "LoadEyes"))


def prepare_eyes(config: Config, used: Sequence[str]) -> None:
    """Cache the photographs of the `used` loaders, and pin the segmenters that saw them."""
    form = EyeForm.of(config.get("preprocessing") or {})
    model = config.model
    needs_structure = model.get("masks", True) or model.get("biomarkers", True)
    segmenters = segmenter_entries((config.get("segmenters") or {}) if needs_structure else None)
    photos: list[Path] = []
    for loader in LOADERS:
        for dataset in (part for part in parts(config.get(loader)) if "pipeline" in part):
            dataset["splitting"] = config.get("splitting")
            dataset.update(config.get("patients") or {})
            if loader in used:
                built = DATASETS.build({**dataset, "pipeline": []})
                photos += built.photos()
                classes = built.metainfo["classes"]
    if list(config.setdefault("classes", classes)) != list(classes):
        raise OcularZooError(
            f"The model has the classes {list(config.classes)}, and the data {list(classes)}"
        )
    folder = fill_cache(photos, form, segmenters)
    for step in steps_of([config.get(loader) for loader in LOADERS], "LoadEyes"):
        step.update(asdict(form), folder=str(folder))
    for metric in steps_of(config.get("test_evaluator"), "PatientMetric"):
        metric["table"] = str(Path(config.work_dir, PREDICTIONS))
    model.setdefault("num_classes", len(classes))
    model.setdefault("normal_class", normal_class(classes))
    config.preprocessing, config.segmenters = asdict(form), pinned(segmenters)
