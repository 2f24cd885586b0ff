"""Pictures of multi-label predictions during validation and testing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from mmengine.runner import Runner
from mmseg.structures import SegDataSample

from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.overlay import draw_overlay, encode_jpeg
from ocularzoo.imaging.photo import read_photo
from ocularzoo.storage import write_atomically


@HOOKS.register_module()
class MultiLabelVisualizationHook(Hook):
    """Draws the labels (left) beside the prediction (right) for every `interval`-th batch.

    Pictures go to `out_dir` if given, and else to the visualiser, TensorBoard included. They
    show patients, so nothing is drawn unless `draw` is set.
    """

    def __init__(self, draw: bool = False, interval: int = 1, out_dir: str | None = None) -> None:
        self.draw = draw
        self.interval = interval
        self.out_dir = out_dir

    def after_val_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any, outputs: Sequence[SegDataSample]
    ) -> None:
        self._draw(runner, runner.val_dataloader.dataset, batch_idx, outputs, runner.iter)

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any, outputs: Sequence[SegDataSample]
    ) -> None:
        self._draw(runner, runner.test_dataloader.dataset, batch_idx, outputs, 0)

    def _draw(
        self, runner: Runner, dataset: Any, batch: int, samples: Sequence[SegDataSample], step: int
    ) -> None:
        if not self.draw or batch % self.interval:
            return
        classes = dataset.metainfo["classes"]
        for position, sample in enumerate(samples):
            rgb = read_photo(sample.img_path).rgb
            truth = sample.gt_sem_seg.data.cpu().numpy()
            sides = ((truth > 0.5) & (truth != IGNORE), sample.pred_sem_seg.data.cpu().numpy())
            picture = np.hstack(
                [draw_overlay(rgb, dict(zip(classes, masks, strict=True))) for masks in sides]
            )
            name = f"{Path(sample.img_path).stem}_{runner.rank}-{batch}-{position}"
            if self.out_dir is None:
                runner.visualizer.add_image(name, picture, step)
            else:
                Path(self.out_dir).mkdir(parents=True, exist_ok=True)
                write_atomically(Path(self.out_dir, f"{name}.jpg"), encode_jpeg(picture))
