"""A user's folders of photographs and masks, with what a table or the names say about each."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging import labelme
from ocularzoo.imaging.folders import location
from ocularzoo.imaging.masks import fit_mask, read_masks
from ocularzoo.imaging.pairing import Masks, index_masks, match_masks
from ocularzoo.imaging.patients import person_of
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.photo_tables import IDENTITY_HEADINGS, read_photo_table
from ocularzoo.zoo.entry import check_classes

# Upright HxWx3 RGB, and HxWxC labels of 0, 1 and IGNORE if it has masks.
Loaded = tuple[np.ndarray, np.ndarray | None]


@dataclass(frozen=True)
class Sample:
    """`person` is alike for one patient's photographs, and None if nothing tells whose it is.

    `tags` are the classes of the whole photograph, and `cells` those of a table's other columns.
    """

    photo: Path
    load: Callable[[], Loaded]
    classes: Sequence[str] = ()
    person: object = None
    split: str = ""
    tags: Sequence[str] = ()
    masks: Sequence[Path] = ()
    cells: Mapping[str, str] = field(default_factory=dict)


def load_labelled(photo: Path, masks: Masks | None = None, classes: Sequence[str] = ()) -> Loaded:
    """Raises InputError, which names the file at fault."""
    try:
        picture = read_photo(photo)
    except InputError as error:
        raise InputError(f"{photo}: {error}") from error
    if masks is None:
        return picture.rgb, None
    labels = read_masks(masks, classes)
    try:
        return picture.rgb, fit_mask(labels, picture.rgb.shape, picture.orientation)
    except InputError as error:
        raise InputError(f"{_files(masks)[0]}, of {photo}: {error}") from error


def read_folders(
    images: Path,
    masks: Path,
    classes: Sequence[str],
    table: Path | None = None,
    columns: Sequence[str] = (),
) -> tuple[list[Sample], list[str]]:
    """The photographs that have masks, and what is wrong with the pairing of any.

    A `table` must list every photograph, and may give its `patient`, its `split` and `columns`.
    """
    pairs, faults = match_masks(images, masks, classes)
    headings = {"patient": IDENTITY_HEADINGS["patient"], "split": ("split",)}
    headings |= {column: (column,) for column in columns}
    cells = _cells_by_photo(table, images, list(pairs), headings, columns) if table else {}
    samples = []
    for photo, own in pairs.items():
        if table and photo not in cells:
            faults.append(f"{photo} is not in {table}")
            continue
        row = cells.get(photo, {})
        if row.get("patient") == "":
            faults.append(f"{table} names no patient for {photo}")
        samples.append(
            Sample(
                photo,
                partial(load_labelled, photo, own, classes),
                classes,
                person=row.get("patient", "").casefold() or person_of(photo, images),
                split=row.get("split", "").casefold(),
                masks=_files(own),
                cells=row,
            )
        )
    return samples, faults


def _cells_by_photo(
    table: Path,
    images: Path,
    photos: Sequence[Path],
    headings: Mapping[str, Sequence[str]],
    required: Sequence[str],
) -> dict[Path, dict[str, str]]:
    """A row's path may start at the table's folder or at that of the photographs."""
    known = {location(photo): photo for photo in photos}
    cells: dict[Path, dict[str, str]] = {}
    for path, row in read_photo_table(table, headings, required):
        inside = (
            images / path.relative_to(table.parent) if path.is_relative_to(table.parent) else path
        )
        photo = known.get(location(path)) or known.get(location(inside))
        if not (photo or path.exists() or inside.exists()):
            raise InputError(f"{table} lists {inside}, which does not exist")
        if photo and cells.setdefault(photo, row) != row:
            raise InputError(f"{table} lists {photo} twice, and differently")
    return cells


def census(samples: Sequence[Sample]) -> str:
    unknown = sum(not sample.person for sample in samples)
    patients = len({sample.person or sample.photo for sample in samples})
    guess = f" Nothing tells the patient for {unknown} of them, so each counts as another."
    return f"{len(samples)} photographs of {patients} patients." + (guess if unknown else "")


def classes_in(images: Path, masks: Path) -> list[str]:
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


def choose_classes(given: Sequence[str], named: Sequence[str], usual: Sequence[str]) -> list[str]:
    """Those `given`; else a model's `usual` ones, unless the masks have `named` others."""
    fit = set(map(labelme.class_of_label, named)) <= set(map(labelme.class_of_label, usual))
    classes = list(given or (usual if usual and fit else named) or ["foreground"])
    try:
        check_classes(classes)
    except ValueError as error:
        raise OcularZooError(f"The classes are {classes}, but {error}") from error
    return classes


def _files(masks: Masks) -> list[Path]:
    return [masks] if isinstance(masks, Path) else list(masks)
