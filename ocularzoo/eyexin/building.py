"""Build EyExIn from its config, and load what it has learnt."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from mmpretrain.registry import MODELS

from ocularzoo.engine.building import build_part
from ocularzoo.engine.checkpoint import read_checkpoint
from ocularzoo.errors import OcularZooError
from ocularzoo.eyexin.data.questions import Question
from ocularzoo.eyexin.data.splits import photo_marks
from ocularzoo.eyexin.model import EyExIn
from ocularzoo.models.zoo_config import read_model_config
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.weights import fetch_weights


class Learnt(NamedTuple):
    """A checkpoint, read before the host is, which is slow."""

    path: Path
    content: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> Learnt:
        return cls(path, read_checkpoint(path))

    @property
    def photographs(self) -> set[str]:
        """The marks of those that it was trained on, also in the runs that it started from."""
        return set(self.content.get("meta", {}).get("photographs", ()))

    def has_seen(self, questions: Sequence[Question]) -> bool:
        marks = self.photographs
        return bool(marks and marks.intersection(photo_marks(questions).values()))


def build_eyexin(
    config: Mapping[str, Any], dtype: torch.dtype, learnt: Learnt | None = None
) -> EyExIn:
    model = build_part(MODELS, {**config, "dtype": dtype})
    if learnt:
        model.load_trained(learnt.content["state_dict"], learnt.path)
    return model


def load_entry(entry: Entry, dtype: torch.dtype = torch.float32) -> EyExIn:
    weights, config = fetch_weights(entry), read_model_config(entry)
    if config.get("type") != EyExIn.__name__:
        raise OcularZooError(f"{entry.name} must be an EyExIn, not {config.get('type')}")
    return build_eyexin(config, dtype, Learnt.read(weights))
