"""`finetune`: continue a zoo model on a user's data for a given time, and add the result."""

import copy
import logging
import math
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import torch
from mmengine import Config, DefaultScope
from mmengine.registry import MODELS

from ocularzoo.engine.checkpoint import read_checkpoint, save_weights
from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.photo_tables import read_photo_table
from ocularzoo.imaging.tables import MissingColumnError
from ocularzoo.models.zoo_config import scope_of
from ocularzoo.storage import exclusive_folder, home_folder
from ocularzoo.workflows.adding import add_run, require_free_name
from ocularzoo.workflows.config_parts import parts
from ocularzoo.workflows.own_data.card import Trial, card_facts
from ocularzoo.workflows.own_data.classes import choose_classes
from ocularzoo.workflows.own_data.config_samples import INSPECTED, config_samples
from ocularzoo.workflows.own_data.inspecting import inspect
from ocularzoo.workflows.own_data.labelled import Sample, census, read_folders, require_outside
from ocularzoo.workflows.own_data.recipes import classifier_config, segmenter_config
from ocularzoo.workflows.own_data.splitting import hold_out
from ocularzoo.workflows.training import evaluate, train
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.index import find_entry
from ocularzoo.zoo.weights import fetch_weights

CONFIG, _START, _BEFORE = "finetune.py", "start.safetensors", "before"
_SECONDS_TO_ADD, _LEAST_SHARE_TO_TRAIN = 5, 0.25
_log = logging.getLogger("ocularzoo")


@dataclass(frozen=True)
class Data:
    """Two folders and perhaps a table of patients; for a classifier, a table of labels alone."""

    images: Path | None = None
    masks: Path | None = None
    table: Path | None = None
    classes: Sequence[str] = ()


def finetune(
    base: str, name: str, data: Data, minutes: float, work_dir: Path, began: float
) -> tuple[Entry, Trial]:
    """All of it takes about `minutes` from the monotonic time `began`."""
    entry = find_entry(base)
    require_free_name(name)
    require_outside(work_dir, data.images, data.masks)
    if not os.access(zoo := home_folder("zoo"), os.W_OK):
        raise OcularZooError(f"Cannot write to {zoo}. Set OCULARZOO_HOME to a writable folder.")
    weights = fetch_weights(entry)
    config, samples = (
        _for_classifier(entry, data) if entry.is_two_eye else _for_segmenter(entry, data)
    )
    classes, held_out = list(samples[0].classes), sum(sample.split == "val" for sample in samples)
    _log.info("%s Held out: %d photographs.", census(samples), held_out)
    if entry.origin == "user":
        _log.warning("If %s has learnt any of them, both scores flatter it.", base)
    config.work_dir = str(work_dir)
    # The runner locks the work folder only while it trains, so a folder in it guards the rest.
    with exclusive_folder(work_dir / _BEFORE):
        try:
            trial = _trial(config, entry, classes, held_out, minutes, began)
        except OSError as error:  # the system's error for a full disk does not say which
            raise OSError(f"The run in {work_dir} stopped: {error}.") from error
        kept, facts = None if trial.improved else weights, card_facts(entry, trial)
        try:
            return add_run(work_dir, name, checkpoint=kept, facts=facts), trial
        except OcularZooError as error:
            advice = f" The run is kept, and `ocularzoo add {work_dir} --name NAME` adds it."
            raise OcularZooError(f"{error}{advice * trial.improved}") from error


def _trial(
    config: Config, entry: Entry, classes: list[str], held_out: int, minutes: float, began: float
) -> Trial:
    metric, sign = ("Brier", -1) if entry.is_two_eye else ("mDice", 1)
    before, clock = None, time.monotonic()
    if classes == entry.classes:
        untrained = copy.deepcopy(config)
        untrained.work_dir = str(Path(config.work_dir, _BEFORE))
        before = evaluate(untrained, str(fetch_weights(entry)))[metric]
    else:
        _log.warning(
            "The classes %s are new to %s, which has %s.", classes, entry.name, entry.classes
        )
        config.load_from = str(_start_for_new_classes(config, entry, len(classes)))
    now = time.monotonic()
    # The last validation will take as long as the first.
    left = 60 * minutes - (now - began) - (now - clock) - _SECONDS_TO_ADD
    steps, scores = _train_for(config, max(left, 60 * minutes * _LEAST_SHARE_TO_TRAIN))
    after = scores.get(metric, math.nan)
    improved = not math.isnan(after) and (before is None or sign * after > sign * before)
    if before is None and not improved:
        raise OcularZooError(f"The held-out photographs give no {metric}, so nothing was added")
    return Trial(metric, before, after, improved, held_out, steps)


def _train_for(config: Config, seconds: float) -> tuple[int, dict[str, float]]:
    """The steps that it took, and the scores after them."""
    config.custom_hooks = [{"type": "TimeLimitHook", "seconds": round(seconds, 1)}]
    if (saved := Path(config.work_dir, CONFIG)).exists():  # and may have been edited
        saved.rename(saved.with_stem(f"{saved.stem}-{saved.stat().st_mtime_ns}"))
    config.dump(saved)
    _log.info("The run's folder is %s", config.work_dir)
    config[INSPECTED] = True
    runner = train(config)
    return runner.iter, runner.message_hub.get_info("scores_by_step")[str(runner.iter)]


def _for_segmenter(entry: Entry, data: Data) -> tuple[Config, list[Sample]]:
    if entry.task != "segmentation":
        raise OcularZooError(
            f"finetune takes segmenters and classifiers; for {entry.name}, use train"
        )
    if not (data.images and data.masks):
        raise OcularZooError(f"{entry.name} learns from masks: give --images and --masks")
    classes = choose_classes(data.images, data.masks, data.classes, entry.classes)
    if entry.builds_on and classes != entry.classes:
        raise OcularZooError(
            f"{entry.name} builds on {entry.builds_on}, and can only learn {entry.classes}. For "
            f"{classes}, start from another model."
        )
    samples, unpaired = read_folders(data.images, data.masks, classes, data.table)
    findings = inspect(samples, unpaired)
    findings.refuse_faults()
    samples = hold_out(samples, findings)
    photos = {split: [s.photo for s in samples if s.split == split] for split in ("train", "val")}
    return segmenter_config(entry, classes, (data.images, data.masks), photos), samples


def _for_classifier(entry: Entry, data: Data) -> tuple[Config, list[Sample]]:
    if data.masks or data.images or not data.table:
        raise OcularZooError(f"{entry.name} learns from a table of labels: give --table alone")
    if any("split" in cells for _, cells in read_photo_table(data.table, {"split": ("split",)})):
        raise InputError(
            f"{data.table} has a column `split`, but a classifier's patients are split by their "
            "labels. Remove it, and with it the rows that you keep for a test."
        )
    columns = list(data.classes)
    with suppress(MissingColumnError):  # then it has a `label` column
        own = {f"is {name}": (name,) for name in columns or entry.classes}
        read_photo_table(data.table, own, own)
        columns = columns or entry.classes
    config = classifier_config(entry, data.table, columns)
    samples, _ = config_samples(config)
    inspect(samples).refuse_faults()
    return config, samples


def _start_for_new_classes(config: Config, entry: Entry, count: int) -> Path:
    """The entry's weights, and fresh ones where their shape follows the number of classes."""

    def drawn(classes: int) -> dict[str, torch.Tensor]:
        settings = copy.deepcopy(config.model.to_dict())
        for part in parts(settings):
            if "num_classes" in part or (entry.is_two_eye and part is settings):
                part["num_classes"] = classes
        torch.manual_seed(0)
        with DefaultScope.overwrite_default_scope(scope_of(entry)):
            return MODELS.children[scope_of(entry)].build(settings).state_dict()

    learnt = read_checkpoint(fetch_weights(entry))["state_dict"]
    fresh, other = drawn(count), drawn(len(entry.classes) + 1)
    fitting = {k: v for k, v in learnt.items() if k in fresh and v.shape == other[k].shape}
    start = Path(config.work_dir, _START).absolute()
    save_weights(fresh | fitting, start)
    return start
