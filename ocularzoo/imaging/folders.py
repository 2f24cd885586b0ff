"""List the files of a folder that may be photographs."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

PathLikeText = str | os.PathLike[str]

_LITTER = {
    "thumbs.db",
    "ehthumbs.db",
    "desktop.ini",
    "dicomdir",
    "icon\r",
    "license",
    "readme",
    "__macosx",
    "@eadir",
    "$recycle.bin",
    "system volume information",
}
_IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".dcm"}
# Everything else is tried, so that a photograph in an unknown format fails visibly.
_DOCUMENT_SUFFIXES = (
    *(".txt", ".md", ".csv", ".tsv", ".xls", ".xlsx", ".ods", ".doc", ".docx", ".pdf", ".html"),
    *(".json", ".jsonl", ".xml", ".xmp", ".yml", ".yaml", ".log", ".ini", ".db", ".lnk", ".aae"),
    *(".py", ".ipynb", ".sh", ".zip", ".tar", ".7z", ".rar"),
)


def list_files(
    folder: Path, skip: Callable[[Path], bool] = lambda _: False, also: Collection[str] = ()
) -> Iterator[Path]:
    """Yield files below `folder` in a fixed order, without documents and system litter.

    Subfolders for which `skip` is true are left out. One that cannot be listed is yielded
    itself, so that it is reported. Documents with a suffix in `also` are kept.
    """
    visited: set[str] = set()
    documents = set(_DOCUMENT_SUFFIXES).difference(also)

    def walk(current: Path) -> Iterator[Path]:
        real = os.path.realpath(current)
        if real in visited:  # links can form loops
            return
        visited.add(real)
        try:
            with os.scandir(current) as entries:
                children = sorted((entry.name, Path(entry).is_dir()) for entry in entries)
        except OSError:
            yield current
            return
        for name, is_folder in children:
            path = current / name
            if is_litter(path):
                continue
            if not is_folder and path.suffix.lower() not in documents:
                yield path
            elif is_folder and not skip(path):
                yield from walk(path)

    return walk(folder)


def location(path: Path) -> Path:
    """What identifies an input, however its folder is spelt."""
    try:
        return Path(os.path.realpath(path.parent), path.name)
    except ValueError:  # a NUL in a table's cell
        return path


def is_same(first: Path, second: Path) -> bool:
    """False if either is missing, as the target of a link may be."""
    try:
        return first.samefile(second)
    except OSError:
        return False


def is_litter(path: Path) -> bool:
    name = path.name.lower()
    hidden = name.startswith(".") and path.suffix.lower() not in _IMAGE_SUFFIXES
    return hidden or name in _LITTER or name.startswith("._") or name.endswith(":zone.identifier")
