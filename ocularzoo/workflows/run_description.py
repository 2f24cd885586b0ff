"""Describe a training run as the row of a metafile."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ocularzoo.engine.run_record import is_headline
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.landmarks import LANDMARK_CLASSES
from ocularzoo.imaging.preprocess import Preprocessing
from ocularzoo.imaging.windows import Windows
from ocularzoo.workflows.config_parts import asks_questions, parts, steps_of
from ocularzoo.workflows.eye_configs import reads_two_eyes
from ocularzoo.zoo.entry import (
    QUESTION_TASK,
    TWO_EYE_TASK,
)
from ocularzoo.zoo.index import list_entries

# Steps that leave the pixels as PreparePhoto made them.
_NEUTRAL_STEPS = (
    "LoadPhoto",
    "LoadImageFromFile",
    "LoadMultiLabel",
    "DrawLandmarks",
    "LocateDisc",
    "PackMultiLabelInputs",
)


def findable(source: str) -> str:
    """From any folder."""
    return source if "://" in source else str(Path(source).expanduser().absolute())


def _test_pipeline(config: dict[str, Any]) -> list[dict[str, Any]]:
    loader = config.get("test_dataloader") or config.get("val_dataloader")
    return next((part["pipeline"] for part in parts(loader) if "pipeline" in part), [])


def preprocessing_of(config: dict[str, Any]) -> dict[str, Any]:
    """The settings of the one PreparePhoto with which a config tests."""
    steps = [step for step in _test_pipeline(config) if step["type"] not in _NEUTRAL_STEPS]
    if [step["type"] for step in steps] != ["PreparePhoto"]:
        raise OcularZooError(
            "Prediction could not repeat this run's preprocessing. Between loading and packing, "
            f"the test pipeline must hold PreparePhoto alone, not {[s['type'] for s in steps]}."
        )
    return asdict(Preprocessing(**{key: value for key, value in steps[0].items() if key != "type"}))


def _task_settings(config: dict[str, Any], classes: list[str]) -> dict[str, Any]:
    if asks_questions(config):
        model = config["model"]
        host, expert = (
            model["host"].get("source"),
            model.get("fusion", True) and model.get("expert"),
        )
        return {
            "task": QUESTION_TASK,
            "preprocessing": config.get("preprocessing") or {},
            "host": host and findable(host),
            "builds_on": expert["name"] if expert and expert["type"] == "ZooExpert" else None,
        }
    if reads_two_eyes(config):
        steps = [step["type"] for step in _test_pipeline(config)]
        if steps != ["LoadEyes", "PackEyes"]:
            raise OcularZooError(
                "Prediction could not repeat this run's preprocessing. The test pipeline must be "
                f"LoadEyes and PackEyes, not {steps}."
            )
        return {"task": TWO_EYE_TASK, **{k: config[k] for k in ("preprocessing", "segmenters")}}
    test_cfg = config["model"].get("test_cfg") or {}
    windows = Windows.of(test_cfg)
    return {
        "task": "landmarks" if tuple(classes) == LANDMARK_CLASSES else "segmentation",
        "preprocessing": preprocessing_of(config),
        "threshold": test_cfg.get("threshold", 0.5),
        "windows": windows and asdict(windows),
        "builds_on": config.get("builds_on"),
    }


def metafile_row(name: str, record: dict[str, Any], step: int | None) -> dict[str, Any]:
    config = record["config"]
    scores = record["validation"].get(str(step), {})
    values = {key: round(value, 4) for key, value in scores.items() if is_headline(key)}
    synthetic = record["synthetic_data"]
    # A model that starts or learns from another is bound by the terms of that one's data.
    teachers = [step["teacher"] for step in steps_of(config.get("train_dataloader"), "MixTeacher")]
    teachers += [expert["name"] for expert in steps_of(config["model"], "ZooExpert")]
    parents = [e for e in list_entries() if e.name in (config.get("load_from"), *teachers)]
    sources = dict.fromkeys(source for parent in parents for source in parent.training_data)
    inherited = [asdict(source) for source in sources]
    return {
        "name": name,
        **_task_settings(config, record["classes"]),
        "status": "synthetic" if synthetic else "trained",
        "summary": f"Your model of {', '.join(record['classes']) or 'questions and answers'}",
        "config": "config.json",
        "classes": record["classes"],
        "split_digest": record.get("split_digest"),
        "training_data": [
            {"name": "Generated images" if synthetic else "Your own data"},
            *inherited,
        ],
        "method": (
            "The validation data also chose the checkpoint, and fitted any calibration, so these "
            "figures flatter it a little."
            if values
            else "The run had no validation at this checkpoint, so the model is unmeasured."
        ),
        "metrics": [{"data": "Validation", "values": values}] if values else [],
    }
