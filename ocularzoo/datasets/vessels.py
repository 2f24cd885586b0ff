"""DRIVE, CHASE-DB1 and HRF, in the layout of their official downloads."""

from typing import Any, ClassVar

from mmseg.registry import DATASETS

from ocularzoo.datasets.public import PublicDataset


class _VesselDataset(PublicDataset):
    METAINFO: ClassVar[dict[str, Any]] = {"classes": ("vessel",)}


@DATASETS.register_module()
class DriveVesselDataset(_VesselDataset):
    """DRIVE, with the first observer's labels."""

    FOLDER = "DRIVE"
    LAYOUT = (
        "training/images/21_training.tif",
        "training/1st_manual/21_manual1.gif",
        "training/mask/21_training_mask.gif",
        "test/images/01_test.tif",
    )
    SPLITS: ClassVar = {
        "train": [f"{number}" for number in range(21, 37)],
        "val": [f"{number}" for number in range(37, 41)],
        "test": [f"{number:02}" for number in range(1, 21)],
    }

    def locate(self, name: str) -> dict[str, Any]:
        half = "test" if name in self.SPLITS["test"] else "training"
        return self.record(
            self.find(f"{half}/images/{name}_{half}.*"),
            self.find(f"{half}/1st_manual/{name}_manual1.*"),
            fov=self.find(f"{half}/mask/{name}_{half}_mask.*"),
        )


@DATASETS.register_module()
class ChaseVesselDataset(_VesselDataset):
    """CHASE-DB1, with the first observer's labels.

    The official download has no field-of-view masks. Those in `fov/` are used if it exists;
    otherwise every pixel counts, which leaves Dice as it is and raises AUC.
    """

    FOLDER = "CHASE_DB1"
    LAYOUT = ("Image_01L.jpg", "Image_01L_1stHO.png")
    SPLITS: ClassVar = {
        split: [f"Image_{child:02}{eye}" for child in children for eye in "LR"]
        for split, children in {"train": range(1, 4), "val": [4], "test": range(5, 15)}.items()
    }

    def locate(self, name: str) -> dict[str, Any]:
        fov = self.find(f"fov/{name}.*") if (self.root / "fov").is_dir() else None
        return self.record(self.find(f"{name}.*"), self.find(f"{name}_1stHO.*"), fov=fov)


@DATASETS.register_module()
class HRFVesselDataset(_VesselDataset):
    """HRF: healthy, glaucomatous and diabetic eyes."""

    FOLDER = "HRF"
    LAYOUT = ("images/01_h.jpg", "manual1/01_h.tif", "mask/01_h_mask.tif")
    SPLITS: ClassVar = {
        split: [f"{number:02}_{group}" for number in numbers for group in ("h", "g", "dr")]
        for split, numbers in {"train": range(1, 5), "val": [5], "test": range(6, 16)}.items()
    }

    def locate(self, name: str) -> dict[str, Any]:
        return self.record(
            self.find(f"images/{name}.*"),
            self.find(f"manual1/{name}.*"),
            fov=self.find(f"mask/{name}_mask.*"),
        )
