"""Public sets with outlines of the optic disc and cup."""

from pathlib import Path
from typing import Any, ClassVar

from mmseg.registry import DATASETS

from ocularzoo.datasets.public import PublicDataset, held_out

_METAINFO = {"classes": ("disc", "cup")}
_THREE_OF_FOUR_EXPERTS = 191


@DATASETS.register_module()
class RefugeDataset(PublicDataset):
    """REFUGE, whole or cropped, in a folder whose name starts with `REFUGE`.

    Photographs (JPEG) and masks (BMP or PNG) are found anywhere below it by the challenge's
    names. `val` is a fifth of the challenge's validation set, whose camera also took the test
    set; the rest of it is in `train`.
    """

    METAINFO: ClassVar[dict[str, Any]] = _METAINFO
    FOLDER = "REFUGE*"
    LAYOUT = (".../g0001.jpg", ".../g0001.bmp", ".../V0001.jpg", ".../T0001.jpg")

    def names(self, part: str) -> list[str]:
        def starting(letters: str) -> list[str]:
            return sorted({path.stem for path in self.find_all(f"**/[{letters}][0-9]*.jpg")})

        masks = self.find_all("**/[gnVT][0-9]*.bmp", "**/[gnVT][0-9]*.png")
        self.masks = {path.stem: path for path in masks}
        self.photos = {path.stem: path for path in self.find_all("**/*.jpg")}
        if part == "test":
            return starting("T")
        return held_out(starting("V"), part, 5) + (starting("gn") if part == "train" else [])

    def locate(self, name: str) -> dict[str, Any]:
        return self.record(self.photos[name], self.masks.get(name) or self.find(f"**/{name}.bmp"))


@DATASETS.register_module()
class DrishtiDataset(PublicDataset):
    """Drishti-GS. A pixel is marked where three of the four experts marked it."""

    METAINFO: ClassVar[dict[str, Any]] = _METAINFO
    FOLDER = "Drishti-GS*"
    LAYOUT = (
        "Training/Images/drishtiGS_002.png",
        ".../drishtiGS_002_ODsegSoftmap.png",
        ".../drishtiGS_002_cupsegSoftmap.png",
        "Test/Images/drishtiGS_001.png",
    )

    def names(self, part: str) -> list[str]:
        half = "Test" if part == "test" else "Training"
        photos = [str(path) for path in self.find_all(f"**/{half}/Images/**/drishtiGS_*")]
        return photos if part == "test" else held_out(photos, part, 6)

    def locate(self, name: str) -> dict[str, Any]:
        photo = Path(name)
        maps = [self.find(f"**/{photo.stem}_{part}segSoftmap.png") for part in ("OD", "cup")]
        return self.record(photo, maps) | {"soft_level": _THREE_OF_FOUR_EXPERTS}
