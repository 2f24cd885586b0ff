"""Keep each patient in one part of the data."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ocularzoo.datasets.patients.splitting import choose_split
from ocularzoo.eyexin.data.questions import Question, refuse
from ocularzoo.imaging.eye_record import photo_hash
from ocularzoo.imaging.folders import location
from ocularzoo.imaging.patients import person_of
from ocularzoo.imaging.sides import split_side
from ocularzoo.threads import default_workers, in_threads

_MARK_LENGTH = 16


def photos_in_split(
    photos: Sequence[tuple[Path, str, Collection[str]]], split: str, splitting: Mapping[str, int]
) -> tuple[list[int], str | None]:
    """From each one's path, patient and classes: the indices in `split`, and the split's digest."""
    by_patient: dict[str, list[int]] = {}
    for index, (_, patient, _) in enumerate(photos):
        by_patient.setdefault(patient.casefold(), []).append(index)
    names = sorted(by_patient)
    classes = sorted({name for _, _, labels in photos for name in labels}) or [""]
    flags = [[any(c in photos[i][2] for i in by_patient[n]) for c in classes] for n in names]
    hashes = [sorted(photo_hash(photos[i][0]) for i in by_patient[name]) for name in names]
    chosen, digest = choose_split(split, np.array(flags), names, hashes, splitting)
    return [index for patient in chosen for index in by_patient[names[patient]]], digest


def person_anywhere(path: Path) -> object:
    """`12_left.jpg` and `12_right.jpg` are one person's, even in two folders. None if unknown."""
    name_tells = all(split_side(path.stem))
    return person_of(path, path.parent if name_tells else path.parent.parent)


def require_apart(earlier: Sequence[Question], held_out: Sequence[Question]) -> None:
    """Raises InputError for each held-out row whose patient or photograph is among `earlier`."""
    sizes = [{_size(question.image) for question in part} for part in (earlier, held_out)]
    of_possible_copies = (sizes[0] & sizes[1]) - {None}

    def marks(question: Question) -> Iterator[tuple[str, object]]:
        path = location(question.image)
        yield "photograph", photo_hash(path) if _size(path) in of_possible_copies else path
        if person := question.patient.casefold() if question.patient else person_anywhere(path):
            yield "patient", person

    seen = {mark: question.place for question in earlier for mark in marks(question)}
    faults = []
    for question in held_out:
        if mark := next((mark for mark in marks(question) if mark in seen), None):
            guessed = mark[0] == "patient" and not question.patient
            hint = " (by the file's name or tags; a patient_id overrides those)" * guessed
            faults.append(f"{question.place}: its {mark[0]} is also in {seen[mark]}{hint}")
    refuse(faults)


def photo_marks(questions: Sequence[Question]) -> dict[Path, str]:
    """Short hashes, by which a checkpoint remembers the photographs that it has learnt."""
    photos = list(dict.fromkeys(question.image for question in questions))
    hashes = in_threads(photo_hash, photos, default_workers())
    return {photo: own[:_MARK_LENGTH] for photo, own in zip(photos, hashes, strict=True)}


def _size(path: Path) -> int | None:
    return path.stat().st_size if path.is_file() else None
