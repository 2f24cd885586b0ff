"""Read a dataset for a benchmark."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from ocularzoo.datasets import LoadMultiLabel, LoadPhoto


def labelled_photos(dataset: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each photograph as RGB, with its HxWxC labels of 0, 1 and IGNORE."""
    for index in range(len(dataset)):
        sample = LoadMultiLabel()(LoadPhoto()(dataset.get_data_info(index)))
        yield cv2.cvtColor(sample["img"], cv2.COLOR_BGR2RGB), sample["gt_seg_map"]
