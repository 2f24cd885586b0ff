"""report.html: one file, with distributions and the worst photographs first."""

import base64
import hashlib
import json
from array import array
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from math import nan
from pathlib import Path
from typing import Any

import numpy as np

from ocularzoo.errors import InputError
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.resize import shrink_to
from ocularzoo.workflows.analysis.flags import FLAGS
from ocularzoo.workflows.analysis.pairs import PATIENT_COLUMNS
from ocularzoo.workflows.analysis.rows import COLUMNS, NUMBER_COLUMNS
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.pages import embedded

EMBEDDED_OVERLAYS = 96
_THUMBNAIL_PX = 512
_BINS = 30
_HEADLINE = (
    "quality",
    "cdr_vertical",
    "avr",
    "crae_px",
    "crve_px",
    "vessel_density",
    "vessel_fractal_dimension",
    "vessel_tortuosity",
)
_TEXTS = ("file", "status", "reason", "flags", "laterality", "overlay")
_WORST_FIRST = {"failed": 0, "flagged": 1, "ok": 2}


class Digest:
    """What the report needs of the rows, in a fraction of their memory."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.counts: dict[str, Counter[str]] = {
            name: Counter() for name in ("status", "model", "scale_source", "corrected")
        }
        self.flags: Counter[str] = Counter()
        self.listing: list[tuple[Any, ...]] = []
        numbers = array("f")
        for row in rows:
            for name, counter in self.counts.items():
                counter.update(filter(None, [row[name]]))
            self.flags.update((row["flags"] or "").split())
            self.listing.append(tuple(map(row.get, _TEXTS + _HEADLINE)))
            numbers.append(row["status"] == "ok")
            numbers.extend(nan if row[name] is None else row[name] for name in NUMBER_COLUMNS)
        self.numbers = np.frombuffer(numbers, np.float32).reshape(-1, 1 + len(NUMBER_COLUMNS))
        quality = len(_TEXTS)
        self.listing.sort(key=lambda cells: (_WORST_FIRST[cells[1]], cells[quality] or 0))


def render_report(digest: Digest, folder: Path, methods: str) -> str:
    is_ok = digest.numbers[:, 0] == 1
    overlays = [name for cells in digest.listing if (name := cells[_TEXTS.index("overlay")])]
    data = {
        "counts": digest.counts["status"],
        "flags": [(code, meaning, digest.flags[code]) for code, meaning in FLAGS.items()],
        "fields": _TEXTS + _HEADLINE,
        "headline": _HEADLINE,
        "rows": digest.listing,
        "thumbnails": {name: _thumbnail(folder / name) for name in overlays[:EMBEDDED_OVERLAYS]},
        "distributions": {
            name: _distribution(values[known], is_ok[known])
            for name, values in zip(NUMBER_COLUMNS, digest.numbers.T[1:], strict=True)
            if (known := np.isfinite(values)).any()
        },
        "columns": {"results.csv": COLUMNS, "patients.csv": PATIENT_COLUMNS},
        "methods": methods,
    }
    page, script = (
        (files(__package__) / name).read_text(encoding="utf-8")
        for name in ("report.html", "report.js")
    )
    # The page may run this one script and load nothing from a network.
    allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return page.replace("%HASH%", allowed).replace("%SCRIPT%", script).replace("%DATA%", text)


def _distribution(values: np.ndarray, is_ok: np.ndarray) -> dict[str, Any]:
    """The outermost bins also take the half per cent beyond them."""
    values = values.astype(np.float64)
    low, high = np.percentile(values, [0.5, 99.5], method="nearest")
    if low == high:
        margin = abs(low) / 10 or 1
        low, high = low - margin, high + margin
    clipped = values.clip(low, high)
    return {
        "range": [low, high],
        "quartiles": np.percentile(values, [25, 50, 75]).tolist(),
        **{
            name: np.histogram(clipped[chosen], _BINS, (low, high))[0].tolist()
            for name, chosen in (("ok", is_ok), ("flagged", ~is_ok))
        },
    }


def _thumbnail(overlay: Path) -> str | None:
    try:
        small = shrink_to(read_photo(overlay).rgb, _THUMBNAIL_PX)
    except InputError:  # deleted since an earlier run
        return None
    return embedded(encode_jpeg(small, 80))
