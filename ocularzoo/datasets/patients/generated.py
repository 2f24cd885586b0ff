"""Drawn patients, so that a classifier can train with no download."""

from typing import Any, ClassVar

import numpy as np
from mmpretrain.registry import DATASETS

from ocularzoo.datasets.patients.base import LabelledPatient, PatientDataset, either_eye
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.synthetic import DRAWN_FINDINGS, draw_fundus, with_findings
from ocularzoo.storage import home_folder, write_atomically

_PREVALENCE = 0.25


@DATASETS.register_module()
class GeneratedPatientDataset(PatientDataset):
    """`count` patients, whose eyes may have haze and exudates, as files in the cache."""

    METAINFO: ClassVar[dict[str, Any]] = {"synthetic": True, "classes": ("normal", *DRAWN_FINDINGS)}

    def __init__(self, count: int, **options: Any) -> None:
        self.count = count
        super().__init__(**options)

    def read_patients(self) -> list[LabelledPatient]:
        folder, patients = home_folder("cache", "generated", "patients"), []
        for number in range(self.count):
            photos, eyes = [], []
            for seed, side in enumerate(("left", "right"), 2 * number):
                chances = np.random.default_rng([seed, 1]).random(len(DRAWN_FINDINGS))
                findings = {
                    n for n, p in zip(DRAWN_FINDINGS, chances, strict=True) if p < _PREVALENCE
                }
                photos.append(folder / f"{number}_{side}.jpg")
                eyes.append(findings or {"normal"})
                if not photos[-1].is_file():
                    rgb = with_findings(draw_fundus(seed)[0], findings, seed)
                    write_atomically(photos[-1], encode_jpeg(rgb))
            patients.append(LabelledPatient(str(number), photos, eyes, either_eye(eyes)))
        return patients
