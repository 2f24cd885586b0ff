"""patients.csv: both eyes side by side, their differences, and the glaucoma-risk rule."""

from collections.abc import Iterable, Iterator

from ocularzoo.imaging.sides import EYES
from ocularzoo.workflows.cells import Row, as_cells

HIGHEST_CDR, LARGEST_CDR_GAP = 0.6, 0.2
# The ratios of such a picture must neither raise nor clear a risk.
_NO_SOUND_DISC = {"not_fundus", "implausible_disc"}
_COMPARED = (
    "cdr_vertical",
    "cdr_horizontal",
    "avr",
    "crae_px",
    "crve_px",
    "crae_um",
    "crve_um",
    "disc_diameter_px",
    "vessel_density",
    "vessel_fractal_dimension",
    "vessel_tortuosity",
)
_KEPT = (
    "file",
    "_input",
    "laterality",
    "status",
    "quality",
    "patient",
    "field_diameter_px",
    *_COMPARED,
)

PATIENT_COLUMNS = {
    "patient": "As in results.csv",
    "status": "ok if there is one unflagged photograph of each eye; failed if none could be read",
    "reason": "Why not",
    "glaucoma_risk": (
        f"yes if a vertical CDR is above {HIGHEST_CDR} or the two differ by more than "
        f"{LARGEST_CDR_GAP}; no if both eyes pass; else empty. A screening rule, not a diagnosis"
    ),
    **{
        f"{side}_{name}": f"{name} of the {side} eye"
        for name in ("file", "quality")
        for side in EYES.values()
    },
    **{
        column: meaning
        for name in _COMPARED
        for column, meaning in (
            (f"left_{name}", f"{name} of the left eye"),
            (f"right_{name}", f"{name} of the right eye"),
            (f"{name}_asymmetry", f"{name} of the left eye minus that of the right"),
        )
    },
}


def pair_eyes(rows: Iterable[Row]) -> Iterator[Row]:
    """One row per patient. An eye is on the side that was stated, or else on the side seen."""
    patients: dict[str, list[tuple[object, ...]]] = {}
    for row in rows:
        side = row["_stated_side"] or row["laterality"]
        if _NO_SOUND_DISC & set((row["flags"] or "").split()):
            row = row | {"cdr_vertical": None, "cdr_horizontal": None}
        patients.setdefault(row["_patient"], []).append((side, *map(row.get, _KEPT)))
    for key, eyes in patients.items():
        photos = [dict(zip(("side", *_KEPT), eye, strict=True)) for eye in eyes]
        yield _patient_row(photos) | {"_patient": key}


def _patient_row(photos: list[Row]) -> Row:
    measured = [photo for photo in photos if photo["status"] != "failed"]
    row: Row = {"patient": photos[0]["patient"]}
    if not measured:
        return row | {"status": "failed", "reason": "no photograph could be analysed"}
    doubts, eyes = [], {}
    for code, side in EYES.items():
        own = [photo for photo in measured if photo["side"] == code]
        if not own:
            doubts.append(f"the {side} eye is missing")
            continue
        eyes[side] = max(own, key=lambda photo: (photo["status"] == "ok", photo["quality"]))
        if len(own) > 1:
            doubts.append(f"the best of {len(own)} photographs of the {side} eye was taken")
        if eyes[side]["status"] != "ok":
            doubts.append(f"the {side} eye's photograph is flagged")
        row |= {f"{side}_{name}": eyes[side][name] for name in ("file", "quality", *_COMPARED)}
    row["_inputs"] = {side: eye["_input"] for side, eye in eyes.items()}
    unplaced = [photo for photo in measured if not photo["side"]]
    if unplaced:
        doubts.append(f"the side of {unplaced[0]['file']} is unknown")
    seen = [eye["laterality"] for eye in eyes.values()]
    if seen in (["L", "L"], ["R", "R"]):
        doubts.append("both photographs show the same side, so the eyes were not compared")
    elif len(eyes) == 2:
        row |= _asymmetries(eyes["left"], eyes["right"])
    ratios = [eye["cdr_vertical"] for eye in (*eyes.values(), *unplaced) if eye["cdr_vertical"]]
    gap = row.get("cdr_vertical_asymmetry")
    if max(ratios, default=0) > HIGHEST_CDR or abs(gap or 0) > LARGEST_CDR_GAP:
        row["glaucoma_risk"] = "yes"
    elif gap is not None:
        row["glaucoma_risk"] = "no"
    return row | {"status": "flagged" if doubts else "ok", "reason": "; ".join(doubts)}


def _asymmetries(left: Row, right: Row) -> Row:
    # Pixels of pictures at two sizes are two units.
    same_size = abs(left["field_diameter_px"] / right["field_diameter_px"] - 1) < 0.02
    return as_cells(
        {
            f"{name}_asymmetry": left[name] - right[name]
            for name in _COMPARED
            if None not in (left[name], right[name]) and (same_size or not name.endswith("_px"))
        }
    )
