#!/usr/bin/env python
"""Time `binext`, from two files to probabilities, against the same pipeline in eager PyTorch."""

import argparse
import itertools
import tempfile
from functools import partial
from pathlib import Path

from timing import side_by_side

import ocularzoo
from ocularzoo.predict.diagnosis import Diagnoser
from ocularzoo.predict.torch_runtime import TorchRuntime
from ocularzoo.workflows.prediction import predict_files
from ocularzoo.zoo.index import find_entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-root", type=Path, default=Path("data"))
    parser.add_argument("--patients", type=int, default=30)
    options = parser.parse_args()
    candidates = (
        (left, left.with_name(left.name.replace("left", "right")))
        for left in sorted(options.data_root.glob("ODIR-5K/preprocessed_images/*_left.*"))
    )
    pairs = list(itertools.islice((p for p in candidates if p[1].is_file()), options.patients))
    eager = Diagnoser(find_entry("binext"), partial(TorchRuntime, device="cpu"))
    models = {
        "Eager PyTorch": lambda *pair: eager.diagnose(list(map(eager.read_photo, pair))),
        "Compiled, from Python": ocularzoo.load("binext", device="cpu"),
    }
    found = {}

    def one_by_one(name: str) -> None:
        found[name] = [p for pair in pairs for p in models[name](*pair).values.values()]

    def into_a_folder() -> None:
        with tempfile.TemporaryDirectory() as out:
            photos = itertools.chain(*pairs)
            predict_files("binext", photos, Path(out), device="cpu", progress=False)

    contenders = {name: partial(one_by_one, name) for name in models}
    seconds = side_by_side({**contenders, "`predict`, with loading": into_a_folder}, 3)
    for name, total in seconds.items():
        ratio = seconds["Eager PyTorch"] / total
        print(f"{name}: {total / len(pairs) * 1000:.0f} ms a patient, {ratio:.2f}x")
    gap = max(abs(first - second) for first, second in zip(*found.values(), strict=True))
    print(f"Largest difference of a probability: {gap:.5f}")


if __name__ == "__main__":
    main()
