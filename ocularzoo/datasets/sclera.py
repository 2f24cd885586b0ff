"""Sets of outer-eye photographs with scleral anomalies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

from mmseg.registry import DATASETS

from ocularzoo.datasets.public import PublicDataset
from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.pairing import pair_masks
from ocularzoo.imaging.synthetic_eye import SCLERA_CLASSES

_SUBSETS = {"Clinical": ["Clinical"], "Wild": ["Wild"], "Mix": ["Clinical", "Wild"]}


@DATASETS.register_module()
class MLSASDDataset(PublicDataset):
    """ML-SASD, with a folder per subset; without a folder `Mix`, that is the other two together.

    Args:
        channels: The classes in the order in which the `.npy` masks hold them.
    """

    METAINFO: ClassVar[dict[str, Any]] = {"classes": SCLERA_CLASSES}
    FOLDER = "ML-SASD"
    LAYOUT = (
        "Clinical/positive/train/image/1.jpg",
        "Clinical/positive/train/mask/1.npy",
        "Clinical/negative/train/mask/1.npy",
    )

    def __init__(
        self,
        subset: Literal["Clinical", "Wild", "Mix"] = "Mix",
        channels: Sequence[str] = SCLERA_CLASSES,
        **options: Any,
    ) -> None:
        if subset not in _SUBSETS:
            raise OcularZooError(f"subset is {subset!r}; choose one of {', '.join(_SUBSETS)}")
        if sorted(channels) != sorted(SCLERA_CLASSES):
            raise OcularZooError(f"channels must be {list(SCLERA_CLASSES)} in some order")
        self.subset = subset
        self.channels = tuple(channels)
        super().__init__(**options)

    def load_data_list(self) -> list[dict[str, Any]]:
        return [r for root in self._roots() for part in self.parts for r in self._read(root, part)]

    def _roots(self) -> list[Path]:
        # A bare folder says nothing of its subset, so it can only stand for the whole.
        is_own = self.subset in ("Mix", self.root.resolve().name)
        for root in (self.root / self.subset, *[self.root] * is_own):
            if (root / "positive").is_dir():
                return [root]
        return [self.find(f"{name}/positive").parent for name in _SUBSETS[self.subset]]

    def _read(self, root: Path, part: str) -> list[dict[str, Any]]:
        images = root / "positive" / part / "image"
        if part == "val" and not images.is_dir():
            raise InputError(
                f"{images} is missing. Move about a ninth of the training subjects to "
                "positive/val and negative/val, so that no checkpoint is chosen on test images."
            )
        labels = pair_masks(images, images.with_name("mask"), self.channels)
        glare = pair_masks(images, root / "negative" / part / "mask", ["glare"])
        return [
            self.record(photo, masks, glare=glare[photo]) | {"mask_classes": self.channels}
            for photo, masks in labels.items()
        ]


@DATASETS.register_module()
class SBVPIDataset(PublicDataset):
    """The photographs of SBVPI that have a `*_vessels.png`, all for testing.

    It has ML-SASD's classes, of which all but `vessel` are ignored.
    """

    METAINFO: ClassVar[dict[str, Any]] = {"classes": SCLERA_CLASSES}
    FOLDER = "SBVPI"
    LAYOUT = (".../1L_l_1.jpg", ".../1L_l_1_vessels.png")

    def names(self, part: str) -> list[str]:
        if part != "test":
            raise OcularZooError("SBVPI is an external test set; give split='test'")
        return list(map(str, self.find_all("**/*_vessels.png")))

    def locate(self, name: str) -> dict[str, Any]:
        mask = Path(name)
        photo = self.find(f"{mask.stem.removesuffix('_vessels')}.*", root=mask.parent)
        return self.record(photo, [mask]) | {"mask_classes": ("vessel",), "other_classes": IGNORE}
