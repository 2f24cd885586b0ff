"""Turn a training run into an entry of the user's own zoo."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import nn

from ocularzoo.engine.checkpoint import read_checkpoint, save_weights
from ocularzoo.engine.run_record import is_headline
from ocularzoo.engine.work_dir import RUN_RECORD, best_checkpoint, latest_checkpoint
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.landmarks import LANDMARK_CLASSES
from ocularzoo.imaging.preprocess import Preprocessing
from ocularzoo.imaging.windows import Windows
from ocularzoo.models.zoo_config import without_starting_weights
from ocularzoo.predict.network import build_network
from ocularzoo.storage import home_folder, sha256_of
from ocularzoo.workflows.config_parts import asks_questions, parts, steps_of
from ocularzoo.workflows.eye_configs import reads_two_eyes
from ocularzoo.zoo.cards import model_card
from ocularzoo.zoo.entry import (
    METAFILE,
    METAFILE_FORMAT,
    QUESTION_TASK,
    TWO_EYE_TASK,
    Entry,
    check_name,
    read_metafile,
)
from ocularzoo.zoo.index import list_entries
from ocularzoo.zoo.trust import trust_modules
from ocularzoo.zoo.weights import WEIGHTS_FILE

# Steps that leave the pixels as PreparePhoto made them.
_NEUTRAL_STEPS = (
    "LoadPhoto",
    "LoadImageFromFile",
    "LoadMultiLabel",
    "DrawLandmarks",
    "LocateDisc",
    "PackMultiLabelInputs",
)


def require_free_name(name: str) -> None:
    check_name(name)
    if any(entry.name.lower() == name.lower() for entry in list_entries()):
        raise OcularZooError(f"A model named {name!r} exists; choose another name")
    if (folder := home_folder("zoo") / name).exists():
        raise OcularZooError(f"{folder} exists; choose another name")


def add_run(
    work_dir: Path,
    name: str,
    *,
    checkpoint: Path | None = None,
    facts: Mapping[str, Any] | None = None,
) -> Entry:
    """Store the run's best weights, its network and its validation scores as `name`.

    The entry is a folder that stands alone, and holds no path or name from the training data.
    `facts` replace fields of its metafile.
    """
    require_free_name(name)
    record = _read_record(work_dir)
    if checkpoint is None and not record["finished"]:
        raise OcularZooError(
            f"The run in {work_dir} has not finished. Continue it with --resume, or choose one of "
            "its checkpoints with --checkpoint."
        )
    checkpoint = checkpoint or best_checkpoint(work_dir) or latest_checkpoint(work_dir)
    if checkpoint is None:
        raise OcularZooError(f"{work_dir} holds no checkpoint")
    content = read_checkpoint(checkpoint)
    config = record["config"]
    imports = (config.get("custom_imports") or {}).get("imports") or []
    imports = [imports] if isinstance(imports, str) else imports
    imports = [module for module in imports if module.partition(".")[0] != "ocularzoo"]

    zoo = home_folder("zoo")
    with tempfile.TemporaryDirectory(prefix=".adding-", dir=zoo) as scratch:
        folder = Path(scratch, name)
        folder.mkdir()
        save_weights(content["state_dict"], folder / WEIGHTS_FILE)
        network = {"imports": imports, "model": without_starting_weights(config["model"])}
        for part in parts(network):
            for key in ("pretrained", "source"):
                if isinstance(base := part.get(key), str):
                    part[key] = _findable(base)
        (folder / "config.json").write_text(json.dumps(network, indent=2) + "\n", encoding="utf-8")
        row = _metafile_row(name, record, content.get("meta", {}).get("iter")) | dict(facts or {})
        row["weights"] = {"source": WEIGHTS_FILE, "sha256": sha256_of(folder / WEIGHTS_FILE)}
        trust_modules(imports)
        built = _build(_write_metafile(folder, row))  # what cannot load is never added
        sources = (getattr(part, "needs", None) for part in built.modules())
        entry = _write_metafile(folder, row | {"backbones": list(filter(None, sources))})
        (folder / "README.md").write_text(model_card(entry), encoding="utf-8")
        folder.rename(zoo / name)
    return read_metafile(zoo / name / METAFILE, "user")[0]


def _findable(source: str) -> str:
    """From any folder."""
    return source if "://" in source else str(Path(source).expanduser().absolute())


def _build(entry: Entry) -> nn.Module:
    if not entry.answers_questions:
        return build_network(entry)
    from ocularzoo.eyexin.building import load_entry  # an extra

    return load_entry(entry, torch.bfloat16)


def _write_metafile(folder: Path, row: dict[str, Any]) -> Entry:
    metafile = yaml.safe_dump({"format": METAFILE_FORMAT, "models": [row]}, sort_keys=False)
    (folder / METAFILE).write_text(metafile, encoding="utf-8")
    return read_metafile(folder / METAFILE, "user")[0]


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


def _read_record(work_dir: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((work_dir / RUN_RECORD).read_bytes()))
    except (OSError, ValueError) as error:
        raise OcularZooError(
            f"{work_dir} is not the folder of a training run: cannot read its {RUN_RECORD}"
        ) from error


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
            "host": host and _findable(host),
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


def _metafile_row(name: str, record: dict[str, Any], step: int | None) -> dict[str, Any]:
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
