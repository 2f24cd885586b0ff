"""Run a model over many photographs, into an output folder."""

import hashlib
import os
import re
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ocularzoo.errors import InputError
from ocularzoo.imaging.limits import check_file
from ocularzoo.imaging.masks import encode_mask
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.photo import read_photo
from ocularzoo.predict.graph_cache import fingerprint
from ocularzoo.predict.loading import load_predictor
from ocularzoo.predict.runtimes import Device
from ocularzoo.predict.segmentation import Segmentation, Segmenter
from ocularzoo.storage import sha256_of
from ocularzoo.workflows.inputs import collect_inputs
from ocularzoo.workflows.results import MASKS, OVERLAYS, ResultsFolder, Row, location, open_results
from ocularzoo.zoo.index import find_entry

_MAX_WORKERS = 8  # each holds whole photographs in memory


def predict_files(
    name: str,
    inputs: Iterable[Path],
    out: Path,
    *,
    tta: bool = False,
    device: Device = "auto",
    progress: bool = True,
) -> list[Row]:
    """Write masks, overlays and results.csv to `out`, and return one row per photograph.

    A file that cannot be read gets a `failed` row. Results that `out` already holds are reused.
    """
    entry = find_entry(name)
    paths = collect_inputs(inputs)
    workers = min(_core_count(), _MAX_WORKERS, len(paths))
    model = load_predictor(entry, device=device, callers=workers)
    size = model.runtime.batch_size
    label = f"{name} ({model.runtime.name})"
    rows: list[Row] = []
    # Each worker reads, predicts and writes, so one's disk time is another's computing time.
    with (
        open_results(out, paths) as results,
        ThreadPoolExecutor(workers) as pool,
        tqdm(desc=label, total=len(paths), unit="photo", disable=not progress) as bar,
    ):
        job = _Job(model, results, tta, settings=f"{name} {fingerprint(entry)} {tta}")
        running: deque[Future[list[Row]]] = deque()
        for start in range(0, len(paths), size):
            running.append(pool.submit(job.run, paths[start : start + size]))
            while len(running) > (2 * workers if start + size < len(paths) else 0):
                rows += running.popleft().result()
                bar.update(len(rows) - bar.n)
    return rows


def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class _Job:
    model: Segmenter
    results: ResultsFolder
    tta: bool
    settings: str

    def run(self, paths: list[Path]) -> list[Row]:
        rows: dict[Path, Row] = {}
        stamps: dict[Path, str] = {}
        pixels: dict[Path, np.ndarray] = {}
        for path in paths:
            try:
                stamps[path] = self._stamp(path)
                if finished := self.results.finished_row(path, stamps[path]):
                    rows[path] = finished
                else:
                    pixels[path] = read_photo(path).rgb
            except InputError as error:
                rows[path] = self.results.record(path, self._row("failed", str(error)))
        segmentations = self.model.predict_batch(list(pixels.values()), tta=self.tta)
        for path, segmentation in zip(pixels, segmentations, strict=True):
            rows[path] = self._save(path, stamps[path], segmentation)
        return [rows[path] for path in paths]

    def _stamp(self, path: Path) -> str:
        """Stands for the input's place, its content and the settings."""
        check_file(path)
        try:
            content = sha256_of(path)
        except OSError as error:
            raise InputError(f"the file cannot be read: {error.strerror}") from error
        identity = os.fsencode(location(path)) + f"\0{content} {self.settings}".encode()
        return hashlib.sha256(identity).hexdigest()[:12]

    def _row(self, status: str, reason: str) -> Row:
        entry = self.model.entry
        outputs = [*(f"mask_{name}" for name in entry.classes), "overlay"]
        label = entry.name + " --tta" * self.tta
        return {"status": status, "reason": reason, **dict.fromkeys(outputs, ""), "model": label}

    def _save(self, path: Path, stamp: str, segmentation: Segmentation) -> Row:
        row = self._row(segmentation.status, segmentation.reason)
        readable = (
            re.sub(r"[^\w.-]+", "_", path.stem).lstrip(".").encode()[:100].decode(errors="ignore")
        )
        row["overlay"] = f"{OVERLAYS}/{readable}-{stamp}.jpg"
        files = {row["overlay"]: encode_jpeg(segmentation.overlay())}
        for name, mask in segmentation.masks.items():
            row[f"mask_{name}"] = f"{MASKS}/{readable}-{stamp}_{name}.png"
            files[row[f"mask_{name}"]] = encode_mask(mask)
        return self.results.record(path, row, stamp, files)
