"""Datasets and transforms, registered in mmseg."""

from ocularzoo.installation import require_openmmlab

require_openmmlab()

from ocularzoo.datasets.artery_vein import HRFArteryVeinDataset, RiteDataset
from ocularzoo.datasets.disc_cup import DrishtiDataset, RefugeDataset
from ocularzoo.datasets.folder import FolderDataset
from ocularzoo.datasets.generated import GeneratedFundusDataset
from ocularzoo.datasets.landmarks import LandmarkDataset
from ocularzoo.datasets.transforms.appearance import RandomCamera, RandomSpots, RandomVeil
from ocularzoo.datasets.transforms.caching import CacheInMemory
from ocularzoo.datasets.transforms.exposure import RandomExposure
from ocularzoo.datasets.transforms.geometry import RandomAperture, RandomWarp
from ocularzoo.datasets.transforms.landmarks import DrawLandmarks, LocateDisc
from ocularzoo.datasets.transforms.loading import LoadMultiLabel, LoadPhoto, SelectClasses
from ocularzoo.datasets.transforms.packing import PackMultiLabelInputs
from ocularzoo.datasets.transforms.preparing import PreparePhoto
from ocularzoo.datasets.vessels import ChaseVesselDataset, DriveVesselDataset, HRFVesselDataset

__all__ = [
    "CacheInMemory",
    "ChaseVesselDataset",
    "DrawLandmarks",
    "DrishtiDataset",
    "DriveVesselDataset",
    "FolderDataset",
    "GeneratedFundusDataset",
    "HRFArteryVeinDataset",
    "HRFVesselDataset",
    "LandmarkDataset",
    "LoadMultiLabel",
    "LoadPhoto",
    "LocateDisc",
    "PackMultiLabelInputs",
    "PreparePhoto",
    "RandomAperture",
    "RandomCamera",
    "RandomExposure",
    "RandomSpots",
    "RandomVeil",
    "RandomWarp",
    "RefugeDataset",
    "RiteDataset",
    "SelectClasses",
]
