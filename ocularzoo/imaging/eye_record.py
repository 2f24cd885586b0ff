"""All that a two-eye classifier takes of one eye, and the file in which training keeps it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy

from ocularzoo.imaging.eye_form import EyeForm, decode_picture
from ocularzoo.storage import sha256_of, write_atomically

MASK_CLASSES = ("vessel", "artery", "vein", "disc", "cup")
MASK_BITS = 1 << np.arange(len(MASK_CLASSES), dtype=np.uint8)


@dataclass(frozen=True)
class EyeRecord:
    """`picture` is from `EyeForm.encode`. `mask_bits` is HxW uint8, with a bit for each class."""

    picture: bytes
    mask_bits: np.ndarray
    biomarkers: np.ndarray

    def save(self, path: Path) -> None:
        arrays = {
            "picture": np.frombuffer(self.picture, np.uint8),
            "mask_bits": cv2.imencode(".png", self.mask_bits)[1],
            "biomarkers": self.biomarkers,
        }
        write_atomically(path, safetensors.numpy.save(arrays))

    @classmethod
    def read(cls, path: Path) -> EyeRecord:
        arrays = safetensors.numpy.load(path.read_bytes())
        mask_bits = cv2.imdecode(arrays["mask_bits"], cv2.IMREAD_GRAYSCALE)
        assert mask_bits is not None
        return cls(arrays["picture"].tobytes(), mask_bits, arrays["biomarkers"])


def pack_masks(masks: dict[str, np.ndarray]) -> np.ndarray:
    return np.dstack([masks[name] for name in MASK_CLASSES]) @ MASK_BITS


def stack_eyes(eyes: Sequence[EyeRecord | None], form: EyeForm) -> dict[str, np.ndarray]:
    """One patient's inputs. `layers` is 2xHxWx4 uint8: the classifier's RGB, then `mask_bits`."""
    layers = np.zeros((len(eyes), form.size, form.size, 4), np.uint8)
    for own, eye in zip(layers, eyes, strict=True):
        if eye:
            cv2.merge([form.canvas(decode_picture(eye.picture)), eye.mask_bits], own)
    present = np.array([eye is not None for eye in eyes])
    return {"layers": layers, "biomarkers": stack_biomarkers(eyes), "present": present}


def stack_biomarkers(eyes: Sequence[EyeRecord | None]) -> np.ndarray:
    unmeasured = np.full_like(next(eye for eye in eyes if eye).biomarkers, np.nan)
    return np.stack([eye.biomarkers if eye else unmeasured for eye in eyes])


def record_path(folder: Path, photo: Path) -> Path:
    """Named after the photograph's content, so that a moved data set is found again."""
    return folder / photo_hash(photo)


def photo_hash(photo: Path) -> str:
    stat = photo.stat()
    return _hash_of_version(photo.absolute(), stat.st_ino, stat.st_size, stat.st_mtime_ns)


@functools.cache
def _hash_of_version(photo: Path, *_version: int) -> str:
    return sha256_of(photo)
