"""Read photographs and masks with the readers that prediction uses."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ocularzoo.errors import InputError
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.masks import read_binary_mask, read_masks
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.raster import turn_upright


@TRANSFORMS.register_module()
class LoadPhoto(BaseTransform):
    """Adds `img` (upright HxWx3 uint8 BGR), `img_shape`, `ori_shape` and `orientation`."""

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        try:
            photo = read_photo(results["img_path"])
        except InputError as error:
            raise InputError(f"{results['img_path']}: {error}") from error
        results["img"] = cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2BGR)
        results["img_shape"] = results["ori_shape"] = photo.rgb.shape[:2]
        results["orientation"] = photo.orientation
        return results


@TRANSFORMS.register_module()
class LoadMultiLabel(BaseTransform):
    """Adds `gt_seg_map`, HxWxC uint8 of 0, 1 and IGNORE, at the photograph's size.

    mmseg's own flip, resize, crop and pad carry it along.

    Args:
        only_fov: Ignore what lies outside a public set's field-of-view mask, as its scores do.
    """

    def __init__(self, only_fov: bool = True) -> None:
        self.only_fov = only_fov

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        paths = results["seg_map_path"]
        source = Path(paths) if isinstance(paths, str) else [Path(path) for path in paths]
        labels = read_masks(source, results["classes"], results.get("legend"))
        labels = _fitted(labels, paths, results)
        if self.only_fov and (fov_path := results.get("fov_path")):
            labels[~_fitted(read_binary_mask(Path(fov_path)), fov_path, results)] = IGNORE
        results["gt_seg_map"] = labels
        results.setdefault("seg_fields", []).append("gt_seg_map")
        return results


def _fitted(mask: np.ndarray, name: object, results: dict[str, Any]) -> np.ndarray:
    height, width = results["ori_shape"]
    if mask.shape[:2] == (height, width):
        return mask
    # A tool that ignores EXIF draws its masks on the unturned pixels.
    turned = turn_upright(mask, results.get("orientation", 1))
    if turned.shape[:2] == (height, width):
        return turned
    raise InputError(
        f"{name}: the mask is {mask.shape[1]} x {mask.shape[0]}, but {results['img_path']} "
        f"is {width} x {height}"
    )
