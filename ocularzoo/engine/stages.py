"""Staged training: each stream of a DualStream alone, and then the config's own model."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmengine import Config

from ocularzoo.engine.work_dir import best_checkpoint, has_finished, latest_checkpoint
from ocularzoo.errors import OcularZooError

_STREAMS = ("first", "second")


@dataclass(frozen=True)
class StreamStage:
    """A run that trains one stream with a head of its own. `stream` is its place in the config."""

    config: Config
    stream: dict[str, Any]

    @property
    def work_dir(self) -> Path:
        return Path(self.config.work_dir)

    @property
    def done(self) -> bool:
        return self.config.resume is True and has_finished(self.work_dir)

    def hand_over(self) -> None:
        """Have the final model start from this stage's best backbone."""
        checkpoint = best_checkpoint(self.work_dir) or latest_checkpoint(self.work_dir)
        if checkpoint is None:
            raise OcularZooError(f"{self.work_dir} holds no checkpoint to hand over")
        if _takes_checkpoint_path(self.stream):
            self.stream["checkpoint_path"] = str(checkpoint)
        else:
            start = {"type": "Pretrained", "checkpoint": str(checkpoint), "prefix": "backbone."}
            self.stream["init_cfg"] = start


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
        if stage.get("randomness", {}).get("seed") is not None:
            stage.randomness.seed += index  # or two streams from random weights would be the same
        if inside is not None and index != inside:
            stage.resume = index < inside
        stages.append(StreamStage(stage, backbone[name]))
    if inside is not None:
        config.resume = False
    return stages


def _merged(base: Any, changes: Any) -> Any:
    """Mappings merge, unless the changes name another `type`."""
    if not isinstance(base, dict) or not isinstance(changes, dict):
        return changes
    if changes.get("type", base.get("type")) != base.get("type"):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _takes_checkpoint_path(stream: dict[str, Any]) -> bool:
    return stream["type"] in ("TimmViT", "DINOv3")
