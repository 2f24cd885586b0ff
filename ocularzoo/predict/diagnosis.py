"""Probabilities for each eye and for the patient, from a two-eye classifier."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.eye_form import EyeForm
from ocularzoo.imaging.eye_record import stack_eyes
from ocularzoo.imaging.sides import EYES
from ocularzoo.imaging.windows import PROBABILITIES
from ocularzoo.predict.base import Doubted, PhotoLike, Scene, model_doubts, pixels_of
from ocularzoo.predict.eye_reading import EyeReader, EyeReading, segmenter_entries
from ocularzoo.predict.runtimes import Device, Runtime, load_runtime
from ocularzoo.zoo.entry import Entry, probability_column

if TYPE_CHECKING:
    from ocularzoo.predict.gradcam import GradCam

Eyes = Sequence[EyeReading | None]


@dataclass(frozen=True)
class Diagnosis(Doubted):
    """Calibrated probabilities by class: the patient's, and each eye's unless it is missing."""

    doubts: list[str]
    probabilities: dict[str, float]
    left: dict[str, float] | None
    right: dict[str, float] | None
    eyes: Eyes = field(repr=False)

    @property
    def values(self) -> dict[str, float]:
        """The columns of the table."""
        parts = {"": self.probabilities, "left": self.left, "right": self.right}
        return {
            probability_column(name, eye): probability
            for eye, part in parts.items()
            for name, probability in (part or {}).items()
        }


class Diagnoser:
    """A loaded two-eye classifier with its segmenters. Threads may share it."""

    def __init__(self, entry: Entry, load: Callable[[Entry], Runtime]) -> None:
        self.entry = entry
        self.form = EyeForm.of(entry.preprocessing)
        self.read = EyeReader(self.form, segmenter_entries(entry.segmenters), load)
        self.runtime = load(entry)

    def predict(
        self, left: PhotoLike | None = None, right: PhotoLike | None = None, *, tta: bool = False
    ) -> Diagnosis:
        """Each eye is a file, a Pillow image or an RGB array. One may be missing.

        Raises:
            InputError: With the cause, if a photograph cannot be read.
        """
        if left is None and right is None:
            raise InputError(f"{self.entry.name} needs a photograph of at least one eye")
        with ThreadPoolExecutor(2) as pool:  # one eye is measured while the other is segmented
            eyes = list(pool.map(self.read_photo, (left, right)))
        return self.diagnose(eyes, tta)

    __call__ = predict

    def read_photo(self, photo: PhotoLike | None) -> EyeReading | None:
        return None if photo is None else self.read(Scene(pixels_of(photo)))

    def diagnose(self, eyes: Eyes, tta: bool = False) -> Diagnosis:
        """From the left and the right eye, as `read` gives them."""
        layers, *others = self.inputs(eyes)
        # Upside down, an eye would be unlike those that the probabilities were fitted to.
        views = [layers, np.ascontiguousarray(np.flip(layers, 3))] if tta else [layers]
        found = np.mean([self.runtime(view, *others)[PROBABILITIES][0] for view in views], axis=0)
        left, right, patient = (
            dict(zip(self.entry.classes, p, strict=True)) for p in found.tolist()
        )
        doubts = [*_eye_doubts(eyes), *model_doubts(self.entry)]
        return Diagnosis(
            doubts, patient, left if eyes[0] else None, right if eyes[1] else None, eyes
        )

    def gradcam(self, diagnosis: Diagnosis, name: str) -> dict[str, np.ndarray]:
        """For `left` and `right`: what speaks for a class, from 0 to 1 on the eye's square form."""
        self.entry.check_class(name)
        maps = self._gradcam(*self.inputs(diagnosis.eyes), index=self.entry.classes.index(name))
        return {
            side: heat
            for side, eye, heat in zip(EYES.values(), diagnosis.eyes, maps, strict=True)
            if eye
        }

    @cached_property
    def _gradcam(self) -> GradCam:
        from ocularzoo.predict.gradcam import GradCam  # which alone needs PyTorch

        return GradCam(self.entry)

    def inputs(self, eyes: Eyes) -> list[np.ndarray]:
        """The layers, biomarkers and presence that the network takes, as a batch of one."""
        arrays = stack_eyes([eye.record if eye else None for eye in eyes], self.form)
        return [array[None] for array in arrays.values()]


def load_diagnoser(entry: Entry, *, device: Device = "auto", callers: int = 1) -> Diagnoser:
    if not entry.is_two_eye:
        raise OcularZooError(f"{entry.name} is no two-eye classifier, as binext is")

    def load(part: Entry) -> Runtime:
        # Even for one caller, the two eyes are segmented at once.
        return load_runtime(part, device, callers if part is entry else max(callers, 2))

    return Diagnoser(entry, load)


def _eye_doubts(eyes: Eyes) -> list[str]:
    doubts = []
    for side, eye in zip(EYES.values(), eyes, strict=True):
        doubts += (
            [f"{side} eye: {d}" for d in eye.doubts] if eye else [f"the {side} eye is missing"]
        )
    seen = [eye.side if eye else None for eye in eyes]
    if seen[0] and seen[0] == seen[1]:
        return [*doubts, f"both photographs show a {EYES[seen[0]]} eye, the same side"]
    return doubts + [
        f"the photograph of the {EYES[place]} eye shows a {EYES[side]} eye; it may be mirrored or "
        "mislabelled"
        for place, side in zip(EYES, seen, strict=True)
        if side and side != place
    ]
