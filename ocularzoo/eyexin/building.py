"""Build EyExIn from its config, and load what it has learnt."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmengine import DefaultScope
from mmengine.registry import Registry
from mmpretrain.registry import MODELS

from ocularzoo.engine.checkpoint import read_checkpoint
from ocularzoo.errors import OcularZooError
from ocularzoo.eyexin.model import EyExIn
from ocularzoo.models.zoo_config import read_model_config
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.weights import fetch_weights


def build_part(registry: Registry, config: Mapping[str, Any]) -> Any:
    try:
        with DefaultScope.overwrite_default_scope("mmpretrain"):
            return registry.build(dict(config))
    except TypeError as error:
        if "argument" not in str(error):
            raise
        raise OcularZooError(f"Check the config: {error}") from error


def build_eyexin(
    config: Mapping[str, Any], dtype: torch.dtype, weights: Path | None = None
) -> EyExIn:
    stored = weights and read_checkpoint(weights)["state_dict"]  # before the host, which is slow
    model = build_part(MODELS, {**config, "dtype": dtype})
    if weights and stored is not None:
        model.load_trained(stored, weights)
    return model


def load_entry(entry: Entry, dtype: torch.dtype = torch.float32) -> EyExIn:
    weights, config = fetch_weights(entry), read_model_config(entry)
    if config.get("type") != EyExIn.__name__:
        raise OcularZooError(f"{entry.name} must be an EyExIn, not {config.get('type')}")
    return build_eyexin(config, dtype, weights)
