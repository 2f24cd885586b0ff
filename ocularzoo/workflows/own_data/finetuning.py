"""`finetune`: continue a zoo model on a user's data for a given time, and add the result."""

import copy
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from mmengine import Config, DefaultScope
from mmengine.registry import MODELS

from ocularzoo.datasets.patients.splitting import people_of
from ocularzoo.engine.checkpoint import read_checkpoint, save_weights
from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.photo_tables import read_photo_table
from ocularzoo.imaging.tables import MissingColumnError
from ocularzoo.models.zoo_config import scope_of
from ocularzoo.workflows.adding import add_run, require_free_name
from ocularzoo.workflows.own_data.config_samples import config_samples
from ocularzoo.workflows.own_data.inspecting import inspect
from ocularzoo.workflows.own_data.labelled import Sample, choose_classes, classes_in, read_folders
from ocularzoo.workflows.own_data.recipes import classifier_config, segmenter_config
from ocularzoo.workflows.training import evaluate, train
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.index import find_entry
from ocularzoo.zoo.weights import fetch_weights

CONFIG, _START = "finetune.py", "start.safetensors"
_HELD_OUT, _LEAST_PATIENTS = 0.2, 3
_SECONDS_TO_ADD, _LEAST_SHARE_TO_TRAIN = 5, 0.25
_log = logging.getLogger("ocularzoo")


@dataclass(frozen=True)
class Data:
    """Two folders and perhaps a table of patients; for a classifier, a table of labels alone."""

    images: Path | None = None
    masks: Path | None = None
    table: Path | None = None
    classes: Sequence[str] = ()


@dataclass(frozen=True)
class Outcome:
    """`before` is None for new classes, which the starting weights have not learnt."""

    entry: Entry
    metric: str
    before: float | None
    after: float
    improved: bool
    held_out: int
    steps: int
    config: Path


def finetune(
    base: str, name: str, data: Data, minutes: float, work_dir: Path, began: float
) -> Outcome:
    """All of it takes about `minutes` from the monotonic time `began`."""
    entry = find_entry(base)
    require_free_name(name)
    weights = fetch_weights(entry)
    config, samples = (
        _for_classifier(entry, data) if entry.is_two_eye else _for_segmenter(entry, data)
    )
    classes, held_out = list(samples[0].classes), sum(sample.split == "val" for sample in samples)
    _log.info("Training on %d photographs, and holding out %d.", len(samples) - held_out, held_out)
    config.work_dir = str(work_dir)
    metric, sign = ("Brier", -1) if entry.is_two_eye else ("mDice", 1)
    before, clock = None, time.monotonic()
    if classes == entry.classes:
        trial = copy.deepcopy(config)
        trial.work_dir = str(work_dir / "before")
        before = evaluate(trial, str(weights))[metric]
    else:
        config.load_from = str(_start_for_new_classes(config, entry, len(classes), work_dir))
    now = time.monotonic()
    # The last validation will take as long as the first.
    left = 60 * minutes - (now - began) - (now - clock) - _SECONDS_TO_ADD
    seconds = round(max(left, 60 * minutes * _LEAST_SHARE_TO_TRAIN), 1)
    config.custom_hooks = [{"type": "TimeLimitHook", "seconds": seconds}]
    work_dir.mkdir(parents=True, exist_ok=True)
    config.dump(work_dir / CONFIG)
    _log.info("The run's folder is %s", work_dir)
    runner = train(config)
    after = runner.message_hub.get_info("scores_by_step")[str(runner.iter)].get(metric, math.nan)
    improved = not math.isnan(after) and (before is None or sign * after > sign * before)
    if before is None and not improved:
        raise OcularZooError(f"The held-out photographs give no {metric}, so nothing was added")
    scores = {"before": before, "after": after if improved else None}
    facts = _card(entry, metric, scores, held_out, runner.iter)
    added = add_run(work_dir, name, checkpoint=None if improved else weights, facts=facts)
    return Outcome(added, metric, before, after, improved, held_out, runner.iter, work_dir / CONFIG)


def _for_segmenter(entry: Entry, data: Data) -> tuple[Config, list[Sample]]:
    if entry.task != "segmentation":
        raise OcularZooError(
            f"finetune takes segmenters and classifiers; for {entry.name}, use train"
        )
    if not (data.images and data.masks):
        raise OcularZooError(f"{entry.name} learns from masks: give --images and --masks")
    classes = choose_classes(data.classes, classes_in(data.images, data.masks), entry.classes)
    if entry.builds_on and classes != entry.classes:
        raise OcularZooError(
            f"{entry.name} builds on {entry.builds_on}, and can only learn {entry.classes}. For "
            f"{classes}, start from another model."
        )
    samples, unpaired = read_folders(data.images, data.masks, classes, data.table)
    findings = inspect(samples, unpaired)
    findings.refuse_faults()
    samples = _split(samples, findings.twins)
    photos = {split: [s.photo for s in samples if s.split == split] for split in ("train", "val")}
    return segmenter_config(entry, classes, (data.images, data.masks), photos), samples


def _split(samples: Sequence[Sample], twins: Sequence[tuple[Path, Path]]) -> list[Sample]:
    """A fifth of the patients is `val`, unless a table says which. Copies stay together."""
    if stated := {sample.split for sample in samples} - {""}:
        if not {"train", "val"} <= stated or not all(
            s.split in ("train", "val", "test") for s in samples
        ):
            raise InputError(
                "A table's `split` needs train and val, and in each row one of those or test"
            )
        return [sample for sample in samples if sample.split != "test"]
    if not any(sample.person for sample in samples):
        _log.warning("Nothing tells whose eyes these are, so each counts as another patient's.")
    original = {copy: first for first, copy in twins}
    people = people_of(
        [[s.photo, original.get(s.photo, s.photo), s.person or s.photo] for s in samples]
    )
    count = people.max() + 1
    if count < _LEAST_PATIENTS:
        raise InputError(
            f"There are {count} patient(s); to hold one out it takes {_LEAST_PATIENTS}"
        )
    held_out = np.random.default_rng(0).permutation(count)[: max(round(_HELD_OUT * count), 1)]
    return [
        replace(sample, split="val" if person in held_out else "train")
        for sample, person in zip(samples, people, strict=True)
    ]


def _for_classifier(entry: Entry, data: Data) -> tuple[Config, list[Sample]]:
    if data.masks or data.images or not data.table:
        raise OcularZooError(f"{entry.name} learns from a table of labels: give --table alone")
    columns = list(data.classes)
    with suppress(MissingColumnError):  # then it has a `label` column
        own = {f"is {name}": (name,) for name in columns or entry.classes}
        read_photo_table(data.table, own, own)
        columns = columns or entry.classes
    config = classifier_config(entry, data.table, columns)
    samples, _ = config_samples(config)
    inspect(samples).refuse_faults()
    return config, samples


def _start_for_new_classes(config: Config, entry: Entry, count: int, work_dir: Path) -> Path:
    """The entry's weights, and fresh ones where their shape follows the number of classes."""
    torch.manual_seed(0)
    with DefaultScope.overwrite_default_scope(scope := scope_of(entry)):
        settings = config.model | ({"num_classes": count} if entry.is_two_eye else {})
        fresh = MODELS.children[scope].build(copy.deepcopy(dict(settings))).state_dict()
    learnt = read_checkpoint(fetch_weights(entry))["state_dict"]
    fitting = {k: v for k, v in learnt.items() if k in fresh and v.shape == fresh[k].shape}
    work_dir.mkdir(parents=True, exist_ok=True)
    save_weights(fresh | fitting, work_dir / _START)
    return (work_dir / _START).absolute()


def _card(
    base: Entry, metric: str, scores: dict[str, float | None], held_out: int, steps: int
) -> dict[str, object]:
    """The first setting of a card is its headline, so that of the weights that were kept."""
    is_kept = scores["after"] is not None
    settings = {"after": "fine-tuned", "before": f"{base.name}, before"}
    choice = (
        "these weights"
        if is_kept
        else f"the starting weights, since {steps} steps did not beat them"
    )
    return {
        "summary": f"{base.name}, fine-tuned on your data" if is_kept else f"A copy of {base.name}",
        **({} if is_kept else {"status": base.status}),
        "training_data": [
            *([{"name": "Your own data"}] if is_kept else []),
            *map(asdict, base.training_data),
        ],
        "metrics": [
            {"data": "Held out", "setting": setting, "values": {metric: round(score, 4)}}
            for when, setting in settings.items()
            if (score := scores[when]) is not None
        ],
        "method": (
            f"From `ocularzoo finetune {base.name}`, on {held_out} held-out photographs. They also "
            f"chose {choice}, so measure the model on others with `ocularzoo validate`."
        ),
        "limits": ["It may have become worse on other cameras."] if is_kept else base.limits,
    }
