"""`check-data`: masks without a photograph, and the files that show what was found."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from ocularzoo.imaging.overlay import class_colours, encode_jpeg
from ocularzoo.imaging.pairing import index_masks
from ocularzoo.imaging.tables import write_csv
from ocularzoo.storage import atomic_path, exclusive_folder, write_atomically
from ocularzoo.workflows.own_data.inspecting import THUMBNAIL_PX, Findings, Problem
from ocularzoo.workflows.own_data.labelled import Sample

PROBLEMS, CONTACT_SHEET = "problems.csv", "contact_sheet.jpg"
_ACROSS, _CAPTION_PX = 6, 30


def orphans(images: Path, masks: Path, samples: Sequence[Sample]) -> list[Problem]:
    used = {file for sample in samples for file in sample.masks}
    unused = (file for file in index_masks(images, masks) if file not in used)
    return [Problem(False, "unpaired", f"{file} is the mask of no photograph") for file in unused]


def write_findings(findings: Findings, out: Path) -> None:
    rows = (
        {"level": "fault" if is_fault else "note", "kind": kind, "message": message}
        for is_fault, kind, message in sorted(findings.problems, key=lambda p: not p.is_fault)
    )
    try:
        with exclusive_folder(out):
            with atomic_path(out / PROBLEMS) as file:
                write_csv(file, ("level", "kind", "message"), rows)
            write_atomically(out / CONTACT_SHEET, encode_jpeg(_contact_sheet(findings)))
    except OSError as error:
        raise OSError(f"Cannot write to {out}: {error.strerror}") from error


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
