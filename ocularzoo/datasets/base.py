"""What every multi-label segmentation dataset shares."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.dataset import BaseDataset

from ocularzoo.imaging.legends import Legend


class MultiLabelDataset(BaseDataset):
    """Photographs with masks whose classes may overlap. The background is no class."""

    def record(
        self,
        image: Path,
        masks: Path | Sequence[Path],
        *,
        fov: Path | None = None,
        glare: Path | Sequence[Path] | None = None,
        legend: Legend | None = None,
    ) -> dict[str, Any]:
        """A sample as `LoadPhoto` and `LoadMultiLabel` read it. Outside `fov` it is ignored."""
        return {
            "img_path": str(image),
            "seg_map_path": str(masks) if isinstance(masks, Path) else [str(m) for m in masks],
            "fov_path": fov and str(fov),
            "glare_path": glare and str(glare if isinstance(glare, Path) else glare[0]),
            "legend": legend,
            "classes": tuple(self.metainfo["classes"]),
            "seg_fields": [],
        }
