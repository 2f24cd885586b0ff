"""The choices that an analysis takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ocularzoo.biomarkers.columns import is_scale
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.landmarks import LANDMARK_CLASSES
from ocularzoo.predict.graph_cache import fingerprint
from ocularzoo.predict.runtimes import Device
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.index import find_entry

# Each role is named after its default model, and needs these classes.
ROLES = {
    "vessels": ("vessel",),
    "landmarks": LANDMARK_CLASSES,
    "artery-vein": ("artery", "vein"),
    "disc-cup": ("disc", "cup"),
}
MASK_CLASSES = ("vessel", "artery", "vein", "disc", "cup")
FROM_DISC = "disc"


@dataclass(frozen=True)
class Settings:
    """`models` names another model for any of ROLES. `um_per_px` may be FROM_DISC."""

    models: Mapping[str, str] = field(default_factory=dict)
    tta: bool = False
    device: Device = "auto"
    um_per_px: float | str | None = None

    def __post_init__(self) -> None:
        if unknown := set(self.models) - set(ROLES):
            raise OcularZooError(f"{min(unknown)!r} is no role; choose from {', '.join(ROLES)}")
        scale = self.um_per_px
        if scale not in (None, FROM_DISC) and not is_scale(scale):
            raise OcularZooError(f"The scale is {scale!r}; give microns per pixel, or 'disc'")

    def entries(self) -> dict[str, Entry]:
        entries = {role: find_entry(self.models.get(role, role)) for role in ROLES}
        for role, entry in entries.items():
            if not set(ROLES[role]) <= set(entry.classes):
                raise OcularZooError(
                    f"{entry.name} cannot stand in for {role}: it has the classes {entry.classes}, "
                    f"and not {list(ROLES[role])}"
                )
        return entries

    def fingerprint(self) -> tuple[object, ...]:
        """Changes with anything that changes the masks."""
        return (self.tta, *map(fingerprint, self.entries().values()))
