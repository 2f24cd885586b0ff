"""Which classes a user's masks hold."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging import labelme
from ocularzoo.imaging.pairing import index_masks
from ocularzoo.zoo.entry import check_classes

UNNAMED = "foreground"


def choose_classes(
    images: Path, masks: Path, given: Sequence[str], usual: Sequence[str] = ()
) -> list[str]:
    """Those `given`; else a model's `usual` ones, unless the masks name others."""
    named = [] if given else _named_classes(images, masks)
    fit = set(map(labelme.class_of_label, named)) <= set(map(labelme.class_of_label, usual))
    classes = list(given or (usual if fit else named) or [UNNAMED])
    try:
        check_classes(classes)
    except ValueError as error:
        raise OcularZooError(f"The classes are {classes}, but {error}") from error
    return classes


def _named_classes(images: Path, masks: Path) -> list[str]:
    """Those that LabelMe's files or a folder for each class name; none for label images."""
    files, found = list(index_masks(images, masks)), set()
    for file in (file for file in files if file.suffix.lower() == labelme.SUFFIX):
        with suppress(InputError):  # if it is a photograph's, it is reported with the other faults
            found |= labelme.labelme_classes(file)
    folders = {file.relative_to(masks).parts[0] for file in files}
    if not found and all(
        (masks / name).is_dir() and not (images / name).is_dir() for name in folders
    ):
        found = folders
    return sorted(found)
