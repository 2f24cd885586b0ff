"""IDRiD's lesions of diabetic retinopathy."""

from pathlib import Path
from typing import Any, ClassVar

from mmseg.registry import DATASETS

from ocularzoo.datasets.public import PublicDataset, held_out

_CODES = {"microaneurysm": "MA", "haemorrhage": "HE", "hard_exudate": "EX", "soft_exudate": "SE"}


@DATASETS.register_module()
class IDRiDDataset(PublicDataset):
    """The segmentation part of IDRiD. `val` is every sixth training photograph.

    IDRiD has no mask for a lesion that a photograph lacks, and names no patients.
    """

    METAINFO: ClassVar[dict[str, Any]] = {"classes": tuple(_CODES)}
    FOLDER = "IDRiD"
    LAYOUT = (
        "A. Segmentation/1. Original Images/a. Training Set/IDRiD_01.jpg",
        "A. Segmentation/2. All Segmentation Groundtruths/a. Training Set/.../IDRiD_01_MA.tif",
    )

    def names(self, part: str) -> list[str]:
        half = "b. Testing Set" if part == "test" else "a. Training Set"
        # A class without any mask is a broken download, and not a set of healthy eyes.
        self.masks = {
            path.stem: path
            for code in _CODES.values()
            for path in self.find_all(f"**/2. All Segmentation*/{half}/*/IDRiD_*_{code}.*")
        }
        photos = list(map(str, self.find_all(f"**/1. Original Images/{half}/IDRiD_??.*")))
        return photos if part == "test" else held_out(photos, part, 6)

    def locate(self, name: str) -> dict[str, Any]:
        photo = Path(name)
        masks = {label: self.masks.get(f"{photo.stem}_{code}") for label, code in _CODES.items()}
        present = {label: path for label, path in masks.items() if path}
        if not present:
            self.find(f"**/{photo.stem}_MA.tif")
        return self.record(photo, list(present.values())) | {"mask_classes": tuple(present)}
