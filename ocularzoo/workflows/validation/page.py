"""The validation report: tables and Bland-Altman plots on one page, with nothing to load."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ocularzoo.biomarkers.agreement import LEAST_PATIENTS, RESAMPLES, Estimate
from ocularzoo.workflows.pages import template
from ocularzoo.workflows.validation.scoring import SCORES, TRUTH, column
from ocularzoo.workflows.validation.summary import AGREEMENT, EVERYONE, Case, Figure, defined

_GROUP_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_WIDTH, _HEIGHT = 240, 150


class Plot(NamedTuple):
    """In the drawing's units. A line has its height, the ends of its band, and its label."""

    title: str
    points: list[tuple[float, float, str]]
    lines: list[tuple[float, float, float, str]]
    zero: float
    x_range: tuple[float, float]


def shown(estimate: Estimate) -> str:
    value, low, high = estimate
    interval = "" if math.isnan(low) else f" ({low:.3g} to {high:.3g})"
    return "not defined" if math.isnan(value) else f"{value:.3g}{interval}"


def render_page(
    figures: Sequence[Figure], cases: Sequence[Case], models: Sequence[str], notes: Sequence[str]
) -> str:
    groups = sorted({case.group for case in cases if case.group})
    colours = dict(zip(groups, itertools.cycle(_GROUP_COLOURS), strict=False))
    return template(Path(__file__).with_name("page.html")).render(
        models=models,
        notes=notes,
        tables={
            "Overlap": (SCORES, _rows(figures, SCORES)),
            "Agreement": (AGREEMENT, _rows(figures, AGREEMENT)),
        },
        plots=list(_plots(figures, cases, models, colours)),
        colours=colours,
        shown=shown,
        size=(_WIDTH, _HEIGHT),
        resamples=RESAMPLES,
        least_patients=LEAST_PATIENTS,
    )


def _rows(figures: Sequence[Figure], statistics: Sequence[str]) -> dict[Any, dict[str, Figure]]:
    rows: dict[Any, dict[str, Figure]] = {}
    for figure in figures:
        if figure.statistic in statistics:
            key = (figure.group, figure.subject, figure.model)
            rows.setdefault(key, {})[figure.statistic] = figure
    return rows


def _plots(
    figures: Sequence[Figure],
    cases: Sequence[Case],
    models: Sequence[str],
    colours: Mapping[str, str],
) -> Iterator[Plot]:
    for (group, name, model), own in _rows(figures, AGREEMENT).items():
        if group != EVERYONE or model not in models or own["bias"].photographs < 2:
            continue
        columns = [column(model, name), column(TRUTH, name)]
        drawn = [case for case in cases if defined([case], columns)[1]]
        pairs, _ = defined(drawn, columns)
        means, differences = pairs.mean(axis=1), pairs[:, 0] - pairs[:, 1]
        levels = np.array([own[statistic].estimate for statistic in AGREEMENT[1:]])
        levels = np.where(np.isnan(levels), levels[:, :1], levels)
        extent = np.concatenate([differences, levels.ravel(), [0]])
        fills = [colours.get(case.group or "", _GROUP_COLOURS[0]) for case in drawn]
        x, y = _scaled(means, means, _WIDTH), _scaled(-differences, -extent, _HEIGHT)
        heights = _scaled(-levels, -extent, _HEIGHT)
        yield Plot(
            f"{name}, by {model}",
            list(zip(x, y, fills, strict=True)),
            [
                (at, top, bottom, f"{level[0]:.3g}")
                for (at, bottom, top), level in zip(heights, levels, strict=True)
            ],
            _scaled(np.zeros(1), -extent, _HEIGHT)[0],
            (means.min(), means.max()),
        )


def _scaled(values: np.ndarray, extent: np.ndarray, length: int) -> Any:
    shares = (values - extent.min()) / (np.ptp(extent) or 1)
    return ((0.04 + 0.92 * shares) * length).round(1).tolist()
