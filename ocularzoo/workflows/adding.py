"""Turn a training run into an entry of the user's own zoo."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import yaml
from filelock import FileLock
from torch import nn

from ocularzoo.engine.checkpoint import read_checkpoint, save_weights
from ocularzoo.engine.work_dir import RUN_RECORD, chosen_checkpoint, read_run_record
from ocularzoo.errors import OcularZooError
from ocularzoo.models.zoo_config import without_starting_weights
from ocularzoo.predict.network import build_network
from ocularzoo.storage import home_folder, sha256_of, writing_at_home
from ocularzoo.workflows.config_parts import parts
from ocularzoo.workflows.run_description import findable, metafile_row
from ocularzoo.zoo.cards import model_card
from ocularzoo.zoo.entry import (
    METAFILE,
    METAFILE_FORMAT,
    Entry,
    check_name,
    read_metafile,
)
from ocularzoo.zoo.index import list_entries
from ocularzoo.zoo.trust import trust_modules
from ocularzoo.zoo.weights import WEIGHTS_FILE

_SCRATCH = ".adding-"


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
    # A checkpoint of a stage or of an earlier run has its own config and scores beside it.
    if checkpoint and (checkpoint.parent / RUN_RECORD).is_file():
        work_dir = checkpoint.parent
    record = read_run_record(work_dir)
    if checkpoint is None and not record["finished"]:
        raise OcularZooError(
            f"The run in {work_dir} has not finished. Continue it with --resume, or choose one of "
            "its checkpoints with --checkpoint."
        )
    content = read_checkpoint(checkpoint or chosen_checkpoint(work_dir))
    config = record["config"]
    imports = (config.get("custom_imports") or {}).get("imports") or []
    imports = [imports] if isinstance(imports, str) else imports
    imports = [module for module in imports if module.partition(".")[0] != "ocularzoo"]

    zoo = home_folder("zoo")
    with _scratch_folder(zoo) as scratch:
        require_free_name(name)  # another `add` may have taken it meanwhile
        folder = Path(scratch, name)
        folder.mkdir()
        save_weights(content["state_dict"], folder / WEIGHTS_FILE)
        network = {"imports": imports, "model": without_starting_weights(config["model"])}
        for part in parts(network):
            for key in ("pretrained", "source"):
                if isinstance(base := part.get(key), str):
                    part[key] = findable(base)
        (folder / "config.json").write_text(json.dumps(network, indent=2) + "\n", encoding="utf-8")
        row = metafile_row(name, record, content.get("meta", {}).get("iter")) | dict(facts or {})
        row["weights"] = {"source": WEIGHTS_FILE, "sha256": sha256_of(folder / WEIGHTS_FILE)}
        trust_modules(imports)
        built = _build(_write_metafile(folder, row))  # what cannot load is never added
        sources = (getattr(part, "needs", None) for part in built.modules())
        entry = _write_metafile(folder, row | {"backbones": list(filter(None, sources))})
        (folder / "README.md").write_text(model_card(entry), encoding="utf-8")
        folder.rename(zoo / name)
    return read_metafile(zoo / name / METAFILE, "user")[0]


@contextmanager
def _scratch_folder(zoo: Path) -> Iterator[str]:
    """For one `add` at a time, which can therefore remove what a killed one has left."""
    with writing_at_home(zoo), FileLock(home_folder("cache") / ".adding.lock"):
        for leftover in zoo.glob(f"{_SCRATCH}*"):
            shutil.rmtree(leftover)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=zoo) as scratch:
            yield scratch


def _build(entry: Entry) -> nn.Module:
    if not entry.answers_questions:
        return build_network(entry)
    from ocularzoo.eyexin.building import load_entry  # an extra

    return load_entry(entry, torch.bfloat16)


def _write_metafile(folder: Path, row: dict[str, Any]) -> Entry:
    metafile = yaml.safe_dump({"format": METAFILE_FORMAT, "models": [row]}, sort_keys=False)
    (folder / METAFILE).write_text(metafile, encoding="utf-8")
    return read_metafile(folder / METAFILE, "user")[0]
