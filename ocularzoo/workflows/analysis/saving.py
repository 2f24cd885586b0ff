"""Analyse one photograph into an output folder, redoing only what changed."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ocularzoo.errors import InputError
from ocularzoo.imaging.eye_record import MASK_CLASSES
from ocularzoo.imaging.limits import content_hash, read_file
from ocularzoo.imaging.masks import read_binary_mask
from ocularzoo.storage import sha256_of, stamp_of
from ocularzoo.workflows.analysis.examining import Findings
from ocularzoo.workflows.analysis.rows import OUTPUT_COLUMNS, Case, complete_row, failed_row
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.names import output_stem, spelling
from ocularzoo.workflows.results import MASKS, OVERLAYS, ResultsFolder

Examine = Callable[[bytes, Mapping[str, np.ndarray]], Findings]
_Drawn = dict[str, list[str]]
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
            cause = str(error)
        except MemoryError:
            cause = "there was not enough memory; try fewer --workers"
        return self.results.record(case.path, failed_row(case, cause))

    def _run(self, case: Case) -> Row:
        path, results = case.path, self.results
        content = content_hash(path)
        results.follow_move(path, content)
        latest = results.latest_row(path)
        drawn = latest.get("_drawn", {}) if latest.get("_content") == content else {}
        edits = self._edits(drawn)
        found = results.finished_row(path, stamp_of(content, *self.fingerprint, edits))
        if found is None:
            found = self._examine(case, content, drawn, edits)
            # Going back to earlier settings meets their files, which may have been edited since.
            if (edited := self._edits(found["_drawn"])) != edits:
                found, edits = self._examine(case, content, found["_drawn"], edited), edited
        row = complete_row(found, case, self.um_per_px)
        if found.get("file") == spelling(path) and row.items() <= found.items():
            return found
        stamp = stamp_of(content, *self.fingerprint, edits)
        return results.record(path, row, stamp, [row[name] for name in OUTPUT_COLUMNS])

    def _edits(self, drawn: _Drawn) -> dict[str, str]:
        return {
            name: digest
            for name, (file, original) in sorted(drawn.items())
            if self.results.holds(file)
            and (digest := sha256_of(self.results.folder / file)[:_DIGEST_LENGTH]) != original
        }

    def _examine(self, case: Case, content: str, earlier: _Drawn, edits: dict[str, str]) -> Row:
        results = self.results
        corrected = {name: read_binary_mask(results.folder / earlier[name][0]) for name in edits}
        findings = self.examine(read_file(case.path), corrected)
        stem = output_stem(case.path, content, *self.fingerprint)
        drawn = dict(earlier)
        for name, png in findings.masks.items():
            file = f"{MASKS}/{stem}_{name}.png"
            # Another processor may draw a pixel differently, which is no correction.
            if not (name in earlier and earlier[name][0] == file and results.holds(file)):
                drawn[name] = [file, hashlib.sha256(png).hexdigest()[:_DIGEST_LENGTH]]
        overlay = f"{OVERLAYS}/{output_stem(case.path, content, *self.fingerprint, edits)}.jpg"
        files = {drawn[name][0]: png for name, png in findings.masks.items()}
        results.save(files | {overlay: findings.overlay})
        return findings.row | {
            **{f"mask_{name}": file for name, (file, _) in drawn.items()},
            "overlay": overlay,
            "corrected": " ".join(name for name in MASK_CLASSES if name in edits),
            "model": self.label,
            "_content": content,
            "_drawn": drawn,
        }
