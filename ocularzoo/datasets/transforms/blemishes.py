"""Paint anomalies on healthy eyes."""

from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from ocularzoo.imaging.legends import IGNORE

# The shares of blue, green and red that blood, a yellow deposit and pigment absorb.
_ABSORBED = np.array([(0.75, 0.8, 0.25), (0.55, 0.2, 0.05), (0.7, 0.65, 0.55)], np.float32)


@TRANSFORMS.register_module()
class RandomBlemishes(BaseTransform):
    """Stains the class `sclera` with spots and vessels, so that a stained sclera stays sclera."""

    def __init__(self, prob: float = 0.4) -> None:
        self.prob = prob

    def transform(self, results: dict[str, Any]) -> dict[str, Any]:
        uniform = np.random.uniform
        labels = results["gt_seg_map"][..., results["classes"].index("sclera")]
        sclera = np.where(labels == IGNORE, 0, labels).astype(np.float32)
        if uniform() >= self.prob or (places := cv2.findNonZero(sclera)) is None:
            return results
        reach, places = np.sqrt(len(places)), places.reshape(-1, 2)
        image = results["img"].astype(np.float32)
        for x, y in places[np.random.randint(len(places), size=np.random.randint(1, 5))]:
            stain, colour = np.zeros_like(sclera), _ABSORBED[0]
            if uniform() < 0.6:
                axes = reach * 0.7 / 6 ** uniform() * uniform(0.6, 1.4, 2)
                cv2.ellipse(stain, ((float(x), float(y)), tuple(axes), uniform(0, 180)), (1,), -1)
                colour = _ABSORBED[np.random.randint(len(_ABSORBED))]
            else:
                angles = uniform(0, 7, (8, 1)) + np.random.normal(0, 0.5, (8, 10)).cumsum(axis=1)
                paths = np.dstack([np.cos(angles), np.sin(angles)]).cumsum(axis=1) * reach / 12
                cv2.polylines(stain, list((paths + np.array([x, y])).astype(np.int32)), False, (1,))
            stain = cv2.GaussianBlur(stain, (0, 0), uniform(0.5, 2)) * sclera * uniform(0.4, 1)
            image *= cv2.merge([1 - stain * share for share in colour])
        results["img"] = image.astype(np.uint8)
        return results
