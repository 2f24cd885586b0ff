"""A run's checkpoints. Each is one file, with only what is trained."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from ocularzoo.engine.checkpoint import FORMAT, FORMAT_KEY
from ocularzoo.engine.divergence import require_finite
from ocularzoo.engine.resuming import require_same_setting
from ocularzoo.errors import WeightsError
from ocularzoo.eyexin.building import Learnt
from ocularzoo.eyexin.model import EyExIn
from ocularzoo.storage import atomic_path

_KEPT = {"iter": 2, "best": 1}


def save_checkpoint(work_dir: Path, kind: str, model: EyExIn, **content: Any) -> None:
    """`kind` is `iter` or `best`. Older files of that kind go once the new one is whole."""
    require_finite(model, "optimizer.lr")
    # Under ZeRO the tensors are views of one buffer, all of which would be stored.
    weights = {name: tensor.cpu().clone() for name, tensor in model.trained_state().items()}
    now = content["meta"]["iter"]
    path = work_dir / f"{kind}_{now}.pth"
    stored = io.BytesIO()  # torch would report a full disk as a fault of its own
    torch.save({FORMAT_KEY: FORMAT, "state_dict": weights, **content}, stored)
    with atomic_path(path) as partial, partial.open("wb") as file:
        file.write(stored.getbuffer())
        file.flush()
        os.fsync(file.fileno())
    numbered = (p for p in work_dir.glob(f"{kind}_*.pth") if p.stem[len(kind) + 1 :].isdecimal())
    steps = [int(p.stem[len(kind) + 1 :]) for p in numbered]
    # A best that is later than this one is from before a resume, and has lost its scores.
    for step in sorted(steps, key=lambda step: (step <= now, step))[: -_KEPT[kind]]:
        (work_dir / f"{kind}_{step}.pth").unlink()


def resumable(learnt: Learnt, layout: Mapping[str, Any]) -> dict[str, Any]:
    """Raises OcularZooError unless the run has the `layout` under which it was saved."""
    path, checkpoint = learnt
    saved = checkpoint.get("meta", {}).get("layout")
    if saved is None:
        raise WeightsError(f"{path} is from another kind of run, which EyExIn cannot resume")
    for name, value in layout.items():
        require_same_setting(path, name, saved.get(name), value)
    return checkpoint
