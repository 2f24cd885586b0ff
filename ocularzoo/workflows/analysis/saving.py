"""Analyse one photograph into an output folder, redoing only what changed."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ocularzoo.errors import InputError
from ocularzoo.imaging.limits import read_file
from ocularzoo.imaging.masks import read_binary_mask
from ocularzoo.storage import sha256_of
from ocularzoo.workflows.analysis.examining import Findings
from ocularzoo.workflows.analysis.rows import OUTPUT_COLUMNS, Case, complete_row, failed_row
from ocularzoo.workflows.analysis.settings import MASK_CLASSES
from ocularzoo.workflows.results import MASKS, OVERLAYS, ResultsFolder, Row, output_stem, stamp_of
from ocularzoo.workflows.running import content_hash

Examine = Callable[[bytes, Mapping[str, np.ndarray]], Findings]
_DIGEST_LENGTH = 16


@dataclass(frozen=True)
class Job:
    """A row's note `_drawn` holds, per class, the mask's file and the hash that the model gave it.

    A file with another hash was corrected by the user. It is measured, and never replaced, for as
    long as the photograph stays the same, also under other models.
    """

    examine: Examine
    results: ResultsFolder
    fingerprint: tuple[object, ...]
    label: str
    um_per_px: float | str | None

    def run(self, case: Case) -> Row:
        try:
            return self._run(case)
        except InputError as error:
            return self.results.record(case.path, failed_row(case, str(error)))

    def _run(self, case: Case) -> Row:
        path, results = case.path, self.results
        content = content_hash(path)
        latest = results.latest_row(path)
        drawn = latest["_drawn"] if latest.get("_content") == content else {}
        edits = {
            name: digest
            for name, (file, original) in drawn.items()
            if results.holds(file)
            and (digest := sha256_of(results.folder / file)[:_DIGEST_LENGTH]) != original
        }
        stamp = stamp_of(path, content, *self.fingerprint, edits)
        found = results.finished_row(path, stamp)
        if found is None:
            found = self._examine(case, content, stamp, {name: drawn[name] for name in edits})
        row = complete_row(found, case, self.um_per_px)
        if "file" in found and row.items() <= found.items():
            return found
        return results.record(path, row, stamp, [row[name] for name in OUTPUT_COLUMNS])

    def _examine(self, case: Case, content: str, stamp: str, kept: dict[str, list[str]]) -> Row:
        folder = self.results.folder
        corrected = {name: read_binary_mask(folder / file) for name, (file, _) in kept.items()}
        findings = self.examine(read_file(case.path), corrected)
        stem = output_stem(case.path, stamp_of(case.path, content, *self.fingerprint))
        drawn = kept | {
            name: [f"{MASKS}/{stem}_{name}.png", hashlib.sha256(png).hexdigest()[:_DIGEST_LENGTH]]
            for name, png in findings.masks.items()
        }
        overlay = f"{OVERLAYS}/{output_stem(case.path, stamp) if kept else stem}.jpg"
        files = {drawn[name][0]: png for name, png in findings.masks.items()}
        self.results.save(files | {overlay: findings.overlay})
        return findings.row | {
            **{f"mask_{name}": file for name, (file, _) in drawn.items()},
            "overlay": overlay,
            "corrected": " ".join(name for name in MASK_CLASSES if name in kept),
            "model": self.label,
            "_content": content,
            "_drawn": drawn,
        }
