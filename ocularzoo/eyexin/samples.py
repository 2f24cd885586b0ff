"""Photographs and conversations as the tensors that EyExIn takes."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ocularzoo.engine.checkpoint import digest_of
from ocularzoo.errors import InputError
from ocularzoo.eyexin.experts import Expert
from ocularzoo.eyexin.hosts import Grid, Host
from ocularzoo.imaging.eye_form import EyeForm, decode_picture
from ocularzoo.imaging.fov import FieldOfView, find_field_of_view

# Far more than any tokenizer packs into a token. Longer text is refused without being read.
_MOST_LETTERS_PER_TOKEN = 100


@dataclass(frozen=True, eq=False)
class View:
    """One picture, as each stream takes it. In training, `gains` scale the expert's channels."""

    general: Tensor
    grid: Grid
    expert: Tensor | None
    gains: Tensor | None = None

    @cached_property
    def key(self) -> Tensor:
        """Stands for the general stream's input in a cache."""
        return torch.tensor([*digest_of({str(self.grid): self.general})])


@dataclass(frozen=True, eq=False)
class Sample:
    """A sequence. The hidden state at each of `sources` is to predict the token in `targets`.

    Where there are `branches`, a token sees only its own and the trunk, which is 0.
    """

    view: View | None
    ids: Tensor
    positions: Tensor
    sources: Tensor
    targets: Tensor
    branches: Tensor | None = None


class Encoder:
    """`preprocessing` is an `EyeForm` for both streams, or empty for the whole photograph."""

    def __init__(
        self, host: Host, expert: Expert | None, max_tokens: int, preprocessing: Mapping[str, Any]
    ) -> None:
        self.host, self.expert, self.max_tokens = host, expert, max_tokens
        self.form = EyeForm.of(preprocessing) if preprocessing else None

    def view(self, rgb: np.ndarray, fov: FieldOfView | None = None) -> View:
        if self.form:
            rgb = decode_picture(self.form.encode(rgb, fov or find_field_of_view(rgb)))
        expert = None if self.expert is None else torch.from_numpy(self.expert.prepare(rgb))
        return View(*self.host.prepare(rgb), expert)

    def conversation(self, view: View | None, turns: Sequence[str]) -> Sample:
        """Every answer, with its end token, is a target."""
        chat, image = self.host.chat, self._image_ids(view)
        self.check_length(turns, len(image))
        ids = torch.tensor(chat.encode(turns, image))
        sources: list[int] = []
        for answer in range(1, len(turns), 2):
            start = len(chat.encode(turns[:answer], image)) - 1
            sources += range(start, start + len(chat.answer_ids(turns[: answer + 1])))
        places = torch.tensor(sources, dtype=torch.long)
        return Sample(view, ids, self._positions(ids, view), places, ids[places + 1])

    def prompt(
        self, view: View | None, turns: Sequence[str], options: Sequence[str] = ()
    ) -> Sample:
        """Turns that end on a question. Each option is a branch, so one pass scores them all."""
        chat, image = self.host.chat, self._image_ids(view)
        self.check_length(turns, len(image))
        ids = chat.encode(turns, image)
        trunk = self._positions(torch.tensor(ids), view)
        positions, branches, sources = [trunk], [0] * len(ids), []
        answers = [chat.answer_ids([*turns, option]) for option in options]
        for branch, (*read, _) in enumerate(answers, 1):
            sources += [trunk.shape[-1] - 1, *range(len(ids), len(ids) + len(read))]
            positions.append(following(trunk, len(read)))
            ids += read
            branches += [branch] * len(read)
        targets = list(itertools.chain(*answers))
        return Sample(
            view,
            torch.tensor(ids),
            torch.cat(positions, -1),
            torch.tensor(sources, dtype=torch.long),
            torch.tensor(targets, dtype=torch.long),
            torch.tensor(branches) if options else None,
        )

    def check_length(self, turns: Sequence[str], image_tokens: int | None = None) -> None:
        """Nothing is ever cut. By default the image counts as the largest that the host takes."""
        if image_tokens is None:
            image_tokens = len(self.host.image_ids(self.host.most_tokens))
        if (
            sum(map(len, turns)) > _MOST_LETTERS_PER_TOKEN * self.max_tokens
            or len(self.host.chat.encode(turns, [0] * image_tokens)) > self.max_tokens
        ):
            raise InputError(
                f"the text is too long: with the image's {image_tokens} tokens it exceeds the "
                f"model's max_tokens of {self.max_tokens}"
            )

    def _image_ids(self, view: View | None) -> list[int]:
        return self.host.image_ids(math.prod(view.grid)) if view else []

    def _positions(self, ids: Tensor, view: View | None) -> Tensor:
        return self.host.positions(ids, view.grid if view else None)


def following(positions: Tensor, count: int) -> Tensor:
    """The positions of `count` more text tokens."""
    return positions[..., -1:] + torch.arange(1, count + 1, device=positions.device)
