"""A question about a photograph, and what every source of them offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from ocularzoo.errors import InputError
from ocularzoo.zoo.options import with_options

_FAULTS_SHOWN = 10

# A class's name, and its synonyms.
Classes = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Question:
    """`turns` alternate, from a question to the last answer, which the other fields are about.

    `labels` are the true classes. Each `task` is scored apart. `place` names it in messages.
    """

    id: str
    image: Path
    turns: tuple[str, ...]
    options: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    patient: str | None = None
    task: str = ""
    place: str = ""

    @property
    def answer(self) -> str:
        return self.turns[-1]

    @property
    def prompt(self) -> list[str]:
        """The turns before the last answer, as the model reads them."""
        return [*self.turns[:-2], with_options(self.turns[-2], self.options)]

    @property
    def kind(self) -> str:
        return self.task or ("closed" if self.options else "open")


class QuestionSource:
    """Reading may set `classes`, and the `split_digest` of a source that splits the patients."""

    classes: Classes = MappingProxyType({})
    split_digest: str | None = None
    synthetic = False

    def read(self, split: str) -> list[Question]:
        """Those of `train`, `val` or `test`; there may be none to validate on."""
        raise NotImplementedError

    def to_check(self) -> list[Question]:
        """Further ones whose faults should show before training, and not after it."""
        return []


def refuse(faults: Sequence[str]) -> None:
    """Raises InputError with the first few, if there are any."""
    if faults:
        listed = "\n  ".join(faults[:_FAULTS_SHOWN])
        raise InputError(f"{len(faults)} row(s) cannot be used:\n  {listed}")
