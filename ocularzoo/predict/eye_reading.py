"""From a photograph to the inputs of a two-eye classifier, for training and prediction alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ocularzoo.biomarkers.vector import biomarker_vector
from ocularzoo.errors import OcularZooError, WeightsError
from ocularzoo.imaging.eye_form import EyeForm, decode_picture
from ocularzoo.imaging.eye_record import EyeRecord, pack_masks
from ocularzoo.predict.anatomy import Anatomist, role_entries
from ocularzoo.predict.base import Scene
from ocularzoo.predict.runtimes import Runtime
from ocularzoo.zoo.entry import Entry

# By role: the `name` of another model, the `size` of its canvas, and the `sha256` of its weights.
Segmenters = Mapping[str, Mapping[str, Any]]


def segmenter_entries(segmenters: Segmenters | None) -> dict[str, Entry]:
    """None is a classifier that needs no segmenters.

    Raises:
        WeightsError: If a model no longer has the weights that the classifier learnt from.
    """
    if segmenters is None:
        return {}
    for role, given in segmenters.items():
        if not isinstance(given, Mapping) or not set(given) <= {"name", "size", "sha256"}:
            raise OcularZooError(
                f"A segmenter takes name, size and sha256, as in segmenters.{role}.name=NAME"
            )
    entries = role_entries({role: given.get("name", role) for role, given in segmenters.items()})
    for role, given in segmenters.items():
        entry = entries[role]
        if "sha256" in given and given["sha256"] != (entry.weights and entry.weights.sha256):
            raise WeightsError(
                f"The classifier learnt from a {entry.name} with the SHA-256 {given['sha256']}, "
                "and this one has other weights. Put the original back, or train it again."
            )
        size = given.get("size", entry.preprocessing["size"])
        entries[role] = replace(entry, preprocessing=entry.preprocessing | {"size": size})
    return entries


def pinned(entries: Mapping[str, Entry]) -> Segmenters | None:
    """The settings that give exactly these entries."""
    return {
        role: {"name": e.name, "size": e.preprocessing["size"], "sha256": e.weights.sha256}
        for role, e in entries.items()
        if e.weights
    } or None


@dataclass(frozen=True)
class EyeReading:
    """`side` is `L` or `R` as seen in the picture, if it can be told."""

    record: EyeRecord
    side: str | None
    doubts: list[str]


class EyeReader:
    """Threads may share it."""

    def __init__(
        self, form: EyeForm, segmenters: Mapping[str, Entry], load: Callable[[Entry], Runtime]
    ) -> None:
        self.form = form
        self._anatomist = Anatomist(segmenters, load) if segmenters else None

    def __call__(self, scene: Scene) -> EyeReading:
        picture = self.form.encode(scene.rgb, scene.fov)
        doubts = list(scene.fundus_doubts)
        if self._anatomist is None:
            no_masks = np.zeros((self.form.size,) * 2, np.uint8)
            return EyeReading(EyeRecord(picture, no_masks, biomarker_vector({})), None, doubts)
        anatomy = self._anatomist(Scene(decode_picture(picture)))
        # At a few hundred pixels many a sound eye shows no whole tree, but it still has a disc.
        if not doubts and (anatomy.bare_disc or not anatomy.masks["disc"].any()):
            doubts = list(anatomy.found["vessels"].doubts)
        record = EyeRecord(picture, pack_masks(anatomy.masks), biomarker_vector(anatomy.values))
        return EyeReading(record, None if doubts else anatomy.side, doubts)
