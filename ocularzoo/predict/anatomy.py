"""Four models together: the masks of one fundus photograph, and their measurements."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocularzoo.biomarkers.measuring import measure
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.landmarks import LANDMARK_CLASSES
from ocularzoo.imaging.plausibility import is_bare
from ocularzoo.imaging.shapes import largest_part
from ocularzoo.predict.base import Predictor, Scene
from ocularzoo.predict.loading import make_predictor
from ocularzoo.predict.runtimes import Runtime
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.index import find_entry

# Each role is named after its default model, and needs these classes.
ROLES = {
    "vessels": ("vessel",),
    "landmarks": LANDMARK_CLASSES,
    "artery-vein": ("artery", "vein"),
    "disc-cup": ("disc", "cup"),
}
_BASE_ROLES = {"artery-vein": "vessels", "disc-cup": "landmarks"}


def role_entries(models: Mapping[str, str]) -> dict[str, Entry]:
    """The entry for each of ROLES; `models` names another model for any of them."""
    if unknown := set(models) - set(ROLES):
        raise OcularZooError(f"{min(unknown)!r} is no role; choose from {', '.join(ROLES)}")
    entries = {role: find_entry(models.get(role, role)) for role in ROLES}
    for role, entry in entries.items():
        if not set(ROLES[role]) <= set(entry.classes):
            raise OcularZooError(
                f"{entry.name} cannot stand in for {role}: it has the classes {entry.classes}, "
                f"and not {list(ROLES[role])}"
            )
    return entries


@dataclass(frozen=True)
class Anatomy:
    """`found` holds each role's result, and `values` what `measure` makes of the masks."""

    found: dict[str, Any]
    masks: dict[str, np.ndarray]
    values: dict[str, float]
    fovea: Circle | None
    side: str | None
    bare_disc: bool


class Anatomist:
    """The loaded models of every role. Threads may share it."""

    def __init__(self, entries: Mapping[str, Entry], load: Callable[[Entry], Runtime]) -> None:
        self.models: dict[str, Predictor[Any]] = {}
        for role, entry in entries.items():
            base = self.models.get(_BASE_ROLES.get(role, "")) if entry.builds_on else None
            self.models[role] = make_predictor(entry, load, base)

    def __call__(
        self, scene: Scene, tta: bool = False, corrected: Mapping[str, np.ndarray] | None = None
    ) -> Anatomy:
        """`corrected` masks are measured in place of the models'."""
        corrected = corrected or {}
        found = {role: model.predict_scenes([scene], tta)[0] for role, model in self.models.items()}
        landmarks, vessels = found["landmarks"], found["vessels"]
        masks: dict[str, Any] = {
            name: corrected[name] if name in corrected else found[role].masks[name]
            for role in ("vessels", *_BASE_ROLES)
            for name in ROLES[role]
        }
        fovea, side = landmarks.fovea, landmarks.laterality
        if vessels.doubts and not masks["disc"].any():
            fovea = None  # with nothing to go by, the model guesses the middle
        bare_disc = is_bare(masks["disc"], masks["vessel"])
        if vessels.doubts and bare_disc and "cup" not in corrected:
            masks["cup"] = np.zeros_like(masks["cup"])  # and draws an average cup into any glow
        if "disc" in corrected and fovea and (moved := Circle.of(largest_part(masks["disc"]))):
            side = "L" if fovea.x > moved.x else "R"
        values = measure(
            **masks, fov=scene.fov.mask(), fovea=fovea and (fovea.x, fovea.y), laterality=side
        )
        return Anatomy(found, masks, values, fovea, side, bare_disc)
