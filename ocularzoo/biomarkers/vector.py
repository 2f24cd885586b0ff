"""The 17 measurements that BiNeXt takes of each eye."""

import math
from collections.abc import Mapping

import numpy as np

from ocularzoo.biomarkers.columns import VESSEL_KINDS

VECTOR_COLUMNS = (
    *(f"{part}_{extent}_px" for part in ("disc", "cup") for extent in ("height", "width")),
    "cdr_vertical",
    "cdr_horizontal",
    *(
        f"{kind}_{name}"
        for kind in VESSEL_KINDS
        for name in ("density", "fractal_dimension", "width_px")
    ),
    "avr",
    "vessel_tortuosity",
)


def biomarker_vector(values: Mapping[str, float]) -> np.ndarray:
    """float32 from the result of `measure`, with lengths in field diameters. NaN stays NaN."""
    field = values.get("field_diameter_px", math.nan)
    vector = [
        values.get(name, math.nan) / (field if name.endswith("_px") else 1)
        for name in VECTOR_COLUMNS
    ]
    return np.array(vector, np.float32)
