"""A subject's report as one HTML page, with no script and nothing to load."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ocularzoo.biomarkers.zone_charts import Chart
from ocularzoo.imaging.overlay import class_colours, encode_jpeg
from ocularzoo.imaging.sides import EYES
from ocularzoo.workflows.pages import embedded, template
from ocularzoo.workflows.tao import heatmaps
from ocularzoo.workflows.tao.narrative import percent, spoken


def render_page(
    report: Mapping[str, Any], chart: Chart, maps: Mapping[str, np.ndarray], folder: Path
) -> str:
    """`maps` are each eye's merged map, and `folder` holds the pictures that the report names."""
    return template(Path(__file__).with_name("page.html")).render(
        percent=percent,
        spoken=spoken,
        report=report,
        chart=chart,
        heatmaps=heatmaps,
        sides=EYES,
        colours=class_colours(report["classes"]),
        maps={side: embedded(encode_jpeg(picture, 92)) for side, picture in maps.items()},
        picture=lambda name: embedded((folder / name).read_bytes()),
    )
