"""The user's own patients, from one table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmpretrain.registry import DATASETS

from ocularzoo.datasets.patients.base import LabelledPatient, PatientDataset, either_eye
from ocularzoo.errors import InputError
from ocularzoo.imaging.eye_pairs import PatientPhotos, group_by_patient
from ocularzoo.imaging.photo_tables import IDENTITY_HEADINGS, LABEL_HEADINGS, read_photo_table
from ocularzoo.imaging.tables import as_flag, listed_phrases
from ocularzoo.zoo.entry import check_classes

_PERSON_HEADINGS = {**IDENTITY_HEADINGS, "visit": ("visit", "visit id", "visit no", "visit date")}
_VISIT_ADVICE = "give each its `eye`, and tell repeat visits apart with a column headed `visit`"


@DATASETS.register_module()
class PatientTableDataset(PatientDataset):
    """A row is one photograph with that eye's labels, or a `left` and a `right` with the patient's.

    Args:
        table: Its path from `data_root`. The photographs' paths start at the table's folder.
        classes: The names of 0/1 columns. Without them, a `label` column lists each row's classes.
        order: The classes, if that column holds exactly these; otherwise they are sorted.
    """

    def __init__(
        self,
        data_root: str,
        table: str = "labels.csv",
        classes: Sequence[str] = (),
        order: Sequence[str] = (),
        **options: Any,
    ) -> None:
        self.order = {name.casefold(): name for name in order}
        self.table = Path(data_root, table)
        self.classes = [classes] if isinstance(classes, str) else list(map(str, classes))
        super().__init__(data_root=data_root, **options)

    def read_patients(self) -> list[LabelledPatient]:
        columns: dict[str, Sequence[str]]
        columns = {f"is {name}": (name,) for name in self.classes} or {"label": LABEL_HEADINGS}
        rows: dict[Path, dict[str, str]] = {}
        for path, cells in read_photo_table(self.table, {**columns, **_PERSON_HEADINGS}, columns):
            if not path.is_file():
                raise InputError(f"{self.table} names {path}, which does not exist")
            if rows.setdefault(path, cells) != cells:
                raise InputError(f"{self.table} lists {path} twice, and differently")
        spellings = dict(self.order)
        labels = {path: self._labels(path, cells, spellings) for path, cells in rows.items()}
        found, ordered = set().union(*labels.values()), list(self.order.values())
        listed = ordered if found == set(ordered) else sorted(found, key=str.casefold)
        classes = self._metainfo["classes"] = self.classes or listed
        try:
            check_classes(classes)
        except ValueError as error:
            raise InputError(f"{self.table} has the labels {classes}, but {error}") from error
        patients = []
        for visit, group in self._visits(rows):
            photos = group.stated_pair(_VISIT_ADVICE)
            eyes = [labels[photo] if photo else None for photo in photos]
            per_eye = [None, None] if "pair" in rows[group.paths[0]] else eyes
            name = f"{group.label} {visit}".strip()
            patients.append(LabelledPatient(name, photos, per_eye, either_eye(eyes), group.key))
        return patients

    def _visits(
        self, rows: Mapping[Path, Mapping[str, str]]
    ) -> Iterator[tuple[str, PatientPhotos]]:
        people = group_by_patient(rows)
        if len(people) == len(rows) and not any(cells.get("patient") for cells in rows.values()):
            raise InputError(
                f"{self.table} does not say whose eyes these are, so one person's could end up in "
                "both training and test. Add a column headed `patient`."
            )
        for person in people:
            visits = {path: rows[path].get("visit", "") for path in person.paths}
            for visit in dict.fromkeys(visits.values()):
                stated = {p: sides for p, sides in person.stated.items() if visits[p] == visit}
                yield visit, replace(person, stated=stated)

    def _labels(self, path: Path, cells: Mapping[str, str], spellings: dict[str, str]) -> set[str]:
        place = f"{self.table}, for {path.name}"
        if self.classes:
            return {n for n in self.classes if as_flag(cells.get(f"is {n}", ""), f"{place}, {n}")}
        if not (names := listed_phrases(cells.get("label", ""))):
            raise InputError(f"{place}: the label is empty; write `normal` for a healthy eye")
        return {spellings.setdefault(name.casefold(), name) for name in sorted(names)}
