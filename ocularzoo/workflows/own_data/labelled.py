"""A user's labelled photographs, from two folders or a table, and whose each is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.folders import location
from ocularzoo.imaging.limits import naming
from ocularzoo.imaging.masks import fit_mask, read_masks
from ocularzoo.imaging.pairing import Masks, match_masks
from ocularzoo.imaging.patients import person_of
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.photo_tables import (
    IDENTITY_HEADINGS,
    LABEL_HEADINGS,
    cell_path,
    read_numbered_photos,
    read_photo_table,
)
from ocularzoo.imaging.tables import as_flag, listed_phrases
from ocularzoo.workflows.own_data.classes import UNNAMED

_HEADINGS = {"patient": IDENTITY_HEADINGS["patient"], "split": ("split",)}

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
    with naming(photo):
        picture = read_photo(photo)
    if masks is None:
        return picture.rgb, None
    labels = read_masks(masks, classes)
    with naming(f"{_files(masks)[0]}, of {photo}"):
        return picture.rgb, fit_mask(labels, picture.rgb.shape, picture.orientation)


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
    headings = _HEADINGS | {column: (column,) for column in columns}
    cells = _cells_by_photo(table, images, list(pairs), headings, columns) if table else {}
    faults += [f"{photo} is not in {table}" for photo in pairs if table and photo not in cells]
    samples = [
        _sample(photo, own, classes, cells.get(photo, {}), images)
        for photo, own in pairs.items()
        if photo in cells or not table
    ]
    return samples, faults + _without_patient(samples, table)


def read_table(table: Path, classes: Sequence[str] = ()) -> tuple[list[Sample], list[str]]:
    """As `read_folders`, of a table with `file` and any of `mask`, `label`, `patient` and `split`.

    Without masks, `classes` are columns of 0 and 1.
    """
    headings = _HEADINGS | {"mask": ("mask", "mask file", "mask path"), "label": LABEL_HEADINGS}
    rows = read_numbered_photos(table, headings | {f"is {name}": (name,) for name in classes})
    tags = [_tags(cells, classes, f"{table}, row {line}") for line, (_, cells) in rows]
    has_masks = any("mask" in cells for _, (_, cells) in rows)
    classes = classes or ([UNNAMED] if has_masks else sorted(set().union(*tags)))
    samples = []
    for (line, (photo, cells)), own in zip(rows, tags, strict=True):
        mask = cell_path(table, line, cells["mask"]) if has_masks else None
        samples.append(replace(_sample(photo, mask, classes, cells, table.parent), tags=own))
    return samples, _without_patient(samples, table)


def _tags(cells: Mapping[str, str], classes: Sequence[str], place: str) -> list[str]:
    columns = {name: cells[f"is {name}"] for name in classes if f"is {name}" in cells}
    flagged = {name for name, cell in columns.items() if as_flag(cell, f"{place}, {name}")}
    return sorted(flagged | {name.casefold() for name in listed_phrases(cells.get("label", ""))})


def _sample(
    photo: Path, masks: Masks | None, classes: Sequence[str], cells: Mapping[str, str], root: Path
) -> Sample:
    return Sample(
        photo,
        partial(load_labelled, photo, masks, classes),
        classes,
        person=cells.get("patient", "").casefold() or person_of(photo, root),
        split=cells.get("split", "").casefold(),
        masks=_files(masks) if masks else (),
        cells=cells,
    )


def _without_patient(samples: Sequence[Sample], table: Path | None) -> list[str]:
    """Such as the rows below a merged cell, which would pass for other people."""
    unnamed = (sample.photo for sample in samples if sample.cells.get("patient") == "")
    return [f"{table} names no patient for {photo}" for photo in unnamed]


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


def require_outside(out: Path, *folders: Path | None) -> None:
    """A later run would take the pictures in `out` for photographs or masks."""
    for folder in filter(None, folders):
        if out.resolve().is_relative_to(folder.resolve()):
            raise OcularZooError(f"{out} lies among the data in {folder}; choose a folder outside")


def _files(masks: Masks) -> list[Path]:
    return [masks] if isinstance(masks, Path) else list(masks)
