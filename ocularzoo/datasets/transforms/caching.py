"""Decode and preprocess each training photograph once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmengine.dataset import Compose
from mmseg.registry import TRANSFORMS


@TRANSFORMS.register_module()
class CacheInMemory(BaseTransform):
    """Remembers the result of `transforms`, which must not be random.

    Each loader process keeps up to `max_mb`; further samples are computed every time.
    """

    def __init__(self, transforms: Sequence[dict[str, Any]], max_mb: int = 1024) -> None:
        self.transforms = Compose(transforms)
        self.free_bytes = max_mb * 2**20
        self.cache: dict[str, dict[str, Any]] = {}

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        key = repr((results["img_path"], results.get("seg_map_path")))
        if key in self.cache:
            return dict(self.cache[key])
        results = self.transforms(results)
        arrays = [value for value in results.values() if isinstance(value, np.ndarray)]
        size = sum(array.nbytes for array in arrays)
        if size <= self.free_bytes:
            self.free_bytes -= size
            self.cache[key] = dict(results)
            for array in arrays:
                array.flags.writeable = False  # a later step must not change what is remembered
        return results
