"""How inputs are spelt in tables, and how their outputs are named."""

import re
from pathlib import Path

from ocularzoo.imaging.folders import location
from ocularzoo.imaging.tables import FORMULA_STARTS
from ocularzoo.storage import stamp_of


def spelling(path: Path) -> str:
    """A leading ./ keeps "=1+1.jpg" both a valid path and plain text in a spreadsheet."""
    return f"./{path}" if str(path).startswith(FORMULA_STARTS) else str(path)


def file_name(text: str) -> str:
    """As much of a text as any file system takes."""
    readable = re.sub(r"[^\w.-]+", "_", text).lstrip(".").encode(errors="ignore")[:100]
    return readable.decode(errors="ignore")


def output_stem(path: Path, *facts: object) -> str:
    """The input's name, and a code for its place and the facts."""
    return f"{file_name(path.stem)}-{stamp_of(str(location(path)), *facts)}"
