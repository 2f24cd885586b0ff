"""One eye's views and scores, as the report's JSON holds them."""

from collections.abc import Sequence
from typing import Any

from ocularzoo.biomarkers.polar import MergedViews, ZoneScore
from ocularzoo.biomarkers.zone_charts import Chart
from ocularzoo.imaging.gazes import GAZES
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.tao.checks import CHECKS

_DIGITS = 6
_OF_A_ROW = (
    "file",
    "status",
    "view",
    "overlay",
    "pupil_x",
    "pupil_y",
    "iris_radius_px",
    "glare_share",
)


def eye_findings(
    side: str, rows: Sequence[Row], merged: MergedViews, chart: Chart
) -> dict[str, Any]:
    """`rows` are those of the eye's photographs."""
    views = []
    for gaze in GAZES:
        own = [_view(row) for row in rows if row["gaze"] == gaze]
        missing = dict.fromkeys(_OF_A_ROW) | {
            "assessable": False,
            "checks": [_check("missing_gaze")],
        }
        views += [{"gaze": gaze, **view} for view in own or [missing]]
    whole = _scored(merged.score())
    zones = {
        division.name: [
            {"name": zone.name, **_scored(merged.score(division.start_in(zone, side), zone.span))}
            for zone in division.zones
        ]
        for division in chart.divisions
    }
    return {"assessable": whole.pop("seen"), **whole, "zones": zones, "views": views}


def _view(row: Row) -> dict[str, Any]:
    checks = [_check(code) for code in row["checks"].split()]
    if row["status"] == "failed":
        checks[0]["problem"] = row["reason"]
    return {name: row[name] for name in _OF_A_ROW} | {
        "assessable": bool(row["_polar"]),
        "checks": checks,
    }


def _check(code: str) -> dict[str, str]:
    return dict(zip(("code", "problem", "advice"), (code, *CHECKS[code]), strict=True))


def _scored(zone: ZoneScore) -> dict[str, Any]:
    return {
        "seen": None not in zone.scores.values(),
        "coverage": round(zone.coverage, _DIGITS),
        "area": round(zone.area, _DIGITS),
        "scores": {name: score and round(score, _DIGITS) for name, score in zone.scores.items()},
    }
