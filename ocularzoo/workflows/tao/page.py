"""A subject's report as one HTML page, with no script and nothing to load."""

import base64
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ocularzoo.biomarkers.zone_charts import Chart
from ocularzoo.imaging.overlay import class_colours, encode_jpeg
from ocularzoo.imaging.sides import EYES
from ocularzoo.workflows.tao import heatmaps
from ocularzoo.workflows.tao.narrative import percent, spoken


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"percent": percent, "spoken": spoken}
    return environment.get_template("page.html")


def render_page(
    report: Mapping[str, Any], chart: Chart, maps: Mapping[str, np.ndarray], folder: Path
) -> str:
    """`maps` are each eye's merged map, and `folder` holds the pictures that the report names."""
    return _template().render(
        report=report,
        chart=chart,
        heatmaps=heatmaps,
        sides=EYES,
        colours=class_colours(report["classes"]),
        maps={side: _embedded(encode_jpeg(picture, 92)) for side, picture in maps.items()},
        picture=lambda name: _embedded((folder / name).read_bytes()),
    )


def _embedded(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
