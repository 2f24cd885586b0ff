"""Complete the config of a two-eye classifier before it runs, and hold it to its checkpoint.

Its `preprocessing`, `segmenters`, `splitting` and `patients` stand once, at the top, so that the
loaders cannot disagree.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mmengine import Config
from mmpretrain.registry import DATASETS

from ocularzoo.datasets.patients.base import normal_class
from ocularzoo.datasets.patients.splitting import other_split
from ocularzoo.engine.building import build_part
from ocularzoo.engine.checkpoint import read_checkpoint
from ocularzoo.engine.work_dir import latest_checkpoint
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.eye_form import EyeForm
from ocularzoo.predict.eye_reading import pinned, segmenter_entries
from ocularzoo.workflows.config_parts import LOADERS, parts, steps_of
from ocularzoo.workflows.eye_cache import fill_cache
from ocularzoo.zoo.index import find_entry, is_zoo_name

PREDICTIONS = "predictions.csv"
# A checkpoint's `dataset_meta` and a zoo entry both record these.
_INPUTS = ("preprocessing", "segmenters")
_FACTS = (*_INPUTS, "classes", "split_digest")
_DATASET_KEYS = "`patients` and `splitting` in the config"


def reads_two_eyes(config: Any) -> bool:
    return bool(steps_of([config.get(loader) for loader in LOADERS], "LoadEyes"))


def prepare_training(config: Config) -> None:
    resume = config.resume
    start = latest_checkpoint(Path(config.work_dir)) if resume is True else resume
    _prepare(config, LOADERS[:2], facts_of(str(start)) if start else {})


def prepare_testing(config: Config, checkpoint: str) -> None:
    _prepare(config, LOADERS[2:], facts_of(checkpoint))


def facts_of(checkpoint: str) -> dict[str, Any]:
    if is_zoo_name(checkpoint):
        recorded = vars(find_entry(checkpoint))
    elif Path(checkpoint).is_file():
        recorded = read_checkpoint(checkpoint).get("meta", {}).get("dataset_meta", {})
    else:
        return {}
    return {name: recorded[name] for name in _FACTS if name in recorded}


def _prepare(config: Config, used: Sequence[str], trained: Mapping[str, Any]) -> None:
    """Cache the photographs of the `used` loaders. `trained` holds the facts of a checkpoint."""
    settings = {name: trained.get(name, config.get(name)) or {} for name in _INPUTS}
    form, model = EyeForm.of(settings["preprocessing"]), config.model
    needs_structure = model.get("masks", True) or model.get("biomarkers", True)
    segmenters = segmenter_entries(settings["segmenters"] if needs_structure else None)
    config.preprocessing, config.segmenters = asdict(form), pinned(segmenters)
    photos: list[Path] = []
    for loader in LOADERS:
        for dataset in (part for part in parts(config.get(loader)) if "pipeline" in part):
            dataset["splitting"] = config.get("splitting")
            dataset["metainfo"] = {name: config.to_dict()[name] for name in _INPUTS}
            dataset.update(config.get("patients") or {})
            if loader in used:
                built = build_part(DATASETS, {**dataset, "pipeline": []}, _DATASET_KEYS)
                _require_same_data(trained, built.metainfo)
                photos += built.photos()
                classes = built.metainfo["classes"]
    folder = fill_cache(photos, form, segmenters)
    for step in steps_of([config.get(loader) for loader in LOADERS], "LoadEyes"):
        step.update(asdict(form), folder=str(folder))
    for metric in steps_of(config.get("test_evaluator"), "PatientMetric"):
        metric["table"] = str(Path(config.work_dir, PREDICTIONS))
    model.setdefault("num_classes", len(classes))
    model.setdefault("normal_class", normal_class(classes))


def _require_same_data(trained: Mapping[str, Any], data: Mapping[str, Any]) -> None:
    if list(trained.get("classes", data["classes"])) != list(data["classes"]):
        raise OcularZooError(
            f"The model has the classes {list(trained['classes'])}, and the data "
            f"{list(data['classes'])}"
        )
    if (digest := data["split_digest"]) and trained.get("split_digest", digest) != digest:
        raise other_split("The model", "test_dataloader.dataset.split")
