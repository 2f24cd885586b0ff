"""Tell whose eye each photograph shows: from a table, its DICOM header or its name."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ocularzoo.imaging.folders import location
from ocularzoo.imaging.photo import read_identity
from ocularzoo.imaging.sides import before_side, patient_id, side_of_word, split_side


@dataclass(frozen=True, slots=True)
class Patient:
    """`key` is the same for one person's photographs. `label` is what a table shows."""

    key: str
    label: str


def identify_patients(listed: Mapping[Path, str | None]) -> dict[Path, Patient]:
    """`listed` holds each photograph, and its patient if a table names one.

    Names pair only within a folder. A DICOM patient is named after their first file, since no
    patient tag may reach an output.
    """
    first_files: dict[object, Path] = {}
    homes: dict[Path, Path] = {}
    for path in (path for path, patient in listed.items() if not patient):
        if tag := read_identity(path)[0]:
            homes[path] = first_files.setdefault(tag, location(path))
        else:
            homes[path] = _without_side(location(path))
    uses = Counter(_label(home) for home in set(homes.values()))
    patients = {path: Patient(f"table:{name}", name) for path, name in listed.items() if name}
    for path, home in homes.items():
        label = _label(home)
        patients[path] = Patient(str(home), label if uses[label] == 1 else str(home))
    return patients


def person_of(path: Path, root: Path) -> object:
    """What a DICOM tag or a name with a side tells of whose it is, alike below any `root`.

    Unlike a `Patient`, it spans visits and views: `12_OD_macula` and `12_left_2` are one person.
    """
    if tag := read_identity(path)[0]:
        return tag
    inside = path.relative_to(root) if path.is_relative_to(root) else path
    home, start = _without_side(inside), before_side(inside.stem)
    if start is not None and any(map(str.isdigit, start or inside.parent.name)):
        home = inside.parent / start
    return None if home == inside else patient_id(str(home)).casefold()


def _without_side(path: Path) -> Path:
    """`12_left.jpg`, `12/left.jpg` and `left/12.jpg` all become `12/`; others stay as they are."""
    rest, side = split_side(path.stem)
    in_side_folder = side_of_word(path.parent.name) is not None
    if side is None and not in_side_folder:
        return path
    return (path.parent.parent if in_side_folder else path.parent) / patient_id(rest)


def _label(home: Path) -> str:
    return home.stem if home.is_file() else home.name
