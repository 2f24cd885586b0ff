#!/usr/bin/env python
"""Time training and prediction on one GPU, at the papers' sizes and with random weights.

`analyze` and `predict` run with the shipped weights. EyExIn needs 20 GB of temporary files.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import paper_sizes
import torch
from timing import in_a_new_process, print_head, print_row, run_command, seconds_of, side_by_side
from training_speed import COLUMNS, time_steps

from ocularzoo.engine.building import build_part
from ocularzoo.predict.network import CanvasNetwork, TwoEyeNetwork
from ocularzoo.predict.runtimes import input_shape
from ocularzoo.predict.torch_runtime import TorchRuntime
from ocularzoo.zoo.index import find_entry

_NEW_TOKENS = 64

Row = list[object]


def _timed(title: str, run: Callable[[], object], count: int) -> Row:
    milliseconds = side_by_side({title: run}, 5)[title] / count * 1000
    return [title, f"{milliseconds:.1f}", "", torch.cuda.max_memory_reserved() >> 20]


def _forward(title: str, name: str, network: CanvasNetwork | TwoEyeNetwork) -> Row:
    """Of a batch of two at the size of the zoo's model, with the copies to the GPU and back."""
    entry = find_entry(name)
    inputs = [example.numpy() for example in network.example(*input_shape(entry)).values()]
    return _timed(title, partial(TorchRuntime(entry, "cuda", network), *inputs), 2)


def segmenting(scratch: Path) -> Row:
    from mmseg.registry import MODELS

    config = paper_sizes.hd_dinomoe(3, scratch).model
    network = CanvasNetwork(build_part(MODELS, config, scope="mmseg"), config.data_preprocessor)
    return _forward("HD-DinoMoE, predicting an image", "hd-dinomoe-paper", network)


def diagnosing(scratch: Path) -> Row:
    from mmpretrain.registry import MODELS

    config = paper_sizes.binext("frozen", scratch).model | {"num_classes": 8}
    network = TwoEyeNetwork(build_part(MODELS, config))
    return _forward("BiNeXt, predicting a patient", "binext-paper", network)


def answering(inputs: Path) -> list[Row]:
    from ocularzoo.eyexin.building import build_eyexin
    from ocularzoo.predict.answering import Answerer

    model = build_eyexin(paper_sizes.eyexin(inputs, inputs).model, torch.bfloat16)
    answerer = Answerer(find_entry("eyexin-7b"), model.cuda().for_inference())
    photo, options = inputs / "photos/0.jpg", find_entry("eyexin-small").classes[:7]
    write = partial(answerer, photo, max_new_tokens=_NEW_TOKENS)
    if "cut off" not in write().reason:
        raise SystemExit("The random model ended its answer early; run this again")
    return [
        _timed("EyExIn, seven options", partial(answerer, photo, options=options), 1),
        _timed(f"EyExIn, an answer of {_NEW_TOKENS} tokens", write, 1),
    ]


def time_hd_dinomoe(scratch: Path, options: argparse.Namespace) -> Iterator[Row]:
    for stage in (1, 3):
        configure = partial(paper_sizes.hd_dinomoe, stage)
        cells = in_a_new_process(time_steps, configure, options.seconds)
        yield [f"HD-DinoMoE, a step of stage {stage}", *cells]
    yield in_a_new_process(segmenting, scratch)


def time_binext(scratch: Path, options: argparse.Namespace) -> Iterator[Row]:
    for backbone in ("frozen", "finetuned"):
        cells = in_a_new_process(time_steps, partial(paper_sizes.binext, backbone), options.seconds)
        yield [f"BiNeXt, a step with the backbone {backbone}", *cells]
    yield in_a_new_process(diagnosing, scratch)


def time_eyexin(scratch: Path, options: argparse.Namespace) -> Iterator[Row]:
    in_a_new_process(paper_sizes.write_eyexin_inputs, scratch)
    cells = in_a_new_process(time_steps, partial(paper_sizes.eyexin, scratch), options.seconds)
    yield ["EyExIn, a step", *cells]
    yield from in_a_new_process(answering, scratch)


def time_commands(scratch: Path, options: argparse.Namespace) -> Iterator[Row]:
    photos = paper_sizes.write_photographs(scratch / "photos", options.photos)
    for command in ("predict vessels", "analyze"):
        one, every = (
            seconds_of(partial(run_command, *command.split(), given, "--out", scratch / out))
            for given, out in ((photos[0], f"{command} 1"), (photos[0].parent, command))
        )
        yield [f"`{command}`, one photograph", f"{one * 1000:.0f}", "", ""]
        further = (every - one) / (len(photos) - 1)
        yield [f"`{command}`, each further one", f"{further * 1000:.0f}", "", ""]


def main() -> None:
    jobs = {
        "hd-dinomoe": time_hd_dinomoe,
        "binext": time_binext,
        "eyexin": time_eyexin,
        "commands": time_commands,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", action="append", choices=list(jobs), help="default: all")
    parser.add_argument("--seconds", type=float, default=20, help="of training, per config")
    parser.add_argument("--photos", type=int, default=200, help="for the commands")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        raise SystemExit("PyTorch finds no CUDA device")
    rows: list[Row] = []
    try:
        for job in options.job or jobs:
            with tempfile.TemporaryDirectory() as scratch:
                rows += jobs[job](Path(scratch), options)
    finally:  # below what the runs log
        print_head(torch.cuda.get_device_name(), "Time, ms", *COLUMNS[1:])
        for row in rows:
            print_row(*row)


if __name__ == "__main__":
    main()
