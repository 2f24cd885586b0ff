"""Closed and open questions from photographs that have classes."""

import random
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mmpretrain.registry import DATASETS

from ocularzoo.datasets.patients.base import PatientDataset
from ocularzoo.datasets.patients.generated import GeneratedPatientDataset
from ocularzoo.datasets.patients.odir import ODIRDataset
from ocularzoo.errors import OcularZooError
from ocularzoo.eyexin.data.questions import Question, QuestionSource
from ocularzoo.eyexin.data.wording import Asked, Wording
from ocularzoo.zoo.entry import ODIR_NAMES

_ODIR_SYNONYMS = {
    "N": ("healthy", "normal fundus", "no abnormality", "no disease"),
    "D": ("DR", "diabetes", "diabetic eye disease"),
    "G": ("glaucomatous optic neuropathy", "suspected glaucoma"),
    "C": ("cataracts", "lens opacity"),
    "A": ("AMD", "macular degeneration"),
    "H": ("hypertension",),
    "M": ("pathological myopia", "pathologic myopia", "high myopia", "myopic retinopathy"),
    "O": ("another disease", "other abnormality"),
}
_ODIR_CLASSES = {name: _ODIR_SYNONYMS[letter] for letter, name in ODIR_NAMES.items()}


class LabelledPhoto(NamedTuple):
    path: Path
    patient: str
    labels: Collection[str]


class LabelledQuestions(QuestionSource):
    """A training photograph gets one question; a held-out one gets a closed and an open one.

    Args:
        splitting: `folds`, `fold`, `val_every` and `seed`, as for BiNeXt.
        per_class: Train on this many questions about each class instead; or give a number for
            each by name. A rare class's photographs then recur in new words.
    """

    vague: Collection[str] = ()

    def __init__(
        self,
        splitting: Mapping[str, int] | None = None,
        per_class: int | Mapping[str, int] | None = None,
    ) -> None:
        self.splitting, self.per_class = dict(splitting or {}), per_class

    def photos(self, split: str) -> list[LabelledPhoto]:
        raise NotImplementedError

    def read(self, split: str) -> list[Question]:
        photos = self.photos(split)
        wording = Wording(self.classes, split, self.vague)
        asked: list[tuple[LabelledPhoto, Asked]]
        if split == "train":
            asked = [(p, wording.to_train(p.labels, about)) for p, about in self._topics(photos)]
        else:
            asked = [(photo, one) for photo in photos for one in wording.to_score(photo.labels)]
        return [
            Question(f"{split}-{n}", photo.path, patient=photo.patient, **one._asdict())
            for n, (photo, one) in enumerate(asked, 1)
        ]

    def _topics(self, photos: Sequence[LabelledPhoto]) -> list[tuple[LabelledPhoto, str]]:
        chance = random.Random(0)
        if self.per_class is None:
            return [(photo, chance.choice(sorted(photo.labels))) for photo in photos]
        counts, topics = self.per_class, []
        counts = counts if isinstance(counts, Mapping) else dict.fromkeys(self.classes, counts)
        are_whole = all(isinstance(count, int) and count >= 0 for count in counts.values())
        if set(counts) != set(self.classes) or not are_whole or not any(counts.values()):
            raise OcularZooError(
                f"per_class is a number from 1, or one for each of {list(self.classes)}"
            )
        for name in self.classes:
            own = [photo for photo in photos if name in photo.labels]
            chance.shuffle(own)
            topics += [(own[n % len(own)], name) for n in range(counts[name] if own else 0)]
        return topics

    def _eyes(self, patients: PatientDataset) -> list[LabelledPhoto]:
        """Its classes stand in the order of ours."""
        self.split_digest = patients.metainfo["split_digest"]
        return [
            LabelledPhoto(photo, info["patient"], names)
            for info in patients.infos()
            for photo, flags in zip(info["photos"], info["labels"], strict=False)
            if photo and (names := [n for n, f in zip(self.classes, flags, strict=True) if f == 1])
        ]


@DATASETS.register_module()
class ODIRQuestions(LabelledQuestions):
    """Each eye by its own keywords. Under one `splitting`, the parts are those of BiNeXt."""

    classes = _ODIR_CLASSES
    vague = (ODIR_NAMES["O"],)

    def __init__(self, data_root: str, **options: Any) -> None:
        super().__init__(**options)
        self.root = data_root

    def photos(self, split: str) -> list[LabelledPhoto]:
        return self._eyes(ODIRDataset(self.root, split, splitting=self.splitting))


@DATASETS.register_module()
class GeneratedQuestions(LabelledQuestions):
    """About the eyes of `count` drawn patients."""

    classes = dict.fromkeys(GeneratedPatientDataset.METAINFO["classes"], ())
    synthetic = True

    def __init__(self, count: int, **options: Any) -> None:
        super().__init__(**options)
        self.count = count

    def photos(self, split: str) -> list[LabelledPhoto]:
        return self._eyes(
            GeneratedPatientDataset(self.count, split=split, splitting=self.splitting)
        )
