"""The samples that a config's loaders would read."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import cv2
from mmengine import Config, DefaultScope
from mmpretrain.registry import DATASETS as PATIENT_DATASETS
from mmseg.registry import DATASETS

from ocularzoo.datasets import LoadMultiLabel, LoadPhoto
from ocularzoo.datasets.patients.base import PatientDataset
from ocularzoo.engine.building import build_part
from ocularzoo.imaging.pairing import match_masks
from ocularzoo.imaging.patients import person_of
from ocularzoo.workflows.config_parts import LOADERS, asks_questions, parts, steps_of
from ocularzoo.workflows.eye_configs import reads_two_eyes
from ocularzoo.workflows.own_data.inspecting import inspect
from ocularzoo.workflows.own_data.labelled import Loaded, Sample, load_labelled

# Set in memory by a caller that has inspected all the data. No saved config holds it.
INSPECTED = "data_is_inspected"
_QUICKLY_READ = 200


def config_samples(config: Config) -> tuple[list[Sample], list[str]]:
    """Each photograph once in each split, and what is wrong with the pairing of any."""
    found: dict[tuple[str, Path], Sample] = {}
    faults: list[str] = []
    for split, dataset in _datasets(config):
        for sample in _samples(config, split, dataset, faults):
            found.setdefault((split, sample.photo), sample)
    return list(found.values()), faults


def check_quickly(config: Config) -> None:
    """Before training on a user's folders: all names, and the content of some photographs."""
    if config.pop(INSPECTED, False):
        return
    samples: list[Sample] = []
    faults: list[str] = []
    for split, dataset in _datasets(config):
        folder = Path(dataset.get("data_root", ""), dataset.get("images", "images"))
        if dataset["type"] == "FolderDataset" and (split != "test" or folder.is_dir()):
            samples += _samples(config, split, dataset, faults)
    if samples or faults:
        inspect(samples, faults, most_read=_QUICKLY_READ).refuse_faults()


def _datasets(config: Config) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """A test loader that only repeats the validation's is left out."""
    if asks_questions(config):
        yield from ((loader.partition("_")[0], config.data) for loader in LOADERS)
        return
    earlier: list[Any] = []
    for loader in LOADERS:
        own = [part for part in parts(config.get(loader)) if "pipeline" in part]
        yield from ((loader.partition("_")[0], d) for d in own if d not in earlier)
        earlier += own


def _samples(
    config: Config, split: str, dataset: Mapping[str, Any], faults: list[str]
) -> Iterator[Sample]:
    if asks_questions(config):
        return _of_questions(dataset, split)
    if reads_two_eyes(config):
        shared = {"splitting": config.get("splitting"), **(config.get("patients") or {})}
        return of_patients(
            build_part(PATIENT_DATASETS, {**dataset, **shared, "pipeline": []}), split
        )
    return _of_masks(dataset, split, faults)


def _of_questions(data: Mapping[str, Any], split: str) -> Iterator[Sample]:
    import ocularzoo.eyexin  # noqa: F401  (an extra, which registers the sources)

    source = build_part(PATIENT_DATASETS, data)
    for question in source.read(split):
        load, classes = partial(load_labelled, question.image), list(source.classes)
        tags = {*question.labels, *([question.answer] if question.options else ())}
        yield Sample(question.image, load, classes, question.patient, split, sorted(tags))


def of_patients(dataset: PatientDataset, split: str) -> Iterator[Sample]:
    classes = dataset.metainfo["classes"]
    for info in dataset.infos():
        for photo, flags in zip(info["photos"], info["labels"], strict=False):
            known = flags if flags.min() >= 0 else info["labels"][-1]
            tags = [name for name, flag in zip(classes, known, strict=True) if flag == 1]
            if photo:
                yield Sample(
                    photo, partial(load_labelled, photo), classes, info["patient"], split, tags
                )


def _of_masks(dataset: Mapping[str, Any], split: str, faults: list[str]) -> Iterator[Sample]:
    images, is_split_by_name = None, "only" not in dataset
    if dataset["type"] == "FolderDataset":
        images, masks = (
            Path(dataset.get("data_root", ""), dataset.get(k, k)) for k in ("images", "masks")
        )
        pairs, unpaired = match_masks(images, masks, dataset["classes"], dataset.get("only"))
        faults += unpaired
        dataset = {**dataset, "only": [str(photo.relative_to(images)) for photo in pairs]}
        if not pairs:
            return
    with DefaultScope.overwrite_default_scope("mmseg"):
        built = DATASETS.build({**dataset, "pipeline": []})
    has_masks = bool(steps_of(dataset["pipeline"], "LoadMultiLabel"))
    for info in map(built.get_data_info, range(len(built))):
        photo, classes = Path(info["img_path"]), info.get("classes", ()) if has_masks else ()
        person = person_of(photo, images) if images and is_split_by_name else None
        yield Sample(photo, partial(_load, info, has_masks), classes, person, split)


def _load(info: dict[str, Any], has_masks: bool) -> Loaded:
    loaded = LoadPhoto()(dict(info))
    labels = LoadMultiLabel()(loaded)["gt_seg_map"] if has_masks else None
    return cv2.cvtColor(loaded["img"], cv2.COLOR_BGR2RGB), labels
