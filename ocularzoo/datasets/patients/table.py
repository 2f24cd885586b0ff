"""The user's own patients, from one table."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mmpretrain.registry import DATASETS

from ocularzoo.datasets.patients.base import LabelledPatient, PatientDataset, either_eye
from ocularzoo.errors import InputError
from ocularzoo.imaging.eye_pairs import group_by_patient
from ocularzoo.imaging.photo_tables import read_photo_table
from ocularzoo.imaging.tables import as_flag
from ocularzoo.zoo.entry import check_classes

_LABEL_HEADINGS = ("label", "labels", "diagnosis", "diagnoses", "class", "classes")
_SEPARATORS = re.compile("[,;|\uff0c\uff1b]")


@DATASETS.register_module()
class PatientTableDataset(PatientDataset):
    """A row is one photograph with that eye's labels, or a `left` and a `right` with the patient's.

    Args:
        table: Its path from `data_root`. The photographs' paths start at the table's folder.
        classes: The names of 0/1 columns. Without them, a `label` column lists each row's classes.
    """

    def __init__(
        self, data_root: str, table: str = "labels.csv", classes: Sequence[str] = (), **options: Any
    ) -> None:
        self.table = Path(data_root, table)
        self.classes = [classes] if isinstance(classes, str) else list(map(str, classes))
        super().__init__(data_root=data_root, **options)

    def read_patients(self) -> list[LabelledPatient]:
        columns = {f"is {name}": (name,) for name in self.classes} or {"label": _LABEL_HEADINGS}
        rows: dict[Path, dict[str, str]] = {}
        for path, cells in read_photo_table(self.table, columns, required=columns):
            if not path.is_file():
                raise InputError(f"{self.table} names {path}, which does not exist")
            if rows.setdefault(path, cells) != cells:
                raise InputError(f"{self.table} lists {path} twice, and differently")
        spellings: dict[str, str] = {}
        labels = {path: self._labels(path, cells, spellings) for path, cells in rows.items()}
        classes = self._metainfo["classes"] = self.classes or sorted(spellings.values())
        try:
            check_classes(classes)
        except ValueError as error:
            raise InputError(f"{self.table} has the labels {classes}, but {error}") from error
        patients = []
        for group in group_by_patient(rows):
            photos = group.stated_pair()
            eyes = [labels[photo] if photo else None for photo in photos]
            per_eye = [None, None] if "pair" in rows[group.paths[0]] else eyes
            patients.append(LabelledPatient(group.label, photos, per_eye, either_eye(eyes)))
        return patients

    def _labels(self, path: Path, cells: Mapping[str, str], spellings: dict[str, str]) -> set[str]:
        place = f"{self.table}, for {path.name}"
        if self.classes:
            return {n for n in self.classes if as_flag(cells.get(f"is {n}", ""), f"{place}, {n}")}
        names = {" ".join(name.split()) for name in _SEPARATORS.split(cells.get("label", ""))}
        if not (names := names - {""}):
            raise InputError(f"{place}: the label is empty; write `normal` for a healthy eye")
        return {spellings.setdefault(name.casefold(), name) for name in sorted(names)}
