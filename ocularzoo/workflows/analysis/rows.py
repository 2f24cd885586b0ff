"""Complete a photograph's row with what is known about it: patient, side and scale.

This takes no model, so a new scale or manifest recomputes nothing.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ocularzoo.biomarkers.columns import (
    MICRON_COLUMNS,
    PIXEL_COLUMNS,
    in_microns,
    is_scale,
    typed_scale,
)
from ocularzoo.errors import InputError
from ocularzoo.imaging.eye_record import MASK_CLASSES
from ocularzoo.imaging.patients import Patient, identify_patients
from ocularzoo.imaging.photo_tables import IDENTITY_HEADINGS
from ocularzoo.imaging.sides import first_side, side_doubt, stated_side, table_side
from ocularzoo.workflows.analysis.settings import FROM_DISC
from ocularzoo.workflows.cells import Row, as_cells
from ocularzoo.workflows.inputs import collect_inputs

USUAL_DISC_UM = 1800
ESTIMATE = f"estimate from a disc of {USUAL_DISC_UM} microns"
_POSSIBLE_DISC_UM = (900, 3300)
_MANIFEST_HEADINGS = {
    **IDENTITY_HEADINGS,
    "um_per_px": ("um_per_px", "um/px", "µm/px", "µm per px", "microns per pixel", "um per pixel"),
}

COLUMNS = {
    "file": "The photograph",
    "status": "ok, flagged (a result, with a doubt) or failed",
    "reason": "The doubts, or the cause of the failure, in words",
    "flags": "The doubts as codes, with spaces between them",
    "quality": "From 0 to 1: the expected Dice of the vessel mask with that of a good photograph",
    "patient": "From the table, or from the file's name without its side",
    "laterality": "L or R, as read from the picture",
    **PIXEL_COLUMNS,
    "um_per_px": "Microns per pixel",
    "scale_source": f"table, option, DICOM, or {ESTIMATE} (good to about 10%)",
    **MICRON_COLUMNS,
    **{f"mask_{name}": f"The {name} mask, relative to this folder" for name in MASK_CLASSES},
    "overlay": "The masks drawn on the photograph, with zone B and the fovea",
    "corrected": "The masks that you edited, and that were measured in place of the models'",
    "model": "The models that made this row",
}
NUMBER_COLUMNS = dict.fromkeys(("quality", *PIXEL_COLUMNS, "um_per_px", *MICRON_COLUMNS)).keys()
OUTPUT_COLUMNS = (*(f"mask_{name}" for name in MASK_CLASSES), "overlay")


@dataclass(frozen=True, slots=True)
class Case:
    """One photograph, and what a table says about it."""

    path: Path
    patient: Patient
    side: str | None
    um_per_px: float | None


def collect_cases(inputs: Iterable[Path]) -> list[Case]:
    """Raises InputError, before any work, for a table's cell that makes no sense."""
    listed = collect_inputs(inputs, _MANIFEST_HEADINGS)
    patients = identify_patients({path: cells.get("patient") for path, cells in listed.items()})
    return [
        Case(
            path,
            patients[path],
            table_side(path, cells.get("eye")),
            _scale(path, cells.get("um_per_px")),
        )
        for path, cells in listed.items()
    ]


def _scale(path: Path, cell: str | None) -> float | None:
    if cell is None:
        return None
    if scale := typed_scale(cell):
        return scale
    raise InputError(f"The table gives the scale of {path} as {cell!r}; write a number above 0")


def failed_row(case: Case, cause: str) -> Row:
    return _blank_row(case) | {"status": "failed", "reason": cause}


def complete_row(found: Row, case: Case, option: float | str | None) -> Row:
    """`found` is a row from the examiner, or one that was completed before."""
    flags = dict(found["_flags"])
    is_fundus = "not_fundus" not in flags
    stated = {
        "table": case.side,
        "DICOM tag": found["_tagged_side"],
        "name": stated_side(case.path),
    }
    if is_fundus and (doubt := side_doubt(found["laterality"], stated)):
        flags["laterality"] = doubt
    pixels = {name: math.nan if found[name] is None else found[name] for name in PIXEL_COLUMNS}
    scale, source = _choose_scale(found, case, option, pixels["disc_diameter_px"])
    disc_um = pixels["disc_diameter_px"] * scale
    if is_fundus and (disc_um < _POSSIBLE_DISC_UM[0] or disc_um > _POSSIBLE_DISC_UM[1]):
        flags["scale"] = (
            f"the scale ({source}) makes the disc {disc_um:.4g} microns wide, not about "
            f"{USUAL_DISC_UM}; check its unit"
        )
    if found["_spacing_mm"] and not math.isclose(*found["_spacing_mm"], rel_tol=0.02):
        oblong = "the DICOM pixels are not square, which distorts every measurement"
        flags["scale"] = "; ".join(filter(None, [flags.get("scale"), oblong]))
    row = dict.fromkeys(COLUMNS) | found | _identity(case)
    row |= {"status": "flagged" if flags else "ok", "reason": "; ".join(flags.values())}
    row |= {"flags": " ".join(flags), "scale_source": source if is_scale(scale) else ""}
    row["_stated_side"] = first_side(stated)
    del row["file"]
    return row | as_cells({"um_per_px": scale, **in_microns(pixels, scale)})


def _identity(case: Case) -> Row:
    stated = case.side or stated_side(case.path)
    return {"patient": case.patient.label, "_patient": case.patient.key, "_stated_side": stated}


def _blank_row(case: Case) -> Row:
    return {name: None for name in COLUMNS if name != "file"} | _identity(case)


def _choose_scale(
    found: Row, case: Case, option: float | str | None, disc_px: float
) -> tuple[float, str]:
    if case.um_per_px:
        return case.um_per_px, "table"
    if option and option != FROM_DISC:
        return float(option), "option"
    if spacing := found["_spacing_mm"]:
        return 1000 * math.sqrt(spacing[0] * spacing[1]), "DICOM"
    return (USUAL_DISC_UM / disc_px if option == FROM_DISC else math.nan), ESTIMATE
