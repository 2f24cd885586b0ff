"""Whose eye each photograph shows, and in which gaze: from a manifest or from names."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.folders import list_files, location
from ocularzoo.imaging.gazes import GAZES, gaze_of_word, read_names
from ocularzoo.imaging.photo_tables import IDENTITY_HEADINGS, read_photo_rows
from ocularzoo.imaging.sides import side_of_word
from ocularzoo.imaging.tables import TABLE_SUFFIXES

NAMING_ADVICE = "name it like S01_OD_up.jpg or S01/left/centre.jpg, or list it in a manifest"
_COLUMNS = {
    "subject": IDENTITY_HEADINGS["patient"],
    "eye": IDENTITY_HEADINGS["eye"],
    "gaze": ("gaze", "gaze direction", "direction"),
    "symptoms": ("symptoms", "symptom"),
}


@dataclass(frozen=True)
class Capture:
    """`eye` is `L` or `R`, and `gaze` one of GAZES; both are None if its name does not tell."""

    path: Path
    subject: str
    eye: str | None
    gaze: str | None
    symptoms: str = ""


def read_captures(source: Path, skip: Callable[[Path], bool] = lambda _: False) -> list[Capture]:
    """Of a manifest, or of a folder without the subfolders for which `skip` is true.

    Raises:
        OcularZooError: If a manifest's row is wrong, or no photograph can be placed.
    """
    if source.is_dir():
        captures = _from_names(source, list(list_files(source, skip)))
    elif source.suffix.lower() in TABLE_SUFFIXES:
        captures = _from_manifest(source)
    elif os.path.lexists(source):
        raise OcularZooError(f"{source} is neither a folder nor a manifest (CSV, TSV or xlsx)")
    else:
        raise OcularZooError(f"No such folder or manifest: {source}")
    if not captures:
        raise OcularZooError(f"Found no photographs in {source}")
    if not any(capture.gaze for capture in captures):
        raise OcularZooError(f"Cannot tell the eye and gaze of {captures[0].path}; {NAMING_ADVICE}")
    return captures


def _from_names(folder: Path, paths: list[Path]) -> list[Capture]:
    """The folder's own name supplies the subject, or the eye, that a name lacks."""
    root = Path(os.path.abspath(folder))  # noqa: PTH100  (a link keeps the name that it was given)
    is_one_eye = side_of_word(root.name) is not None
    prefix, owner = (root.name, root.parent.name) if is_one_eye else ("", root.name)
    names = read_names([prefix / path.relative_to(folder) for path in paths])
    return [
        Capture(path, named.subject or owner, named.eye, named.gaze)
        for path, named in zip(paths, names, strict=True)
    ]


def _from_manifest(table: Path) -> list[Capture]:
    captures: dict[Path, Capture] = {}
    for line, (path, cells) in read_photo_rows(table, _COLUMNS, ("subject", "eye", "gaze")).items():
        eye = side_of_word(cells["eye"])
        gaze = gaze_of_word(cells["gaze"], eye)
        capture = Capture(path, cells["subject"], eye, gaze, cells.get("symptoms", ""))
        faults = {
            "names no subject": not capture.subject,
            f"gives the eye as {cells['eye']!r}; write L, R, OS or OD": not eye,
            f"gives the gaze as {cells['gaze']!r}; write {', '.join(GAZES)}": not gaze,
            f"lists {path} again, with other cells": (
                _labels(captures.setdefault(location(path), capture)) != _labels(capture)
            ),
        }
        if fault := next((fault for fault, holds in faults.items() if holds), None):
            raise InputError(f"{table}: row {line} {fault}")
    return list(captures.values())


def _labels(capture: Capture) -> tuple[str | None, ...]:
    return capture.subject, capture.eye, capture.gaze, capture.symptoms
