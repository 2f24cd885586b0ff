"""A user's own photographs and masks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmseg.registry import DATASETS

from ocularzoo.datasets.base import MultiLabelDataset
from ocularzoo.imaging.legends import Legend
from ocularzoo.imaging.pairing import pair_masks


@DATASETS.register_module()
class FolderDataset(MultiLabelDataset):
    """Pairs the files of two folders below `data_root` by name; see `pair_masks`.

    Args:
        legend: What the values of a label image mean, such as
            `[(0, []), (1, ["iris"]), (2, ["iris", "pupil"]), (255, "ignore")]`.
        glare: A third folder, of glare masks for `PCPLoss` and mGFPR.
        only: The photographs to take, by their paths from `images`; by default, all.
    """

    def __init__(
        self,
        classes: Sequence[str],
        data_root: str = "",
        images: str = "images",
        masks: str = "masks",
        legend: Legend | None = None,
        glare: str | None = None,
        only: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        self.images = Path(data_root, images)
        self.masks = Path(data_root, masks)
        self.legend, self.only = legend, only
        self.glare = glare and Path(data_root, glare)
        super().__init__(data_root=data_root, metainfo={"classes": tuple(classes)}, **options)

    def load_data_list(self) -> list[dict[str, Any]]:
        pairs = pair_masks(self.images, self.masks, self.metainfo["classes"], self.only)
        glare = pair_masks(self.images, self.glare, ["glare"], self.only) if self.glare else {}
        return [
            self.record(image, masks, legend=self.legend, glare=glare.get(image))
            for image, masks in pairs.items()
        ]
