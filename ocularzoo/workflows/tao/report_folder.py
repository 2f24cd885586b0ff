"""Keep a folder's reports true over several runs, and gather their scores into one table."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.folders import location
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.results import ResultsFolder
from ocularzoo.workflows.tao.captures import Capture
from ocularzoo.workflows.tao.narrative import Json

REPORTS, SCORES = "reports", "scores.csv"
_SCORE_COLUMNS = (
    *("subject", "eye", "division", "zone", "class", "score", "coverage", "area"),
    *("model", "chart", "warning"),
)


def require_same_subjects(results: ResultsFolder, captures: Sequence[Capture]) -> None:
    """A report must not give way to one on wholly other photographs under the same name."""
    now, before = defaultdict(set), defaultdict(set)
    for capture in captures:
        now[capture.subject].add(str(location(capture.path)))
    for row in results.rows():
        if row.get("view") and row["subject"] in now and os.path.lexists(row["_input"]):
            before[row["subject"]].add(row["_input"])
    for subject, photos in before.items():
        if photos.isdisjoint(now[subject]):
            raise OcularZooError(
                f"{results.folder} holds a report on {subject!r} from other photographs, such as "
                f"{min(photos)}. Add those if it is one person, or choose another folder."
            )


def write_scores(results: ResultsFolder) -> None:
    """Of every report in the folder, from earlier runs too."""
    rows = (row for report in _current_reports(results) for row in _score_rows(report))
    results.write_table(SCORES, _SCORE_COLUMNS, rows)


def _current_reports(results: ResultsFolder) -> Iterator[Json]:
    """One whose photographs have since gone to another subject is moved to earlier/."""
    current = {None, *(row.get("view") for row in results.rows())}
    for path in sorted((results.folder / REPORTS).glob("[!.]*.json")):
        try:
            report = json.loads(path.read_bytes())
            shown = {view["view"] for eye in report["eyes"].values() for view in eye["views"]}
        except (ValueError, LookupError, TypeError) as error:
            raise OcularZooError(f"{path} is no report. Move it away, and run again.") from error
        if shown <= current:
            yield report
            continue
        for stale in filter(Path.exists, (path.with_suffix(".html"), path)):
            results.keep_earlier(stale)
            stale.unlink()


def _score_rows(report: Json) -> Iterator[Row]:
    about = {name: report[name] for name in ("subject", "model")}
    warnings = filter(None, [*report["warnings"], report["chart"]["notice"]])
    about |= {"chart": report["chart"]["title"], "warning": "; ".join(warnings)}
    for side, eye in report["eyes"].items():
        for division, zones in eye["zones"].items():
            for zone in zones:
                place = about | zone | {"eye": side, "division": division, "zone": zone["name"]}
                yield from (place | {"class": c, "score": s} for c, s in zone["scores"].items())
