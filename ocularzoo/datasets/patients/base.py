"""What every dataset of patients shares."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset

from ocularzoo.datasets.patients.splitting import choose_split
from ocularzoo.datasets.transforms.eyes import LoadEyes
from ocularzoo.errors import InputError
from ocularzoo.imaging.eye_record import photo_hash

UNKNOWN = -1
_NORMAL_NAMES = ("n", "normal", "healthy")


@dataclass(frozen=True)
class LabelledPatient:
    """`photos` and `eyes` hold the left eye first. Each diagnosis is a set of classes, or None."""

    name: str
    photos: Sequence[Path | None]
    eyes: Sequence[set[str] | None]
    diagnosis: set[str]
    person: str | None = None  # shared by the visits or IDs of one person


def normal_class(classes: Sequence[str]) -> int | None:
    """The index of the class that a patient has only if both eyes have it."""
    return next((i for i, name in enumerate(classes) if name.casefold() in _NORMAL_NAMES), None)


def either_eye(eyes: Sequence[set[str] | None]) -> set[str]:
    """A patient's classes: normal if every known eye is, and any other class of either eye."""
    known = [eye for eye in eyes if eye is not None]
    return {
        name
        for name in set().union(*known)
        if name.casefold() not in _NORMAL_NAMES or all(name in eye for eye in known)
    }


class PatientDataset(BaseDataset):
    """One sample per patient. `split_digest`, in its metainfo, changes if any photograph moves.

    Args:
        split: `train`, `val`, `test` or `all`.
        splitting: `folds`, `fold`, `val_every` and `seed`, the same for the three parts.
    """

    def __init__(
        self, split: str, splitting: Mapping[str, int] | None = None, **options: Any
    ) -> None:
        self.split, self.splitting = split, dict(splitting or {})
        # Checkpoints hold the metainfo, and mmengine's own dicts would need pickle.
        super().__init__(metainfo=json.loads(json.dumps(options.pop("metainfo", {}))), **options)

    def read_patients(self) -> list[LabelledPatient]:
        """Every patient who has a photograph. It may set the classes in `_metainfo`."""
        raise NotImplementedError

    def load_data_list(self) -> list[dict[str, Any]]:
        # Sorted, so that the order of a table's rows does not move anyone to another part.
        patients = sorted(self.read_patients(), key=lambda patient: patient.name)
        if not patients:
            raise InputError(f"The table in {self.data_root} lists no patients")
        classes = self._metainfo["classes"]

        def encoded(names: set[str] | None) -> list[int]:
            return [UNKNOWN if names is None else name in names for name in classes]

        labels = np.array([list(map(encoded, (*p.eyes, p.diagnosis))) for p in patients], np.int8)
        chosen, self._metainfo["split_digest"] = choose_split(
            self.split,
            labels[:, 2] == 1,
            [patient.person or patient.name for patient in patients],
            ([photo_hash(photo) for photo in p.photos if photo] for p in patients),
            self.splitting,
        )
        return [
            {"patient": patients[i].name, "photos": list(patients[i].photos), "labels": labels[i]}
            for i in chosen
        ]

    def photos(self) -> list[Path]:
        return [photo for info in self.infos() for photo in info["photos"] if photo]

    def overview(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of all patients, unaugmented: Nx3xC labels, Nx2x17 biomarkers and Nx2 present eyes."""
        (loader,) = (step for step in self.pipeline.transforms if isinstance(step, LoadEyes))
        infos = self.infos()
        return (
            np.stack([info["labels"] for info in infos]),
            np.stack([loader.biomarkers(info["photos"]) for info in infos]),
            np.array([[photo is not None for photo in info["photos"]] for info in infos]),
        )

    def infos(self) -> list[dict[str, Any]]:
        return [self.get_data_info(index) for index in range(len(self))]
