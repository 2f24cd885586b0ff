"""Drawn pictures, so that a config can train with no download."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from mmseg.registry import DATASETS

from ocularzoo.datasets.base import MultiLabelDataset
from ocularzoo.imaging.mask_png import encode_mask
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.synthetic import draw_fundus
from ocularzoo.imaging.synthetic_eye import EYE_PARTS, SCLERA_CLASSES, draw_outer_eye
from ocularzoo.storage import home_folder, write_atomically


class _GeneratedDataset(MultiLabelDataset):
    """`count` drawings from `first_seed` on, kept as files in the cache."""

    METAINFO: ClassVar[dict[str, Any]] = {"synthetic": True}
    FOLDER: ClassVar[str]
    CLASSES: ClassVar[Sequence[str]]

    def __init__(
        self,
        count: int,
        first_seed: int = 0,
        size_px: int = 256,
        classes: Sequence[str] = (),
        **options: Any,
    ) -> None:
        self.seeds = range(first_seed, first_seed + count)
        self.size_px = size_px
        super().__init__(metainfo={"classes": tuple(classes or self.CLASSES)}, **options)

    def draw(self, seed: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        raise NotImplementedError

    def load_data_list(self) -> list[dict[str, Any]]:
        records = []
        for seed in self.seeds:
            rgb, masks = self.draw(seed)
            image = self._save(encode_jpeg(rgb), "images", f"{seed}.jpg")
            classes = self.metainfo["classes"]
            paths = {
                name: self._save(encode_mask(masks[name]), "masks", name, f"{seed}.png")
                for name in (*classes, *masks.keys() & {"glare"})
            }
            records.append(
                self.record(image, [paths[c] for c in classes], glare=paths.get("glare"))
            )
        return records

    def _save(self, content: bytes, *parts: str) -> Path:
        folder = home_folder("cache", "generated", f"{self.FOLDER}-{self.size_px}", *parts[:-1])
        write_atomically(folder / parts[-1], content)
        return folder / parts[-1]


@DATASETS.register_module()
class GeneratedFundusDataset(_GeneratedDataset):
    """`classes` are any of `vessel`, `artery` and `vein`; the last two overlap where they cross."""

    FOLDER = "fundus"
    CLASSES = ("vessel",)

    def draw(self, seed: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        return draw_fundus(seed, self.size_px)


@DATASETS.register_module()
class GeneratedScleraDataset(_GeneratedDataset):
    """Outer eyes with ML-SASD's classes and glare masks. `classes` may add `sclera` and `iris`."""

    FOLDER = "outer-eye"
    CLASSES = SCLERA_CLASSES

    def draw(self, seed: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        return draw_outer_eye(seed, self.size_px)


@DATASETS.register_module()
class GeneratedEyePartsDataset(_GeneratedDataset):
    """Outer eyes with sclera and iris. Of ten, one is closed, one narrow, and one a fundus."""

    FOLDER = "eye-parts"
    CLASSES = EYE_PARTS

    def draw(self, seed: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        rgb, masks = draw_outer_eye(
            seed, self.size_px, openness={7: 0.4, 8: 0, 9: 0}.get(seed % 10, 1)
        )
        rgb = draw_fundus(seed, self.size_px)[0] if seed % 10 == 9 else rgb
        return rgb, {name: masks[name] for name in EYE_PARTS}
