"""Pixels, laterality and pixel spacing from a DICOM file. No other tag leaves this module."""

import io
import math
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
from ocularzoo.imaging.depth import to_8_bits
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
_COLOUR_MODELS = (
    *("MONOCHROME1", "MONOCHROME2", "PALETTE COLOR", "RGB"),
    *("YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT"),
)
_LOSSLESS_FRAME, _START_OF_SCAN = b"\xff\xc3", b"\xff\xda"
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
        return _shown(dataset), _side(dataset), _spacing_mm(dataset)
    except _PARSING_ERRORS as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the DICOM file cannot be decoded: {cause}") from error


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
    stated = (str(dataset.get(tag)).strip().upper() for tag in ("ImageLaterality", "Laterality"))
    side = next((side for side in stated if side in ("L", "R", "B")), None)  # B is both eyes
    return "L" if side == "L" else "R" if side == "R" else None


def _shown(dataset: pydicom.Dataset) -> np.ndarray:
    """As a viewer shows the pixels, in 8 bits."""
    colour_model = dataset.PhotometricInterpretation
    if colour_model not in _COLOUR_MODELS:
        raise InputError(f"the DICOM file's colours are {colour_model}; export it as RGB")
    pixels = _decode(dataset)
    if colour_model == "PALETTE COLOR":
        return to_8_bits(pydicom.pixels.apply_color_lut(pixels, dataset))
    # A file that claims all 16 bits may still use fewer.
    pixels = to_8_bits(pixels, dataset.BitsStored if 8 <= dataset.BitsStored < 16 else None)
    return 255 - pixels if colour_model == "MONOCHROME1" else pixels


def _decode(dataset: pydicom.Dataset) -> np.ndarray:
    syntax = dataset.file_meta.TransferSyntaxUID
    is_ybr = dataset.PhotometricInterpretation.startswith("YBR")
    is_8_bit_jpeg = syntax in pydicom.uid.JPEGTransferSyntaxes and dataset.BitsAllocated == 8
    # pydicom needs a plugin for lossless JPEG, and converts YBR twice after an Adobe marker.
    if is_8_bit_jpeg and (syntax in _LOSSLESS_JPEG or is_ybr):
        return _decode_jpeg(dataset.PixelData, is_ybr)
    if syntax in (*pydicom.uid.JPEGTransferSyntaxes, *pydicom.uid.JPEG2000TransferSyntaxes):
        dataset.PlanarConfiguration = 0  # these decode interleaved, whatever the tag says
    try:
        return pydicom.pixels.pixel_array(dataset)
    except RuntimeError as error:
        if dataset.BitsStored > 8 and "pillow:" in str(error):
            advice = "For over 8 bits, install pylibjpeg with its libjpeg and openjpeg plugins"
            raise RuntimeError(f"{error}. {advice}") from error
        raise


def _decode_jpeg(encapsulated: bytes, is_ybr: bool) -> np.ndarray:
    frame = next(pydicom.encaps.generate_frames(encapsulated, number_of_frames=1))
    with open_raster(io.BytesIO(frame)) as image:
        pixels = np.asarray(image)
    # Pillow leaves the colours of a lossless frame alone. Some files only claim to be lossless.
    if is_ybr and _LOSSLESS_FRAME in frame.partition(_START_OF_SCAN)[0]:
        return pydicom.pixels.convert_color_space(pixels, "YBR_FULL", "RGB")
    return pixels


def _spacing_mm(dataset: pydicom.Dataset) -> tuple[float, float] | None:
    try:
        row, column = map(float, dataset.PixelSpacing)
    except AttributeError, TypeError, ValueError:
        return None
    return (row, column) if 0 < row < math.inf and 0 < column < math.inf else None
