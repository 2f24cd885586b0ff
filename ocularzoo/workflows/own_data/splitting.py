"""Hold some of a user's patients out of training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocularzoo.datasets.patients.splitting import people_of
from ocularzoo.errors import InputError
from ocularzoo.workflows.own_data.inspecting import Findings
from ocularzoo.workflows.own_data.labelled import Sample

_HELD_OUT, _LEAST_PATIENTS, _DRAWS = 0.2, 3, 50


def hold_out(samples: Sequence[Sample], findings: Findings) -> list[Sample]:
    """A fifth of the patients is `val`, unless a table says which. Copies stay together."""
    if (stated := {sample.split for sample in samples}) != {""}:
        if not {"train", "val"} <= stated <= {"train", "val", "test"}:
            raise InputError("A table's `split` needs train and val, and no other value but test")
        return [sample for sample in samples if sample.split != "test"]
    original = {copy: first for first, copy in findings.twins}
    people = people_of(
        [[original.get(s.photo, s.photo), s.photo, s.person or s.photo] for s in samples]
    )
    if (count := people.max() + 1) < _LEAST_PATIENTS:
        raise InputError(
            f"There are {count} patient(s); to hold one out it takes {_LEAST_PATIENTS}"
        )
    marked = np.array([[c in findings.marked[s.photo] for c in s.classes] for s in samples])
    random, size = np.random.default_rng(0), max(round(_HELD_OUT * count), 1)
    draws = (np.isin(people, random.permutation(count)[:size]) for _ in range(_DRAWS))
    # The first draw that leaves every class to train on, and then most to score.
    chosen = max(draws, key=lambda val: (marked[~val].any(0).sum(), marked[val].any(0).sum()))
    return [
        replace(sample, split="val" if is_held_out else "train")
        for sample, is_held_out in zip(samples, chosen, strict=True)
    ]
