"""Drawn fundus pictures, so that a config can train with no download."""

from collections.abc import Sequence
from typing import Any, ClassVar

from mmseg.registry import DATASETS

from ocularzoo.datasets.base import MultiLabelDataset
from ocularzoo.imaging.masks import encode_mask
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.synthetic import draw_fundus
from ocularzoo.storage import home_folder, write_atomically


@DATASETS.register_module()
class GeneratedFundusDataset(MultiLabelDataset):
    """`count` drawings from `first_seed` on, kept as files in the cache.

    `classes` are any of `vessel`, `artery` and `vein`; the last two overlap where they cross.
    """

    METAINFO: ClassVar[dict[str, Any]] = {"synthetic": True}

    def __init__(
        self,
        count: int,
        first_seed: int = 0,
        size_px: int = 256,
        classes: Sequence[str] = ("vessel",),
        **options: Any,
    ) -> None:
        self.seeds = range(first_seed, first_seed + count)
        self.size_px = size_px
        super().__init__(metainfo={"classes": tuple(classes)}, **options)

    def load_data_list(self) -> list[dict[str, Any]]:
        root = ("cache", "generated", f"fundus-{self.size_px}")
        records = []
        for seed in self.seeds:
            rgb, masks = draw_fundus(seed, self.size_px)
            image = home_folder(*root, "images") / f"{seed}.jpg"
            write_atomically(image, encode_jpeg(rgb))
            paths = []
            for name in self.metainfo["classes"]:
                paths.append(home_folder(*root, "masks", name) / f"{seed}.png")
                write_atomically(paths[-1], encode_mask(masks[name]))
            records.append(self.record(image, paths))
        return records
