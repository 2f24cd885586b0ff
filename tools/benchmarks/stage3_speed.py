#!/usr/bin/env python
"""Time a stage-3 step of HD-DinoMoE with ViT-L streams, against a literal transcription.

A step is the forward pass, PCP, the backward pass and AdamW, on one image and random weights.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import literal
import torch
from mmengine.registry import init_default_scope
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from timing import side_by_side

from ocularzoo.engine.feature_cache import FeatureCache
from ocularzoo.workflows.training import load_config


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1024 if device == "cuda" else 512)
    parser.add_argument("--amp", action="store_true", help="bfloat16 on both sides")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    config = load_config("configs/hd_dinomoe/hd-dinomoe_vit-l_mix-1024.py")
    init_default_scope("mmseg")
    model = MODELS.build(config.model).to(device).train()
    settings = {k: v for k, v in config.optim_wrapper.optimizer.items() if k != "type"}
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], **settings)
    images = torch.randn(1, 3, options.size, options.size, device=device)
    target, glare = (torch.rand(1, 4, *images.shape[2:], device=device) < 0.05).float().split(3, 1)
    sample = SegDataSample(gt_sem_seg=PixelData(data=target[0]), gt_glare=PixelData(data=glare[0]))

    def stepping(loss: Callable[[], torch.Tensor]) -> Callable[[], float]:
        def step() -> float:
            with torch.autocast(device, torch.bfloat16, enabled=options.amp):
                value = loss()
            value.backward()
            optimiser.step()
            optimiser.zero_grad()
            return value.item()  # which waits for a GPU

        return step

    def plain() -> torch.Tensor:
        return literal.pcp(literal.logits_and_gates(model, images)[0].float(), target, glare).mean()

    def ours(cache: FeatureCache | None) -> torch.Tensor:
        model.backbone.feature_cache = cache
        return model.loss(images, [sample])["decode.loss_pcp"]

    with tempfile.TemporaryDirectory() as folder:
        cache = FeatureCache(Path(folder), 10**9)  # the warm-up fills it
        seconds = side_by_side(
            {
                "literal": stepping(plain),
                "first epoch": stepping(lambda: ours(None)),
                "later epochs": stepping(lambda: ours(cache)),
            },
            options.rounds,
        )
    epochs = config.train_cfg.max_epochs
    whole = (seconds["first epoch"] + (epochs - 1) * seconds["later epochs"]) / epochs
    for name, taken in (seconds | {f"mean over {epochs} epochs": whole}).items():
        print(f"{name}: {taken:.2f} s, {seconds['literal'] / taken:.1f} times as fast")


if __name__ == "__main__":
    main()
