"""ODIR-5K, from the official download or Kaggle's."""

import itertools
import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from mmengine.logging import print_log
from mmpretrain.registry import DATASETS

from ocularzoo.datasets.patients.base import LabelledPatient, PatientDataset, either_eye
from ocularzoo.errors import InputError
from ocularzoo.imaging.tables import as_flag, listed_phrases, read_rows
from ocularzoo.zoo.entry import ODIR_NAMES

CLASSES = tuple(ODIR_NAMES)
# The on-site test's table is in Chinese.
_HEADINGS = {
    "id": ("ID", "编号"),
    "left": ("Left-Fundus", "左眼眼底图像"),
    "right": ("Right-Fundus", "右眼眼底图像"),
    "left_keywords": ("Left-Diagnostic Keywords", "左眼诊断关键词"),
    "right_keywords": ("Right-Diagnostic Keywords", "右眼诊断关键词"),
}
_NO_DISEASE = {
    *("normal fundus", "lens dust", "optic disk photographically invisible", "low image quality"),
    *("image offset", "anterior segment image", "no fundus image"),
    *("正常眼底", "镜头污点", "图片质量差", "图片偏位", "相机曝光异常"),
}
_DISEASES = {
    "D": "diabetic retinopathy|proliferative retinopathy|糖尿病视网膜病变|糖网",
    "G": "glaucoma|青光眼",
    "C": "cataract|白内障",
    "A": "age-related macular degeneration|老年黄斑|^amd$",
    "H": "hypertensi|高血压",
    "M": "myopi|近视",
}
# Tables, then folders of photographs: the first that is found counts.
_TRAINING = (
    ("*[Tt]raining?[Aa]nnotation*.xlsx", "data.xlsx", "full_df.csv"),
    ("Training Set/Images", "Training Images", "ODIR-5K_Training_Dataset", "preprocessed_images"),
)
_OFFICIAL_TESTS = {
    "off-site": (
        ("off-site test annotation (English).xlsx",),
        ("Off-site Test Set/Images", "ODIR-5K_Testing_Images"),
    ),
    "on-site": (
        ("on-site test annotation (English).xlsx", "on_gt.xlsx"),
        ("On-site Test Set/Images",),
    ),
}
_DEEPEST = 3
# IDs whose vessel trees, as `vessels` draws them, match so well that they may be one person.
_SAME_PERSON = (
    "31=105 54=831 168=836 271=282 321=1043 615=775 648=1142 719=821 1109=1166 1309=3078 "
    "2365=3047 4105=4484 4296=4419 4317=4398 4472=4553"
)
_ALIASES = dict(pair.split("=") for pair in _SAME_PERSON.split())


def eye_classes(keywords: str) -> set[str] | None:
    """The classes that one eye's diagnostic keywords name; None if there are no keywords."""
    phrases = listed_phrases(keywords.lower())
    found = {
        next((name for name, pattern in _DISEASES.items() if re.search(pattern, phrase)), "O")
        for phrase in phrases - _NO_DISEASE
    }
    return found or ({"N"} if phrases else None)


@DATASETS.register_module()
class ODIRDataset(PatientDataset):
    """`split` may also be one of the official tests, `off-site` or `on-site`.

    The table and the folder of photographs are looked for below `data_root`, unless they are given.
    """

    METAINFO: ClassVar[dict[str, Any]] = {"classes": CLASSES}

    def __init__(
        self,
        data_root: str,
        split: str,
        table: str | None = None,
        images: str | None = None,
        **options: Any,
    ) -> None:
        root = Path(data_root)
        tables, folders = _OFFICIAL_TESTS.get(split, _TRAINING)
        self.table = root / table if table else _find(root, tables)
        self.images = root / images if images else _find(root, folders)
        super().__init__(
            "all" if split in _OFFICIAL_TESTS else split, data_root=data_root, **options
        )

    def read_patients(self) -> list[LabelledPatient]:
        columns = _HEADINGS | {name: (name,) for name in CLASSES}
        files = set(os.listdir(self.images))  # noqa: PTH208
        patients: dict[str, LabelledPatient] = {}
        for line, cells in read_rows(self.table, columns, required=_HEADINGS).items():
            place = f"{self.table}, row {line}"
            patient = self._patient(cells, files, place)
            # full_df.csv has a row for each eye.
            if patients.setdefault(patient.name, patient) != patient:
                raise InputError(f"{place}: an earlier row says otherwise of {patient.name}")
        pictured = [patient for patient in patients.values() if any(patient.photos)]
        if not pictured:
            raise InputError(f"{self.images} holds none of the photographs in {self.table}")
        if absent := len(patients) - len(pictured):
            note = f"{absent} of {len(patients)} patients have no photograph in {self.images}"
            print_log(note, "current", logging.WARNING)
        return pictured

    def _patient(self, cells: dict[str, str], files: set[str], place: str) -> LabelledPatient:
        sides = ("left", "right")
        eyes = [eye_classes(cells[f"{side}_keywords"]) for side in sides]
        if set(CLASSES) <= cells.keys():
            diagnosis = {name for name in CLASSES if as_flag(cells[name], f"{place}, {name}")}
        else:
            diagnosis = either_eye(eyes)
        if not cells["id"] or not diagnosis:
            raise InputError(f"{place} lacks its ID or its diagnosis")
        photos = [self.images / cells[side] if cells[side] in files else None for side in sides]
        name = cells["id"].removesuffix(".0")
        return LabelledPatient(name, photos, eyes, diagnosis, _ALIASES.get(name))


def _find(root: Path, patterns: Sequence[str]) -> Path:
    nested = root / "ODIR-5K"
    # Beside ODIR-5K/ lie other sets, whose folders may have the same names.
    depths = {root: 1, nested: _DEEPEST} if nested.is_dir() else {root: _DEEPEST}
    for start, deepest in depths.items():
        for pattern, depth in itertools.product(patterns, range(deepest)):
            found = sorted(start.glob("*/" * depth + pattern))
            if visible := [path for path in found if path.name[0] not in ".~"]:
                return visible[0]
    raise InputError(
        f"{root} holds none of {', '.join(patterns)}. Unpack ODIR-5K and give its folder, or the "
        "folder that holds ODIR-5K/, as --data-root"
    )
