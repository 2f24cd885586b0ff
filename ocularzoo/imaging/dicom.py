"""Pixels, laterality and pixel spacing from a DICOM file. No other tag leaves this module."""

import io
import re
import struct
import warnings
import zlib
from typing import IO, Literal

import numpy as np
import pydicom
import pydicom.encaps
import pydicom.errors
import pydicom.pixels
import pydicom.uid

from ocularzoo.errors import InputError
from ocularzoo.imaging.limits import check_pixel_count
from ocularzoo.imaging.raster import open_raster

_PARSING_ERRORS = (
    pydicom.errors.InvalidDicomError,
    pydicom.errors.BytesLengthException,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    StopIteration,
    TypeError,
    ValueError,
    struct.error,
    zlib.error,
)
_LOSSLESS_JPEG = (pydicom.uid.JPEGLossless, pydicom.uid.JPEGLosslessSV1)
_PLACEHOLDER = re.compile(r"(?i)anon[a-z]*|unknown|none|n/?a|removed|[0\W_]*")

# pydicom's warnings quote the values of tags.
warnings.filterwarnings("ignore", module=r"pydicom\b")


def read_dicom(
    file: IO[bytes],
) -> tuple[np.ndarray, Literal["L", "R"] | None, tuple[float, float] | None]:
    """Grey or RGB pixels, the eye, and the (row, column) spacing in mm."""
    try:
        dataset = pydicom.dcmread(file)
        if "PixelData" not in dataset:
            raise InputError("the DICOM file holds no image, or is truncated")
        check_pixel_count(int(dataset.Columns), int(dataset.Rows))
        if int(dataset.get("NumberOfFrames") or 1) > 1:
            raise InputError("the DICOM file holds several frames; save each as its own file")
        pixels = _decode(dataset)
    except _PARSING_ERRORS as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the DICOM file cannot be decoded: {cause}") from error
    return pixels, _side(dataset), _spacing_mm(dataset)


def identity(file: IO[bytes]) -> tuple[int | None, Literal["L", "R"] | None]:
    """A hash of the patient's ID that holds only within this process, and the eye."""
    tags = ["PatientID", "IssuerOfPatientID", "ImageLaterality", "Laterality"]
    try:
        dataset = pydicom.dcmread(file, stop_before_pixels=True, specific_tags=tags)
        patient, issuer = (str(dataset.get(tag) or "").strip() for tag in tags[:2])
        # Anonymisers give everybody the same placeholder.
        return None if _PLACEHOLDER.fullmatch(patient) else hash((patient, issuer)), _side(dataset)
    except _PARSING_ERRORS:
        return None, None


def _side(dataset: pydicom.Dataset) -> Literal["L", "R"] | None:
    side = dataset.get("ImageLaterality") or dataset.get("Laterality")
    return side if side in ("L", "R") else None


def _decode(dataset: pydicom.Dataset) -> np.ndarray:
    if dataset.file_meta.TransferSyntaxUID in _LOSSLESS_JPEG and dataset.BitsAllocated == 8:
        # pydicom needs a plugin for these; Pillow reads them, also when they are really baseline.
        frame = next(pydicom.encaps.generate_frames(dataset.PixelData, number_of_frames=1))
        with open_raster(io.BytesIO(frame)) as image:
            pixels = np.asarray(image)
    else:
        pixels = pydicom.pixels.pixel_array(dataset)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return pydicom.pixels.apply_color_lut(pixels, dataset)
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        return 2 ** int(dataset.BitsStored) - 1 - pixels
    return pixels


def _spacing_mm(dataset: pydicom.Dataset) -> tuple[float, float] | None:
    try:
        row, column = map(float, dataset.PixelSpacing)
    except (AttributeError, TypeError, ValueError):
        return None
    return (row, column) if min(row, column) > 0 else None
