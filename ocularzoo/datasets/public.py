"""What the public sets share: a known folder, and named splits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

from ocularzoo.datasets.base import MultiLabelDataset
from ocularzoo.errors import InputError, OcularZooError

Split = Literal["train", "val", "trainval", "test"]
_SPLITS = get_args(Split)


class PublicDataset(MultiLabelDataset):
    """A public set in `data_root`, or in the folder of its name below `data_root`.

    `train` and `val` divide the set's usual training images by person; `trainval` is all of them.
    """

    FOLDER: ClassVar[str]
    # An example of each kind of file that it reads.
    LAYOUT: ClassVar[Sequence[str]]
    SPLITS: ClassVar[dict[str, list[str]]]

    def __init__(self, data_root: str, split: Split, **options: Any) -> None:
        if split not in _SPLITS:
            raise OcularZooError(f"split is {split!r}; choose one of {', '.join(_SPLITS)}")
        self.parts = ["train", "val"] if split == "trainval" else [split]
        nested = sorted(filter(Path.is_dir, Path(data_root).glob(self.FOLDER)))
        self.root = nested[0] if nested else Path(data_root)
        super().__init__(data_root=data_root, **options)

    def find_all(self, *patterns: str, root: Path | None = None) -> list[Path]:
        """The files that match the first of `patterns` that any file matches."""
        root = root or self.root
        for pattern in patterns:
            if found := [path for path in sorted(root.glob(pattern)) if path.name[0] != "."]:
                return found
        name = self.FOLDER.rstrip("*")
        raise InputError(
            f"{root / patterns[0]} is missing. Unpack {name} and give its folder, "
            f"or the folder that holds {name}/, as --data-root. It should hold:\n  "
            + "\n  ".join(self.LAYOUT)
        )

    def find(self, *patterns: str, root: Path | None = None) -> Path:
        return self.find_all(*patterns, root=root)[0]

    def load_data_list(self) -> list[dict[str, Any]]:
        source = {"source": self.FOLDER.rstrip("*")}
        return [self.locate(name) | source for part in self.parts for name in self.names(part)]

    def names(self, part: str) -> list[str]:
        return self.SPLITS[part]

    def locate(self, name: str) -> dict[str, Any]:
        raise NotImplementedError


def held_out[Name](names: list[Name], part: str, every: int) -> list[Name]:
    """Every `every`-th name for `val`, and the others for `train`."""
    return [name for i, name in enumerate(names) if (i % every == 0) == (part == "val")]
