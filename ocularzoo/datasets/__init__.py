"""Datasets and transforms, registered in mmseg."""

from ocularzoo.installation import require_openmmlab

require_openmmlab()

from ocularzoo.datasets.folder import FolderDataset
from ocularzoo.datasets.generated import GeneratedFundusDataset
from ocularzoo.datasets.transforms.appearance import RandomCamera, RandomSpots
from ocularzoo.datasets.transforms.caching import CacheInMemory
from ocularzoo.datasets.transforms.geometry import RandomWarp
from ocularzoo.datasets.transforms.loading import LoadMultiLabel, LoadPhoto
from ocularzoo.datasets.transforms.packing import PackMultiLabelInputs
from ocularzoo.datasets.transforms.preparing import PreparePhoto
from ocularzoo.datasets.vessels import ChaseVesselDataset, DriveVesselDataset, HRFVesselDataset

__all__ = [
    "CacheInMemory",
    "ChaseVesselDataset",
    "DriveVesselDataset",
    "FolderDataset",
    "GeneratedFundusDataset",
    "HRFVesselDataset",
    "LoadMultiLabel",
    "LoadPhoto",
    "PackMultiLabelInputs",
    "PreparePhoto",
    "RandomCamera",
    "RandomSpots",
    "RandomWarp",
]
