"""The choices that an analysis takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ocularzoo.biomarkers.columns import is_scale
from ocularzoo.errors import OcularZooError
from ocularzoo.predict.anatomy import role_entries
from ocularzoo.predict.graph_cache import fingerprint
from ocularzoo.predict.runtimes import Device
from ocularzoo.zoo.entry import Entry

FROM_DISC = "disc"


@dataclass(frozen=True)
class Settings:
    """`models` names another model for any role. `um_per_px` may be FROM_DISC.

    `diagnose` names a two-eye classifier for the patient table.
    """

    models: Mapping[str, str] = field(default_factory=dict)
    tta: bool = False
    device: Device = "auto"
    um_per_px: float | str | None = None
    diagnose: str | None = None

    def __post_init__(self) -> None:
        self.entries()
        scale = self.um_per_px
        if scale not in (None, FROM_DISC) and not is_scale(scale):
            raise OcularZooError(f"The scale is {scale!r}; give microns per pixel, or 'disc'")

    def entries(self) -> dict[str, Entry]:
        return role_entries(self.models)

    def fingerprint(self) -> tuple[object, ...]:
        """Changes with anything that changes the masks."""
        return (self.tta, *map(fingerprint, self.entries().values()))
