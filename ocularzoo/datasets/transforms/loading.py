"""Read photographs and masks with the readers that prediction uses."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ocularzoo.errors import InputError
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.masks import fit_mask, read_binary_mask, read_masks, read_soft_masks
from ocularzoo.imaging.photo import read_photo

_LONGEST_CROSSING = 0.03  # of the photograph's width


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

    A set with glare masks also gets `gt_glare_map`. mmseg's own flip, resize, crop and pad carry
    both along.

    Args:
        only_fov: Ignore what lies outside a public set's field-of-view mask, as its scores do.
    """

    def __init__(self, only_fov: bool = True) -> None:
        self.only_fov = only_fov

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        paths = results["seg_map_path"]
        source = Path(paths) if isinstance(paths, str) else [Path(path) for path in paths]
        if "soft_level" in results:
            labels = read_soft_masks(paths, results["soft_level"])
        else:
            labels = read_masks(source, results["classes"], results.get("legend"))
        if "mask_classes" in results:
            labels = _in_class_order(labels, results)
        if results.get("doubtful_overlap"):
            _ignore_uncertain_vessels(labels)
        labels = _fitted(labels, paths, results)
        if self.only_fov and (fov_path := results.get("fov_path")):
            labels[~_fitted(read_binary_mask(Path(fov_path)), fov_path, results)] = IGNORE
        loaded = {"gt_seg_map": labels}
        if glare_path := results.get("glare_path"):
            glare = _fitted(read_binary_mask(Path(glare_path)), glare_path, results)
            loaded["gt_glare_map"] = glare[..., None].astype(np.uint8)
        fields = sorted({*results.get("seg_fields", ()), *loaded})
        return results | loaded | {"seg_fields": fields, "labels_on_canvas": False}


def _in_class_order(labels: np.ndarray, results: dict[str, Any]) -> np.ndarray:
    """A class that is not among the `mask_classes` is absent, unless the set says otherwise."""
    channels = dict(zip(results["mask_classes"], np.moveaxis(labels, 2, 0), strict=True))
    blank = np.full_like(labels[..., 0], results.get("other_classes", 0))
    return np.dstack([channels.get(name, blank) for name in results["classes"]])


def _fitted(mask: np.ndarray, name: object, results: dict[str, Any]) -> np.ndarray:
    try:
        return fit_mask(mask, results["ori_shape"], results.get("orientation", 1))
    except InputError as error:
        raise InputError(f"{name}, of {results['img_path']}: {error}") from error


@TRANSFORMS.register_module()
class SelectClasses(BaseTransform):
    """Turns the masks into those of `classes`, so that sets with different labels can be joined.

    A class that the set does not label is ignored, unless it is known to be `absent`.
    """

    def __init__(self, classes: Sequence[str], absent: Sequence[str] = ()) -> None:
        self.classes = tuple(classes)
        self.absent = absent

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        labels = results["gt_seg_map"]
        known = dict(zip(results["classes"], np.moveaxis(labels, 2, 0), strict=True))
        blanks = {
            name: np.full_like(labels[..., 0], 0 if name in self.absent else IGNORE)
            for name in self.classes
        }
        results["gt_seg_map"] = np.dstack([(blanks | known)[name] for name in self.classes])
        results["classes"] = self.classes
        return results


def _ignore_uncertain_vessels(labels: np.ndarray) -> None:
    """Where one colour marks both crossings and vessels of unknown kind, keep the crossings."""
    count, parts, stats, _ = cv2.connectedComponentsWithStats(
        (labels == 1).all(axis=2).view(np.uint8)
    )
    for part in range(1, count):
        left, top, width, height = stats[part, :4]
        near = np.s_[max(top - 3, 0) : top + height + 3, max(left - 3, 0) : left + width + 3]
        inside = parts[near] == part
        ring = cv2.dilate(inside.view(np.uint8), np.ones((7, 7), np.uint8)).view(bool) & ~inside
        touches_both = (labels[near][ring] == 1).any(axis=0).all()
        if not touches_both or max(width, height) > _LONGEST_CROSSING * labels.shape[1]:
            labels[near][inside] = IGNORE
