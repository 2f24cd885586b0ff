"""EyePACS, whose five grades of retinopathy become four classes that build on each other."""

from pathlib import Path
from typing import Any, ClassVar

from mmpretrain.registry import DATASETS

from ocularzoo.datasets.patients.base import LabelledPatient, PatientDataset, either_eye
from ocularzoo.errors import InputError
from ocularzoo.imaging.folders import list_files
from ocularzoo.imaging.sides import split_side
from ocularzoo.imaging.tables import read_rows

CLASSES = ("at_least_mild", "at_least_moderate", "at_least_severe", "proliferative")
_GRADES = {str(grade): set(CLASSES[:grade]) for grade in range(len(CLASSES) + 1)}


@DATASETS.register_module()
class EyePACSDataset(PatientDataset):
    """`table` has the columns `image` (such as `10_left`) and `level`, from 0 to 4."""

    METAINFO: ClassVar[dict[str, Any]] = {"classes": CLASSES}

    def __init__(
        self, data_root: str, table: str = "trainLabels.csv", images: str = "train", **options: Any
    ) -> None:
        nested = Path(data_root, "EyePACS")
        root = nested if nested.is_dir() else Path(data_root)
        self.table, self.images = root / table, root / images
        super().__init__(data_root=data_root, **options)

    def read_patients(self) -> list[LabelledPatient]:
        columns = {"image": ("image",), "level": ("level", "grade")}
        rows = read_rows(self.table, columns, required=columns)
        files = {path.stem: path for path in list_files(self.images)}
        eyes: dict[str, dict[str, tuple[Path, set[str]]]] = {}
        for line, cells in rows.items():
            stem, grade = Path(cells["image"]).stem, cells["level"].removesuffix(".0")
            name, side = split_side(stem)
            place = f"{self.table}, row {line}"
            if side is None or grade not in _GRADES:
                raise InputError(f"{place}: expected a name like 10_left, and a level from 0 to 4")
            if stem not in files:
                raise InputError(f"{place}: {self.images} holds no {stem}")
            eye = (files[stem], _GRADES[grade])
            if eyes.setdefault(name, {}).setdefault(side, eye) != eye:
                raise InputError(f"{place}: an earlier row says otherwise of {stem}")
        patients = []
        for name, own in eyes.items():
            photos, grades = zip(*(own.get(side, (None, None)) for side in "LR"), strict=True)
            patients.append(LabelledPatient(name, photos, grades, either_eye(grades)))
        return patients
