"""A public set of outer eyes with outlines of the sclera and the iris."""

from pathlib import Path
from typing import Any, ClassVar

from mmseg.registry import DATASETS

from ocularzoo.datasets.public import PublicDataset, Split
from ocularzoo.imaging.legends import Legend
from ocularzoo.imaging.synthetic_eye import EYE_PARTS

# A third of the real masks have no pupil, so it counts as iris in all.
_LEGEND: Legend = ((0, ()), (1, ("sclera",)), (2, ("iris",)), (3, ("iris",)))
# Whole recordings, told apart by their burnt-in dates: frames of one are near-duplicates.
_HELD_OUT = {
    "val": {*range(127, 152), *range(331, 350)},
    "test": {*range(107, 127), *range(183, 202), *range(303, 331)},
}


@DATASETS.register_module()
class EyePartsDataset(PublicDataset):
    """The set of Öz et al. (2021): `images` and `masks` in each of `real` and `rendered`.

    With `rendered`, it is the rendered eyes, all of which are in `train`.
    """

    METAINFO: ClassVar[dict[str, Any]] = {"classes": EYE_PARTS}
    FOLDER = "EyeParts"
    LAYOUT = ("real/images/r0.jpg", "real/masks/r0.png", "rendered/images/1000.jpg")

    def __init__(
        self, data_root: str, split: Split, rendered: bool = False, **options: Any
    ) -> None:
        self.kind = "rendered" if rendered else "real"
        super().__init__(data_root, split, **options)

    def names(self, part: str) -> list[str]:
        photos = self.find_all(f"{self.kind}/images/*[0-9].*")
        return [str(photo) for photo in photos if self._part_of(photo) == part]

    def _part_of(self, photo: Path) -> str:
        number = photo.stem.removeprefix("r")
        frame = int(number) if self.kind == "real" and number.isdigit() else None
        return next((part for part, frames in _HELD_OUT.items() if frame in frames), "train")

    def locate(self, name: str) -> dict[str, Any]:
        mask = self.find(f"{self.kind}/masks/{Path(name).stem}.png")
        return self.record(Path(name), mask, legend=_LEGEND)
