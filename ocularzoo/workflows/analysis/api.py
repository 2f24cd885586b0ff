"""`ocularzoo.analyze`."""

import math
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.folders import PathLikeText
from ocularzoo.predict.runtimes import Device
from ocularzoo.workflows.analysis.cohort import analyzed_rows
from ocularzoo.workflows.analysis.rows import COLUMNS, NUMBER_COLUMNS, OUTPUT_COLUMNS
from ocularzoo.workflows.analysis.settings import Settings


def analyze(
    inputs: PathLikeText | Iterable[PathLikeText],
    out: PathLikeText | None = None,
    *,
    um_per_px: float | str | None = None,
    models: Mapping[str, str] | None = None,
    diagnose: str | None = None,
    tta: bool = False,
    device: Device = "auto",
    workers: int | None = None,
    dask: str | None = None,
    progress: bool = True,
) -> list[dict[str, Any]]:
    """Do what `ocularzoo analyze` does, and return one row per photograph.

    A number that cannot be measured is NaN, and a file that cannot be read has a `failed` row.

    Args:
        inputs: Files, folders or tables of files.
        out: The folder for masks, tables and the report. Without it, no file is kept.
        um_per_px: The camera's scale, or `disc` to estimate it from the disc.
        models: Another model for a role, such as `{"vessels": "my-vessels"}`.
        diagnose: A two-eye classifier, such as `binext`, for the patient table in `out`.
        dask: The address of a Dask scheduler.

    Raises:
        OcularZooError: If a setting or a table is wrong, or no input exists.
    """
    sources = [inputs] if isinstance(inputs, str | PathLike) else list(inputs)
    if not all(isinstance(source, str | PathLike) for source in sources):
        raise OcularZooError("analyze takes paths. For arrays, use `load` and then `measure`.")
    if diagnose and out is None:
        raise OcularZooError("diagnose adds to patients.csv, so it needs a folder as `out`")
    settings = Settings(dict(models or {}), tta, device, um_per_px, diagnose)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out)
        paths = map(Path, sources)
        rows = analyzed_rows(paths, folder, settings, workers=workers, dask=dask, progress=progress)
        return [
            {name: _value(name, row[name], out is not None) for name in COLUMNS} for row in rows
        ]


def _value(column: str, cell: Any, files_kept: bool) -> float | str:
    if column in NUMBER_COLUMNS:
        return math.nan if cell is None else float(cell)
    return (cell or "") if files_kept or column not in OUTPUT_COLUMNS else ""
