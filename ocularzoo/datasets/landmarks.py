"""Photographs with the centres of the disc and the fovea."""

import math
from pathlib import Path
from typing import Any, ClassVar

from mmengine.dataset import BaseDataset
from mmseg.registry import DATASETS

from ocularzoo.datasets.public import held_out
from ocularzoo.errors import InputError
from ocularzoo.imaging.landmarks import LANDMARK_CLASSES
from ocularzoo.imaging.tables import read_rows

_COORDINATES = ("disc_x", "disc_y", "fovea_x", "fovea_y")
_COLUMNS = ("image", "split", *_COORDINATES)


@DATASETS.register_module()
class LandmarkDataset(BaseDataset):
    """A table with the columns `image`, `split`, `disc_x`, `disc_y`, `fovea_x` and `fovea_y`.

    Paths are relative to the table, and centres are in pixels; the fovea may lie out of frame.
    If no row has the split `val`, a tenth of the `train` rows serve as that.
    """

    METAINFO: ClassVar[dict[str, Any]] = {"classes": LANDMARK_CLASSES}

    def __init__(self, table: str, split: str, data_root: str = "", **options: Any) -> None:
        self.table = Path(data_root, table)
        self.split = split
        super().__init__(data_root=data_root, **options)

    def load_data_list(self) -> list[dict[str, Any]]:
        table = read_rows(self.table, {name: [name] for name in _COLUMNS})
        if missing := [name for name in _COLUMNS if any(name not in r for r in table.values())]:
            raise InputError(f"{self.table}: no column is headed {missing[0]!r}")

        for row, cells in table.items():
            if cells["split"].casefold() not in ("train", "val", "test"):
                raise InputError(
                    f"{self.table}: row {row} has the split {cells['split']!r}; write train, val "
                    "or test"
                )

        def rows_of(*names: str) -> list[int]:
            return [row for row, cells in table.items() if cells["split"].casefold() in names]

        if self.split == "trainval":
            rows = rows_of("train", "val")
        elif self.split == "test" or rows_of("val"):
            rows = rows_of(self.split)
        else:
            rows = held_out(rows_of("train"), self.split, 10)
        if not rows:
            raise InputError(f"{self.table} has no row of the split {self.split!r}")
        return [
            {
                "img_path": str(self.table.parent / table[row]["image"]),
                "centres": [self._number(table[row][name], row) for name in _COORDINATES],
                "classes": LANDMARK_CLASSES,
                "seg_fields": [],
            }
            for row in rows
        ]

    def _number(self, cell: str, row: int) -> float:
        try:
            if math.isfinite(number := float(cell)):
                return number
        except ValueError:
            pass
        raise InputError(f"{self.table}: row {row} has {cell!r}, not a number such as 81.5")
