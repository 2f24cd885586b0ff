"""Configs that continue a zoo model on a user's data."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mmengine import Config

from ocularzoo.models.zoo_config import imports_of, read_model_config
from ocularzoo.storage import configs_dir
from ocularzoo.workflows.config_parts import parts
from ocularzoo.zoo.entry import Entry

_UNREACHED = 10**9  # the time limit ends the run
_PATCHES_FROM_PX = 512


def segmenter_config(
    entry: Entry,
    classes: Sequence[str],
    folders: tuple[Path, Path],
    photos: Mapping[str, Sequence[Path]],
) -> Config:
    """`photos` are those of `train` and of `val`, below the first of the two `folders`."""
    images, masks = (folder.absolute() for folder in folders)
    model, prepare = _model_of(entry), {"type": "PreparePhoto", **entry.preprocessing}
    for part in parts(model):
        if "num_classes" in part:
            part["num_classes"] = len(classes)
    model["test_cfg"] = {**model.get("test_cfg", {}), "threshold": entry.threshold}
    photo, labels, pack = (
        {"type": t} for t in ("LoadPhoto", "LoadMultiLabel", "PackMultiLabelInputs")
    )
    window = [labels, {"type": "LocateDisc"}] if prepare.get("disc_window") else []
    steps, batch_size = _augmentation(entry, prepare, [photo, labels])
    pipelines = {"train": [*steps, pack], "val": [photo, *window, prepare, labels, pack]}
    datasets = {
        split: {
            "type": "FolderDataset",
            "classes": list(classes),
            "images": str(images),
            "masks": str(masks),
            "only": [photo.relative_to(folders[0]).as_posix() for photo in photos[split]],
            "pipeline": pipeline,
        }
        for split, pipeline in pipelines.items()
    }
    is_sorter = bool(entry.builds_on and not window)
    metric = {"type": "MultiLabelMetric", "foreground_only": is_sorter}
    config = Config.fromfile(configs_dir() / "_base_/default_runtime.py").to_dict()
    config |= {"model": model, "builds_on": entry.builds_on}
    config |= {"val_evaluator": metric, "test_evaluator": metric}
    config["optim_wrapper"] = {
        "type": "OptimWrapper",
        "optimizer": {"type": "ConvMuon", "lr": 1e-3, "weight_decay": 0.0},
    }
    if (model.get("neck") or {}).get("type") == "CADSGFNeck":  # whose gate would soon saturate
        config["optim_wrapper"]["paramwise_cfg"] = {"custom_keys": {"neck": {"lr_mult": 0.02}}}
    return _timed(config, entry, datasets, batch_size)


def _augmentation(
    entry: Entry, prepare: dict[str, Any], load: list[dict[str, Any]]
) -> tuple[list[dict[str, Any]], int]:
    """Mild, since the aim is this camera and no other. Also how many samples make a batch."""
    is_enhanced = prepare.get("enhance") in ("usm", "contrast")
    warp = {"type": "RandomWarp", "mirror": True, "fill": 128 if is_enhanced else 0}
    camera = {"type": "RandomCamera", "contrast": 1.25, "colour": 0.2}
    if prepare.get("disc_window"):
        locate = {"type": "LocateDisc", "shift": 0.12, "zoom": 0.14}
        return [_cached(load), locate, prepare, warp | {"degrees": 20}, camera], 8
    if not entry.windows and (prepare["size"] <= _PATCHES_FROM_PX or prepare.get("stretch")):
        whole = warp | {"degrees": 15, "zoom": (0.85, 1.2), "shift": 0.08}
        return [_cached([*load, prepare]), whole, camera], 8 if prepare["size"] <= 256 else 2
    patch_px = entry.windows["crop_size"][0] if entry.windows else 256 if entry.builds_on else 160
    patch = warp | {"patch_px": patch_px, "degrees": 180, "zoom": (0.85, 1.2), "on_labels": 0.4}
    steps = [_cached([*load, prepare, {"type": "FindLabels"}]), patch, camera]
    return steps, 8 if patch_px < 256 else 4


def _cached(steps: list[dict[str, Any]]) -> dict[str, Any]:
    return {"type": "CacheInMemory", "transforms": steps, "max_mb": 2048}


def classifier_config(entry: Entry, table: Path, classes: Sequence[str]) -> Config:
    """`classes` are columns of 0 and 1; without them the table has a `label` column."""
    config = Config.fromfile(configs_dir() / "binext/binext_lora_own-table-256.py").to_dict()
    model = {k: v for k, v in _model_of(entry).items() if k not in ("num_classes", "normal_class")}
    config |= {"model": model, "preprocessing": entry.preprocessing}
    config["segmenters"] = entry.segmenters or {}
    config["patients"] |= {"table": table.name, "classes": list(classes), "order": entry.classes}
    # A fifth validates. The test part is a fold that no patient falls into.
    config["splitting"] = {"folds": _UNREACHED, "fold": _UNREACHED - 1, "val_every": 5, "seed": 0}
    config["optim_wrapper"]["optimizer"]["lr"] = 1e-3
    config["test_evaluator"] = config["val_evaluator"]
    root = {"data_root": str(table.parent.absolute())}
    datasets = {
        split: config[f"{split}_dataloader"]["dataset"] | root for split in ("train", "val")
    }
    return _timed(config, entry, datasets, 8)


def _model_of(entry: Entry) -> dict[str, Any]:
    return json.loads(json.dumps(read_model_config(entry).to_dict()))


def _timed(
    config: dict[str, Any], entry: Entry, datasets: Mapping[str, Any], batch_size: int
) -> Config:
    """Only the last weights are validated, so the held-out part makes a single choice."""
    held_out = {"batch_size": 1, "sampler": {"type": "DefaultSampler", "shuffle": False}}
    config["val_dataloader"] = config["test_dataloader"] = held_out | {"dataset": datasets["val"]}
    config["train_dataloader"] = {
        "batch_size": batch_size,
        "sampler": {"type": "InfiniteSampler", "shuffle": True},
        "dataset": datasets["train"],
    }
    config["train_cfg"] = {
        "type": "IterBasedTrainLoop",
        "max_iters": _UNREACHED,
        "val_interval": _UNREACHED,
    }
    config["default_hooks"] |= {
        "logger": {"type": "LoggerHook", "interval": 100, "log_metric_by_epoch": False},
        "checkpoint": {
            "type": "CheckpointHook",
            "by_epoch": False,
            "interval": 500,
            "max_keep_ckpts": 1,
        },
    }
    config |= {"param_scheduler": None, "log_processor": {"by_epoch": False, "window_size": 50}}
    config["custom_imports"] = {"imports": ["ocularzoo.models", *imports_of(entry)]}
    return Config(config | {"load_from": entry.name, "launcher": "none", "log_level": "ERROR"})
