"""Write each subject's report."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ocularzoo import __version__
from ocularzoo.biomarkers.polar import MergedViews
from ocularzoo.biomarkers.zone_charts import Chart
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.resize import shrink_to
from ocularzoo.predict.writing import Writer
from ocularzoo.storage import stamp_of, write_atomically
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.names import file_name
from ocularzoo.workflows.results import ResultsFolder
from ocularzoo.workflows.tao.findings import eye_findings
from ocularzoo.workflows.tao.heatmaps import merged_map
from ocularzoo.workflows.tao.narrative import Json, generated, query_of, summary
from ocularzoo.workflows.tao.page import render_page
from ocularzoo.workflows.tao.passages import Corpus
from ocularzoo.workflows.tao.report_folder import REPORTS
from ocularzoo.workflows.tao.sources import Sources
from ocularzoo.workflows.tao.view_rows import read_polar

_FORMAT = 1
_NOTICE = (
    "For research. These unvalidated measurements are an aid for a physician, and are neither a "
    "diagnosis nor advice on treatment."
)
_SHEET_PX = 512


@dataclass(frozen=True)
class Reporter:
    sources: Sources
    chart: Chart
    corpus: Corpus
    writer: Writer | None

    def write(
        self, subject: str, symptoms: str, rows: Sequence[Row], results: ResultsFolder
    ) -> Json:
        """`rows` are those of the subject's photographs. Returns what the JSON file holds."""
        folder, classes = results.folder, self.sources.classes
        eyes, maps = {}, {}
        for side in ("R", "L"):
            if own := [row for row in rows if row["eye"] == side]:
                views = [read_polar(folder / r["_polar"], classes) for r in own if r["_polar"]]
                merged = MergedViews(views, classes)
                eyes[side], maps[side] = (
                    eye_findings(side, own, merged, self.chart),
                    merged_map(merged),
                )
        report = self._report(subject, symptoms, rows, eyes)
        if self.writer and any(eye["assessable"] for eye in eyes.values()):
            written = generated(self.writer, _contact_sheet(folder, rows), report)
            report["generated"] = {"model": self.sources.narrator, "verified": False, **written}
        page = folder / report["page"]
        page.parent.mkdir(exist_ok=True)
        _replace(page, render_page(report, self.chart, maps, folder), results)
        text = json.dumps(report, indent=1, ensure_ascii=False) + "\n"
        _replace(page.with_suffix(".json"), text, results)
        return report

    def _report(
        self, subject: str, symptoms: str, rows: Sequence[Row], eyes: dict[str, Json]
    ) -> Json:
        sources, chart = self.sources, self.chart
        found = self.corpus.search(query_of(eyes, sources.classes, chart, symptoms))
        passages = [{"number": n, **asdict(passage)} for n, passage in enumerate(found, start=1)]
        doubts = dict.fromkeys(doubt for row in rows if row["_polar"] for doubt in row["_doubts"])
        return {
            "format": _FORMAT,
            "version": __version__,
            "subject": subject,
            "page": f"{REPORTS}/{_report_name(subject)}.html",
            "notice": _NOTICE,
            "warnings": [*sources.warnings, *_shared_picture(rows)],
            "symptoms": symptoms,
            "summary": summary(eyes, sources.classes, passages),
            "generated": None,
            "model": sources.model,
            "classes": sources.classes,
            "chart": {"title": chart.title, "notice": chart.notice},
            "eyes": eyes,
            "corpus": sources.corpus,
            "passages": passages,
            "limits": [*sources.limits, *(f"{sources.model} doubts a view: {d}." for d in doubts)],
        }


def _shared_picture(rows: Sequence[Row]) -> list[str]:
    left, right = ({r["_content"] for r in rows if r["view"] and r["eye"] == eye} for eye in "LR")
    return ["The same photograph is given for both eyes"] if left & right else []


def _report_name(subject: str) -> str:
    """Another for every subject, also where a file system ignores letter case."""
    if re.fullmatch(r"[A-Z0-9][A-Z0-9_-]{0,40}(?<!^CON)(?<!^NUL)(?<!^PRN)(?<!^AUX)", subject):
        return subject
    return f"{file_name(subject).replace('.', '_')}-{stamp_of(subject)[:8]}".lstrip("-")


def _replace(path: Path, text: str, results: ResultsFolder) -> None:
    if path.exists():
        if path.read_bytes() == text.encode(errors="backslashreplace"):
            return
        results.keep_earlier(path)
    write_atomically(path, text)


def _contact_sheet(folder: Path, rows: Sequence[Row]) -> np.ndarray:
    """The overlays in one square, since a model may take only one picture."""
    overlays = [read_photo(folder / row["overlay"]).rgb for row in rows if row["overlay"]][:16]
    across = int(np.ceil(np.sqrt(len(overlays))))
    sheet, cell = np.zeros((_SHEET_PX, _SHEET_PX, 3), np.uint8), _SHEET_PX // across
    for index, overlay in enumerate(overlays):
        small, (row, column) = shrink_to(overlay, cell), divmod(index, across)
        sheet[row * cell :, column * cell :][: small.shape[0], : small.shape[1]] = small
    return sheet
