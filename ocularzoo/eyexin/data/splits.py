"""Split photographs by patient."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from ocularzoo.datasets.patients.splitting import choose_split
from ocularzoo.imaging.eye_record import photo_hash


def photos_in_split(
    photos: Sequence[tuple[Path, str, Collection[str]]], split: str, splitting: Mapping[str, int]
) -> tuple[list[int], str | None]:
    """From each one's path, patient and classes: the indices in `split`, and the split's digest."""
    by_patient: dict[str, list[int]] = {}
    for index, (_, patient, _) in enumerate(photos):
        by_patient.setdefault(patient, []).append(index)
    names = sorted(by_patient)
    classes = sorted({name for _, _, labels in photos for name in labels}) or [""]
    flags = [[any(c in photos[i][2] for i in by_patient[n]) for c in classes] for n in names]
    hashes = [sorted(photo_hash(photos[i][0]) for i in by_patient[name]) for name in names]
    chosen, digest = choose_split(split, np.array(flags), names, hashes, splitting)
    return [index for patient in chosen for index in by_patient[names[patient]]], digest
