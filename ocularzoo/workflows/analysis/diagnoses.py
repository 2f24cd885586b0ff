"""Add a two-eye classifier's probabilities to the patient table."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ocularzoo.imaging.eye_pairs import PatientPhotos
from ocularzoo.imaging.sides import EYES
from ocularzoo.predict.diagnosis import Diagnoser
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.diagnosing import diagnose_patients
from ocularzoo.zoo.entry import Entry, probability_column

FOLDER = "diagnoses"


def diagnosis_columns(entry: Entry) -> dict[str, str]:
    return {
        **{
            probability_column(name): f"The patient's probability of {name}, by {entry.name}"
            for name in entry.classes
        },
        "diagnosis_status": f"ok, flagged or failed. {FOLDER}/results.csv also has each eye",
        "diagnosis_reason": "The doubts about these probabilities, or why there are none",
    }


def add_diagnoses(
    patients: Sequence[Row], model: Diagnoser, out: Path, *, tta: bool, progress: bool
) -> None:
    """The classifier sees the photographs that each row has chosen for its sides."""
    for row in patients:
        row |= {"diagnosis_status": "failed", "diagnosis_reason": row["reason"]}
    pictured = [row for row in patients if row.get("_inputs")]
    photos = list(map(_photos, pictured))
    found = diagnose_patients(model, photos, out / FOLDER, tta=tta, progress=progress)
    with closing(found):
        for row, own in zip(pictured, found, strict=True):
            row |= {name: cell for name, cell in own.items() if name.startswith("p_")}
            row |= {"diagnosis_status": own["status"], "diagnosis_reason": own["reason"]}


def _photos(row: Row) -> PatientPhotos:
    stated: dict[Path, dict[str, str | None]] = {
        Path(row["_inputs"][side]): {"table": code}
        for code, side in EYES.items()
        if side in row["_inputs"]
    }
    return PatientPhotos(row["_patient"], row["patient"], stated)
