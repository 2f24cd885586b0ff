"""The masks that a user brings for the photographs."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.folders import location
from ocularzoo.imaging.limits import naming
from ocularzoo.imaging.masks import fit_mask, read_masks
from ocularzoo.imaging.pairing import MaskIndex, check_unshared
from ocularzoo.imaging.photo import Photo
from ocularzoo.imaging.synthetic_eye import EYE_PARTS, SCLERA_CLASSES

GLARE = "glare"
_LABELS = "labels"


class GivenMasks:
    """Of anomalies if `with_anomalies`, and of the sclera, the iris and glare where they exist."""

    def __init__(
        self,
        folder: Path,
        photos: Sequence[Path],
        with_anomalies: bool,
        skip: Callable[[Path], bool],
    ) -> None:
        if not folder.is_dir():
            raise OcularZooError(f"{folder} is no folder of masks")
        self._folder, self._index = folder, MaskIndex(folder, skip)
        kinds = [*EYE_PARTS, GLARE, *([_LABELS, *SCLERA_CLASSES] if with_anomalies else [])]
        self._files = {photo: self._find(location(photo), kinds) for photo in photos}
        found = {kind for files in self._files.values() for kind in files}
        for kind in found:
            check_unshared({p: files[kind] for p, files in self._files.items() if kind in files})
        self.classes = [name for name in SCLERA_CLASSES if found & {name, _LABELS}]
        if not (self.classes if with_anomalies else found):
            example = f"{photos[0].stem}_{SCLERA_CLASSES[0] if with_anomalies else 'sclera'}.png"
            raise OcularZooError(f"{folder} holds no mask for these photographs, such as {example}")
        used = {file for files in self._files.values() for file in files.values()}
        starts = tuple({f"{photo.stem}_".casefold() for photo in photos})
        unused = (f for f in self._index if f not in used and f.name.casefold().startswith(starts))
        if with_anomalies and (example_file := next(unused, None)):
            logging.getLogger("ocularzoo").warning(
                "Not used: %s. The classes are %s.",
                example_file,
                ", ".join([*SCLERA_CLASSES, *EYE_PARTS, GLARE]),
            )

    def _find(self, photo: Path, kinds: Sequence[str]) -> dict[str, Path]:
        """Under the longest end of the photograph's path that has any."""
        for start in range(1, len(photo.parts)):
            name = Path(*photo.parts[start:])
            found = {k: self._index.find(name, None if k == _LABELS else k) for k in kinds}
            if any(found.values()):
                return {kind: path for kind, path in found.items() if path}
        return {}

    def files(self, photo: Path) -> dict[str, Path]:
        """Raises InputError if one is missing."""
        files = self._files[photo]
        needed = [] if _LABELS in files else list(self.classes)
        needed += EYE_PARTS if files.keys() & set(EYE_PARTS) else ()
        if lacking := [name for name in needed if name not in files]:
            raise InputError(f"{self._folder} holds no mask of its {', '.join(lacking)}")
        return files

    def read(self, path: Path, photo: Photo) -> dict[str, np.ndarray]:
        """Boolean by class, at the upright photograph's size."""
        masks: dict[str, np.ndarray] = {}
        for kind, file in self.files(path).items():
            if kind == _LABELS and file.suffix.lower() != ".npy":
                raise InputError(
                    f"{file} does not say its class; add _{SCLERA_CLASSES[-1]} or another"
                )
            classes = SCLERA_CLASSES if kind == _LABELS else (kind,)
            labels = read_masks(file, classes)
            with naming(file):
                labels = fit_mask(labels, photo.rgb.shape, photo.orientation)
            masks |= {name: labels[..., index].view(bool) for index, name in enumerate(classes)}
        return masks
