"""The name and the meaning of every measurement, in the order of the table."""

import math
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real

# A column's prefix, and the zone's bounds in disc radii from the disc's centre.
ZONES = {"zone_b_": (2.0, 3.0), "zone_c_": (2.0, 5.0)}
VESSEL_KINDS = {"vessel": "all vessels", "artery": "arteries", "vein": "veins"}
EQUIVALENTS = {"artery": "crae", "vein": "crve"}

_PLACES = {"": "the field of view", "zone_b_": "zone B", "zone_c_": "zone C"}
_POSITIONS = {
    f"{landmark}_{axis}": f"{what}, in pixels from the {edge}"
    for landmark, what in (("disc", "Centre of the optic disc"), ("fovea", "Centre of the fovea"))
    for axis, edge in (("x", "left"), ("y", "top"))
}
_DISC = {
    "cdr_vertical": "Height of the cup over that of the disc",
    "cdr_horizontal": "Width of the cup over that of the disc",
    "cdr_area": "Area of the cup over that of the disc",
    "disc_diameter_px": "Diameter of a circle with the disc's area",
    "disc_height_px": "Vertical extent of the disc",
    "disc_width_px": "Horizontal extent of the disc",
    "cup_height_px": "Vertical extent of the cup",
    "cup_width_px": "Horizontal extent of the cup",
    "rim_superior_px": "From the top of the cup to the top of the disc",
    "rim_inferior_px": "From the bottom of the cup to the bottom of the disc",
    "rim_left_px": "From the cup's left edge to the disc's, as seen in the picture",
    "rim_right_px": "From the cup's right edge to the disc's, as seen in the picture",
    "rim_nasal_px": "The left or right rim, whichever faces away from the fovea",
    "rim_temporal_px": "The left or right rim, whichever faces the fovea",
    "disc_fovea_distance_px": "From the centre of the disc to the fovea",
    "disc_fovea_distance_diameters": "From the centre of the disc to the fovea, in disc diameters",
    "disc_fovea_angle_deg": "Angle of that line to the horizontal; positive if the fovea is lower",
}
_VESSEL_MEASURES = {
    "density": "Share of {place} that {kind} cover",
    "fractal_dimension": "Box-counting dimension of the mask of {kind} in {place}",
    "width_px": "Length-weighted mean width of {kind} in {place}, away from junctions",
    "tortuosity": "Arc over chord of {kind} in {place}; median of the segments",
    "curvature_per_px": "Mean absolute curvature of {kind} in {place}; median of the segments",
    "squared_curvature_per_px2": (
        "Mean squared curvature of {kind} in {place}; median of the segments"
    ),
    "tortuosity_density_per_px": (
        "Grisan's tortuosity density of {kind} in {place}; length-weighted mean of the segments"
    ),
}


def equivalent_prefix(zone: str) -> str:
    """CRAE, CRVE and AVR are those of zone B unless they say otherwise."""
    return "" if zone == "zone_b_" else zone


def _calibres(zone: str) -> dict[str, str]:
    prefix, place = equivalent_prefix(zone), _PLACES[zone]
    columns = {}
    for kind, name in EQUIVALENTS.items():
        columns[f"{prefix}{name}_px"] = (
            f"Central retinal {kind} equivalent, from the six widest that cross {place}"
        )
        columns[f"{prefix}{name}_vessels"] = f"How many {VESSEL_KINDS[kind]} went into it"
    columns[f"{prefix}avr"] = f"CRAE over CRVE in {place}"
    columns[f"{zone}coverage"] = f"Share of {place} that lies in the field of view"
    return columns


def _vessels(zone: str) -> dict[str, str]:
    return {
        f"{zone}{kind}_{name}": meaning.format(kind=plural, place=_PLACES[zone])
        for kind, plural in VESSEL_KINDS.items()
        for name, meaning in _VESSEL_MEASURES.items()
    }


PIXEL_COLUMNS = {
    **_POSITIONS,
    **_DISC,
    **_calibres("zone_b_"),
    **_vessels(""),
    **_vessels("zone_b_"),
    **_calibres("zone_c_"),
    **_vessels("zone_c_"),
    "field_diameter_px": "The longer side of the field of view",
}
_LENGTHS = {
    name.removesuffix("px") + "um": name
    for name in PIXEL_COLUMNS
    if name.endswith("_px") and not name.endswith("_per_px")
}
MICRON_COLUMNS = {name: f"{source} in microns" for name, source in _LENGTHS.items()}


def is_scale(number: object) -> bool:
    return isinstance(number, Real) and 0 < float(number) < math.inf


def typed_scale(text: str) -> float | None:
    """None if the text is no scale."""
    # No camera has a thousand microns to a pixel, so a comma is a decimal mark.
    with suppress(ValueError):
        if is_scale(scale := float(unicodedata.normalize("NFKC", text).replace(",", "."))):
            return scale
    return None


def in_microns(values: Mapping[str, float], um_per_px: float) -> dict[str, float]:
    return {name: values[source] * um_per_px for name, source in _LENGTHS.items()}
