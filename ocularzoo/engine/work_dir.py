"""The checkpoints in a run's folder."""

import json
import logging
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ocularzoo.errors import OcularZooError

RUN_RECORD, RECORD_FORMAT = "run.json", 1
_POINTER = "last_checkpoint"


def latest_checkpoint(work_dir: Path) -> Path | None:
    """The checkpoint to resume from, also in a folder that was moved, or killed while saving."""
    pointer = work_dir / _POINTER
    if pointer.exists():
        recorded = Path(pointer.read_text().strip())
        # The recorded path itself serves a hook with an `out_dir` of its own.
        for path in (work_dir / recorded.name, recorded):
            if path.is_file():
                return path
    return _highest_step([*work_dir.glob("iter_*.pth"), *work_dir.glob("epoch_*.pth")])


def best_checkpoint(work_dir: Path) -> Path | None:
    """The checkpoint that did best on validation."""
    return _highest_step(list(work_dir.glob("best_*.pth")))


def chosen_checkpoint(work_dir: Path) -> Path:
    """What a run hands on: its best checkpoint, or else its latest."""
    latest = latest_checkpoint(work_dir)  # which may lie in a hook's `out_dir`
    if chosen := best_checkpoint(work_dir) or (latest and best_checkpoint(latest.parent)) or latest:
        return chosen
    raise OcularZooError(f"{work_dir} holds no checkpoint")


def read_run_record(work_dir: Path) -> dict[str, Any]:
    path = work_dir / RUN_RECORD
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        version = record["format"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise OcularZooError(
            f"{work_dir} is not the folder of a training run: cannot read its {RUN_RECORD}"
        ) from error
    if version != RECORD_FORMAT:
        raise OcularZooError(f"{path} has format {version}, which needs a newer OcularZoo")
    return record


def has_finished(work_dir: Path) -> bool:
    return (work_dir / RUN_RECORD).is_file() and read_run_record(work_dir)["finished"]


def set_aside_earlier_run(work_dir: Path, log: logging.Logger, keep: Path | None = None) -> None:
    """Move checkpoints that a new run would overwrite into a folder; `keep` stays as well."""
    if not any(work_dir.glob("*.pth")):
        return
    earlier = Path(tempfile.mkdtemp(prefix="earlier_run_", dir=work_dir))
    for path in [work_dir / _POINTER, work_dir / RUN_RECORD, *work_dir.glob("*.pth")]:
        if keep is not None and path.resolve() == keep.resolve():
            shutil.copy(path, earlier)
        elif path.exists():
            path.rename(earlier / path.name)
    log.warning(f"The earlier run's checkpoints are now in {earlier}")


def _highest_step(paths: list[Path]) -> Path | None:
    return max(
        paths, key=lambda path: [int(n) for n in re.findall(r"\d+", path.stem)][-1:], default=None
    )
