"""Staged training: each stream of a DualStream alone, and then the config's own model."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from mmengine import Config
from mmengine.model import revert_sync_batchnorm
from mmseg.registry import MODELS

from ocularzoo.engine.building import build_part
from ocularzoo.engine.work_dir import has_finished, latest_checkpoint
from ocularzoo.errors import OcularZooError

_STREAMS = ("first", "second")
_TRIAL_PX = 64


@dataclass(frozen=True)
class StreamStage:
    """A run that trains one stream with a head of its own. `stream` is `first` or `second`."""

    config: Config
    stream: str

    @property
    def work_dir(self) -> Path:
        return Path(self.config.work_dir)

    @property
    def done(self) -> bool:
        return self.config.resume is True and has_finished(self.work_dir)


def stream_stages(config: Config) -> list[StreamStage]:
    """The stages that come before the config's own, by its `stream_stages`.

    That setting holds whatever differs in them. A stream with a `checkpoint_path` has no stage,
    and nor has any if the whole model is loaded or resumed.
    """
    if config.get("stream_stages") is None:
        return []
    backbone = config.model.backbone
    if backbone["type"] != "DualStream":
        raise OcularZooError("stream_stages needs a DualStream backbone; set it to None")
    work_dir, resume = Path(config.work_dir), config.resume
    folders = [work_dir / f"stage{number}" for number in (1, 2)]
    resumed = Path(resume).resolve().parent if isinstance(resume, str) else None
    inside = next((i for i, folder in enumerate(folders) if folder.resolve() == resumed), None)
    continues = (resumed and inside is None) or (resume is True and latest_checkpoint(work_dir))
    if continues or config.get("load_from"):
        return []
    stages = []
    for index, (name, folder) in enumerate(zip(_STREAMS, folders, strict=True)):
        if backbone[name].get("checkpoint_path"):
            continue
        settings = copy.deepcopy(config.to_dict())
        settings["model"] |= {"backbone": settings["model"]["backbone"][name], "neck": None}
        stage = Config(_merged(settings, settings.pop("stream_stages")))
        stage.work_dir = str(folder)
        stage.experiment_name = folder.name
        saving = (stage.get("default_hooks") or {}).get("checkpoint") or {}
        if saving.get("out_dir"):  # mmengine adds only the work folder's last name
            saving["out_dir"] = str(Path(saving["out_dir"], work_dir.name))
        if stage.get("randomness", {}).get("seed") is not None:
            stage.randomness.seed += index  # or two streams from random weights would be the same
        if inside is not None and index != inside:
            stage.resume = index < inside
        stages.append(StreamStage(stage, name))
    if inside is not None:
        config.resume = False
    return stages


def check_final_model(config: Config) -> None:
    """Meet missing weights and parts that do not fit now, and not after two stages of training."""
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        model = revert_sync_batchnorm(build_part(MODELS, config.model, "model", "mmseg")).eval()
        model.backbone.init_weights()
        model.encode_decode(torch.zeros(1, 3, _TRIAL_PX, _TRIAL_PX), [{"img_shape": (1, 1)}])


def _merged(base: Any, changes: Any) -> Any:
    """Mappings merge, unless the changes name another `type` or ask to `_delete_`."""
    if not isinstance(changes, dict):
        return changes
    merges = isinstance(base, dict) and changes.get("type", base.get("type")) == base.get("type")
    base = base if merges and not changes.get("_delete_") else {}
    return base | {
        key: _merged(base.get(key), v) for key, v in changes.items() if key != "_delete_"
    }
