"""`check-data`: inspect a config's data, two folders or a table, and write what was found."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ocularzoo.imaging.overlay import class_colours, encode_jpeg
from ocularzoo.imaging.pairing import index_masks
from ocularzoo.imaging.patients import person_of
from ocularzoo.imaging.photo_tables import (
    IDENTITY_HEADINGS,
    LABEL_HEADINGS,
    cell_path,
    read_photo_table,
)
from ocularzoo.imaging.tables import as_flag, listed_phrases, write_csv
from ocularzoo.storage import atomic_path, exclusive_folder, write_atomically
from ocularzoo.workflows.own_data.inspecting import THUMBNAIL_PX, Findings, Problem
from ocularzoo.workflows.own_data.labelled import Sample, load_labelled

PROBLEMS, CONTACT_SHEET = "problems.csv", "contact_sheet.jpg"
_ACROSS, _CAPTION_PX = 6, 30


def table_samples(table: Path, classes: Sequence[str] = ()) -> list[Sample]:
    """Of a table with `file`, and any of `mask`, `label`, `patient` and `split`.

    Without masks, `classes` are columns of 0 and 1.
    """
    headings = {"patient": IDENTITY_HEADINGS["patient"], "split": ("split",)}
    headings |= {"mask": ("mask", "mask file", "mask path"), "label": LABEL_HEADINGS}
    rows = read_photo_table(table, headings | {f"is {name}": (name,) for name in classes})

    def tags_of(photo: Path, cells: dict[str, str]) -> set[str]:
        flagged = (
            n for n in classes if f"is {n}" in cells and as_flag(cells[f"is {n}"], str(photo))
        )
        return {*flagged, *(name.casefold() for name in listed_phrases(cells.get("label", "")))}

    tags = [tags_of(*row) for row in rows]
    has_masks = any("mask" in cells for _, cells in rows)
    classes = classes or (["foreground"] if has_masks else sorted(set().union(*tags)))
    samples = []
    for number, ((photo, cells), own) in enumerate(zip(rows, tags, strict=True), start=2):
        mask = cell_path(table, number, cells["mask"]) if has_masks else None
        person = cells.get("patient", "").casefold() or person_of(photo, table.parent)
        load = partial(load_labelled, photo, mask, classes)
        samples.append(
            Sample(photo, load, classes, person, cells.get("split", "").casefold(), sorted(own))
        )
    return samples


def orphans(images: Path, masks: Path, samples: Sequence[Sample]) -> list[Problem]:
    used = {file for sample in samples for file in sample.masks}
    unused = (file for file in index_masks(images, masks) if file not in used)
    return [Problem(False, "unpaired", f"{file} is the mask of no photograph") for file in unused]


def write_findings(findings: Findings, out: Path) -> None:
    rows = (
        {"level": "fault" if is_fault else "note", "kind": kind, "message": message}
        for is_fault, kind, message in sorted(findings.problems, key=lambda p: not p.is_fault)
    )
    with exclusive_folder(out):
        with atomic_path(out / PROBLEMS) as file:
            write_csv(file, ("level", "kind", "message"), rows)
        write_atomically(out / CONTACT_SHEET, encode_jpeg(_contact_sheet(findings)))


def _contact_sheet(findings: Findings) -> np.ndarray:
    cell_px, count = THUMBNAIL_PX + _CAPTION_PX, len(findings.thumbnails)
    size = (_ACROSS * THUMBNAIL_PX, math.ceil(count / _ACROSS) * cell_px + _CAPTION_PX)
    sheet = Image.new("RGB", size)
    pen, left = ImageDraw.Draw(sheet), 4.0
    masked = (name for (name, _), balance in findings.balance.items() if balance.area)
    for name, colour in class_colours(dict.fromkeys(masked)).items():
        pen.text((left, 6), name, colour, font_size=16)
        left += pen.textlength(name, font_size=16) + 16
    for index, (sample, thumbnail) in enumerate(findings.thumbnails):
        row, column = divmod(index, _ACROSS)
        x, y = column * THUMBNAIL_PX, _CAPTION_PX + row * cell_px
        sheet.paste(Image.fromarray(thumbnail), (x, y))
        lines = (
            sample.photo.name[-36:],
            ", ".join(filter(None, (sample.split, *sample.tags)))[:36],
        )
        pen.text((x + 2, y + len(thumbnail)), "\n".join(lines), "white", font_size=12, spacing=1)
    return np.asarray(sheet)
