#!/usr/bin/env python
"""Time EyExIn's training step and closed questions against the same model run plainly."""

import argparse
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from unittest import mock

import torch
from timing import side_by_side
from torch import Tensor
from torch.nn import functional as F

import ocularzoo
from ocularzoo.eyexin.model import EyExIn
from ocularzoo.eyexin.samples import Sample
from ocularzoo.eyexin.training.loop import Trainer
from ocularzoo.imaging.photo import read_photo
from ocularzoo.workflows.training import load_config
from ocularzoo.zoo.options import DEFAULT_QUESTION, with_options

_STEPS, _PHOTOS = 3, 4


def plain_losses(model: EyExIn, samples: Sequence[Sample], hidden: Tensor) -> Tensor:
    """As transformers does it: the vocabulary head at every position."""
    labels = torch.full(hidden.shape[:2], -100)
    for row, sample in zip(labels, samples, strict=True):
        row[sample.sources] = sample.targets
    logits = model.logits(hidden).flatten(0, 1)
    return F.cross_entropy(logits, labels.flatten().to(model.device), reduction="none")


def time_training(trainer: Trainer) -> None:
    found = {}

    def steps(name: str) -> None:
        # At a rate of zero the weights stay, so the losses compare.
        found[name] = [trainer.stepper(trainer.samples(step), 0) for step in range(_STEPS)]

    def plainly() -> None:
        model = trainer.model
        with mock.patch.multiple(model, caches={}, losses=partial(plain_losses, model)):
            steps("plain")

    with trainer.working(trainer.model):
        seconds = side_by_side({"plain": plainly, "ours": partial(steps, "ours")}, 2)
    report("Training step", seconds, _STEPS, found)


def time_options(name: str, photos: Sequence[Path]) -> None:
    answerer, found = ocularzoo.load(name), {}
    model, encoder, options = answerer.model, answerer.encoder, answerer.entry.classes[:7]
    question = with_options(DEFAULT_QUESTION, options)

    @torch.inference_mode()
    def plainly(photo: Path) -> list[float]:
        view = encoder.view(read_photo(photo).rgb)
        samples = [encoder.conversation(view, [question, option]) for option in options]
        losses = plain_losses(model, samples, model.read(samples)[0])
        return (-losses.view(len(options), -1).sum(1)).softmax(0).tolist()

    def ours(photo: Path) -> list[float]:
        return list(answerer(photo, options=options).probabilities.values())

    def ask_all(name: str) -> None:
        found[name] = [p for photo in photos for p in {"plain": plainly, "ours": ours}[name](photo)]

    seconds = side_by_side({name: partial(ask_all, name) for name in ("plain", "ours")}, 1)
    report(f"{len(options)} options", seconds, len(photos), found)


def report(
    title: str, seconds: dict[str, float], count: int, found: dict[str, list[float]]
) -> None:
    plain, ours = (1000 * seconds[name] / count for name in ("plain", "ours"))
    gap = max(abs(first - second) for first, second in zip(*found.values(), strict=True))
    print(f"{title}: plain {plain:.0f} ms, ours {ours:.0f} ms, {plain / ours:.2f}x; gap {gap:.1e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="eyexin-small")
    parser.add_argument("--data-root", type=Path, required=True)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work_dir:
        overrides = {"load_from": options.model, "data.per_class": _STEPS * 8}
        config = load_config(
            options.model, work_dir=Path(work_dir), data_root=options.data_root, overrides=overrides
        )
        trainer = Trainer(config.to_dict())
        time_training(trainer)
    time_options(options.model, list(dict.fromkeys(q.image for q in trainer.held_out))[:_PHOTOS])


if __name__ == "__main__":
    main()
