"""Datasets and transforms, registered in mmseg and mmpretrain."""

import contextlib
import importlib

from ocularzoo.installation import require_openmmlab

require_openmmlab()
with contextlib.redirect_stdout(None):  # each prints that it lacks a package that nobody needs
    importlib.import_module("mmseg.datasets")
    importlib.import_module("mmpretrain.datasets")

from ocularzoo.datasets.artery_vein import HRFArteryVeinDataset, RiteDataset
from ocularzoo.datasets.disc_cup import DrishtiDataset, RefugeDataset
from ocularzoo.datasets.eye_parts import EyePartsDataset
from ocularzoo.datasets.folder import FolderDataset
from ocularzoo.datasets.generated import (
    GeneratedEyePartsDataset,
    GeneratedFundusDataset,
    GeneratedScleraDataset,
)
from ocularzoo.datasets.landmarks import LandmarkDataset
from ocularzoo.datasets.lesions import IDRiDDataset
from ocularzoo.datasets.patients.eyepacs import EyePACSDataset
from ocularzoo.datasets.patients.generated import GeneratedPatientDataset
from ocularzoo.datasets.patients.odir import ODIRDataset
from ocularzoo.datasets.patients.table import PatientTableDataset
from ocularzoo.datasets.sclera import MLSASDDataset, SBVPIDataset
from ocularzoo.datasets.transforms.appearance import RandomCamera, RandomSpots, RandomVeil
from ocularzoo.datasets.transforms.blemishes import RandomBlemishes
from ocularzoo.datasets.transforms.caching import CacheInMemory
from ocularzoo.datasets.transforms.exposure import RandomExposure, RandomShade
from ocularzoo.datasets.transforms.eye_augmenting import (
    RandomEyeAffine,
    RandomEyeBlur,
    RandomEyeColour,
    RandomEyeErasing,
    RandomEyeFlip,
    RandomEyeSwap,
)
from ocularzoo.datasets.transforms.eyes import LoadEyes, PackEyes
from ocularzoo.datasets.transforms.geometry import FindLabels, RandomAperture, RandomWarp
from ocularzoo.datasets.transforms.landmarks import DrawLandmarks, LocateDisc
from ocularzoo.datasets.transforms.loading import LoadMultiLabel, LoadPhoto, SelectClasses
from ocularzoo.datasets.transforms.packing import PackMultiLabelInputs
from ocularzoo.datasets.transforms.preparing import PreparePhoto
from ocularzoo.datasets.transforms.teaching import MixTeacher
from ocularzoo.datasets.vessels import ChaseVesselDataset, DriveVesselDataset, HRFVesselDataset

__all__ = [
    "CacheInMemory",
    "ChaseVesselDataset",
    "DrawLandmarks",
    "DrishtiDataset",
    "DriveVesselDataset",
    "EyePACSDataset",
    "EyePartsDataset",
    "FindLabels",
    "FolderDataset",
    "GeneratedEyePartsDataset",
    "GeneratedFundusDataset",
    "GeneratedPatientDataset",
    "GeneratedScleraDataset",
    "HRFArteryVeinDataset",
    "HRFVesselDataset",
    "IDRiDDataset",
    "LandmarkDataset",
    "LoadEyes",
    "LoadMultiLabel",
    "LoadPhoto",
    "LocateDisc",
    "MLSASDDataset",
    "MixTeacher",
    "ODIRDataset",
    "PackEyes",
    "PackMultiLabelInputs",
    "PatientTableDataset",
    "PreparePhoto",
    "RandomAperture",
    "RandomBlemishes",
    "RandomCamera",
    "RandomExposure",
    "RandomEyeAffine",
    "RandomEyeBlur",
    "RandomEyeColour",
    "RandomEyeErasing",
    "RandomEyeFlip",
    "RandomEyeSwap",
    "RandomShade",
    "RandomSpots",
    "RandomVeil",
    "RandomWarp",
    "RefugeDataset",
    "RiteDataset",
    "SBVPIDataset",
    "SelectClasses",
]
