"""Examine a photograph into the output folder, and read what that left there."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ocularzoo.biomarkers.polar import PolarView
from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.mask_png import encode_mask
from ocularzoo.imaging.masks import mask_hash
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.synthetic_eye import EYE_PARTS
from ocularzoo.workflows.cells import Row, as_cells
from ocularzoo.workflows.results import MASKS, OVERLAYS, Lookup, ResultsFolder
from ocularzoo.workflows.tao.captures import NAMING_ADVICE, Capture
from ocularzoo.workflows.tao.cascade import Cascade, View
from ocularzoo.workflows.tao.checks import CHECKS
from ocularzoo.workflows.tao.given_masks import GivenMasks

_VALUES = ("pupil_x", "pupil_y", "iris_radius_px", "glare_share")
_JPEG_QUALITY = 85


@dataclass(frozen=True)
class ViewJob:
    """`settings` stand for all but the files that changes a result. Threads may share it."""

    cascade: Cascade
    given: GivenMasks | None
    results: ResultsFolder
    settings: Sequence[object]
    label: str
    warnings: list[str]

    def run(self, capture: Capture) -> Row:
        """Its row of results.csv. A photograph that cannot be used gets a `failed` one."""
        path, results = capture.path, self.results
        try:
            if not capture.gaze:
                raise InputError(f"cannot tell its eye and gaze; {NAMING_ADVICE}")
            files = self.given.files(path) if self.given else {}
            hashes = [(kind, mask_hash(file)) for kind, file in files.items()]
            facts = (capture.subject, capture.eye, capture.gaze, hashes, *self.settings)
            lookup = results.look_up(path, facts)
            if lookup.finished:
                return lookup.finished
            photo = read_photo(path)
            given = self.given.read(path, photo) if self.given else {}
            view = self.cascade.examine(photo.rgb, capture.gaze, given)
        except InputError as error:
            return results.record(path, self._row(capture, "failed", [str(error)], ["unreadable"]))
        if photo.laterality not in (None, capture.eye):
            view = replace(view, checks=[*view.checks, "laterality"])
        return self._save(capture, view, lookup, photo.rgb.shape[:2])

    def _row(self, capture: Capture, status: str, reasons: list[str], checks: list[str]) -> Row:
        masks = [f"mask_{name}" for name in (*EYE_PARTS, *self.cascade.classes)]
        return {
            "status": status,
            "reason": "; ".join(reasons),
            "subject": capture.subject if capture.gaze else None,
            "eye": capture.eye,
            "gaze": capture.gaze,
            "checks": " ".join(checks),
            "advice": " ".join(dict.fromkeys(CHECKS[code][1] for code in checks)),
            **dict.fromkeys([*_VALUES, *masks, "view", "overlay", "_polar"]),
            "model": self.label,
        }

    def _save(self, capture: Capture, view: View, lookup: Lookup, shape: tuple[int, ...]) -> Row:
        reasons = [CHECKS[code][0] for code in view.checks] + view.doubts + self.warnings
        row = self._row(capture, "flagged" if reasons else "ok", reasons, view.checks)
        files = {}

        def add(column: str, folder: str, ending: str, content: bytes) -> None:
            row[column] = f"{folder}/{lookup.stem}{ending}"
            files[row[column]] = content

        add("view", OVERLAYS, "_view.jpg", encode_jpeg(view.picture, _JPEG_QUALITY))
        if view.polar and view.limbus and view.box and view.overlay is not None:
            values = (view.limbus.x, view.limbus.y, view.limbus.radius, view.glare or 0)
            row |= as_cells(dict(zip(_VALUES, values, strict=True)))
            add("overlay", OVERLAYS, ".jpg", encode_jpeg(view.overlay, _JPEG_QUALITY))
            add("_polar", MASKS, "_polar.npz", _encode_polar(view.polar))
            whole = np.zeros(shape, bool)
            for name, mask in view.masks.items():
                whole[view.box.slices] = mask
                add(f"mask_{name}", MASKS, f"_{name}.png", encode_mask(whole))
        self.results.save(files)
        notes = {"_content": lookup.content, "_doubts": view.doubts}
        return self.results.record(capture.path, row | notes, lookup.stem, files)


def _encode_polar(polar: PolarView) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, layers=np.array([polar.clear, *polar.findings.values()]))
    return buffer.getvalue()


def read_polar(path: Path, classes: Sequence[str]) -> PolarView:
    try:
        with np.load(path) as stored:
            clear, *findings = stored["layers"]
    except (ValueError, zipfile.BadZipFile) as error:
        raise OcularZooError(f"{path} is damaged. Delete it, and run again.") from error
    return PolarView(clear, dict(zip(classes, findings, strict=True)))
