"""The rows and cells of result tables."""

import math
from collections.abc import Mapping
from typing import Any

# None is an empty cell. A key that starts with "_" is a note: it stays out of the table, and
# passes to the input's next row.
Row = dict[str, Any]


def as_cells(values: Mapping[str, float | str]) -> Row:
    """Numbers to six digits, and None for NaN."""

    def cell(value: float | str) -> float | str | None:
        if isinstance(value, str) or not math.isfinite(value):
            return value if isinstance(value, str) else None
        rounded = float(f"{value:.6g}")
        return int(rounded) if rounded.is_integer() else rounded

    return {name: cell(value) for name, value in values.items()}


def without_notes(row: Row) -> Row:
    return {name: cell for name, cell in row.items() if not name.startswith("_")}
