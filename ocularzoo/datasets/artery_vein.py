"""Artery and vein labels for the photographs of DRIVE and HRF."""

from pathlib import Path
from typing import Any, ClassVar

from mmseg.registry import DATASETS

from ocularzoo.datasets.public import PublicDataset
from ocularzoo.datasets.vessels import DriveVesselDataset, HRFVesselDataset

_METAINFO = {"classes": ("artery", "vein")}


@DATASETS.register_module()
class RiteDataset(PublicDataset):
    """RITE. Its photographs are taken from its own `images` folders, or else from DRIVE's."""

    METAINFO: ClassVar[dict[str, Any]] = _METAINFO
    FOLDER = "RITE"
    LAYOUT = (
        "training/images/21_training.tif",
        "training/av/21_training.png",
        "test/av/01_test.png",
    )
    # The labels of image 34 lack half of its vessels.
    SPLITS: ClassVar = {
        split: [name for name in names if name != "34"]
        for split, names in DriveVesselDataset.SPLITS.items()
    }

    def locate(self, name: str) -> dict[str, Any]:
        half = "test" if name in self.SPLITS["test"] else "training"
        labels = self.find(f"{half}/av/{name}_{half}.*")
        own = (self.root / half / "images").is_dir()
        photos = self.root if own else Path(self.data_root, DriveVesselDataset.FOLDER)
        return self.record(self.find(f"{half}/images/{name}_{half}.*", root=photos), labels)


@DATASETS.register_module()
class HRFArteryVeinDataset(PublicDataset):
    """HRF, with the labels of Hemelings et al. in its folder `HRF_AV_GT`."""

    METAINFO: ClassVar[dict[str, Any]] = _METAINFO
    FOLDER = HRFVesselDataset.FOLDER
    LAYOUT = ("images/01_h.jpg", "HRF_AV_GT/01_h_AVmanual.png")
    SPLITS: ClassVar = HRFVesselDataset.SPLITS

    def locate(self, name: str) -> dict[str, Any]:
        labels = self.find(f"HRF_AV_GT/{name}_AVmanual.*")
        return self.record(self.find(f"images/{name}.*"), labels) | {"doubtful_overlap": True}
