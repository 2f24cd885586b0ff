"""The checkpoints in a run's folder."""

import json
import re
import shutil
import tempfile
from pathlib import Path

RUN_RECORD = "run.json"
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


def has_finished(work_dir: Path) -> bool:
    record = work_dir / RUN_RECORD
    return record.is_file() and json.loads(record.read_bytes())["finished"]


def set_aside_earlier_run(work_dir: Path, keep: Path | None = None) -> Path | None:
    """Move checkpoints that a new run would overwrite into a folder; `keep` stays as well."""
    if not any(work_dir.glob("*.pth")):
        return None
    earlier = Path(tempfile.mkdtemp(prefix="earlier_run_", dir=work_dir))
    for path in [work_dir / _POINTER, work_dir / RUN_RECORD, *work_dir.glob("*.pth")]:
        if keep is not None and path.resolve() == keep.resolve():
            shutil.copy(path, earlier)
        elif path.exists():
            path.rename(earlier / path.name)
    return earlier


def _highest_step(paths: list[Path]) -> Path | None:
    return max(
        paths, key=lambda path: [int(n) for n in re.findall(r"\d+", path.stem)][-1:], default=None
    )
