"""Questions in varied words, from the classes of a photograph."""

import random
from collections.abc import Callable, Collection
from typing import NamedTuple

from ocularzoo.datasets.patients.base import normal_class
from ocularzoo.eyexin.data.questions import Classes

_PICTURES = (
    *("fundus photograph", "fundus image", "retinal image", "retinal photograph", "fundus photo"),
    *("colour fundus photograph", "image", "photo", "picture", "eye", "retina", "fundus"),
)
_ANY = (
    "What does this {} show?",
    "What is the diagnosis for this {}?",
    "What is the most likely diagnosis?",
    "What is the diagnosis?",
    "Which condition is visible in this {}?",
    "What disease, if any, is present in this {}?",
    "Diagnose this {}.",
    "Look at the {} and name the condition.",
)
_CLOSED = (
    *_ANY,
    "Which diagnosis best fits this {}?",
    "Which of the following best describes this {}?",
    "Choose the most likely diagnosis.",
    "Classify this {}.",
    "Which one applies?",
    "Select the main finding in the {}. Answer with one option.",
)
_OPEN = (*_ANY, "Describe this {}.", "What do you see?", "Is anything wrong with this {}?")
_YES_NO = (
    "Does this {0} show {1}?",
    "Are there signs of {1}?",
    "Is there {1} in this {0}?",
    "Is this {1}?",
)
_IS_NORMAL = ("Is this {0} normal?", "Does the {0} look healthy?")
_OWN_NAME_SHARE = 0.75


class Asked(NamedTuple):
    turns: tuple[str, ...]
    options: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    task: str = ""


class Wording:
    """`vague` classes, such as "other", are left out of held-out closed questions."""

    def __init__(self, classes: Classes, seed: object, vague: Collection[str] = ()) -> None:
        self._classes, self._vague = classes, vague
        self._random = random.Random(repr(seed))
        index = normal_class(list(classes))
        self._normal = None if index is None else list(classes)[index]

    def to_train(self, labels: Collection[str], about: str) -> Asked:
        """One question of any kind, whose closed form has the answer `about`."""
        draw = self._random.random()
        if draw < 0.6:
            others = [name for name in self._classes if name not in labels]
            if self._random.random() < 0.5:
                others = [name for name in others if name not in self._vague]
            elif others:
                others = self._random.sample(others, self._random.randint(1, len(others)))
            if others:
                return self._closed(about, others, self._spelling())
        if draw < 0.8:
            return self._yes_no(labels, about)
        first = self._open(labels)
        if draw < 0.9:
            return first
        second = self._yes_no(labels, about)
        return second._replace(turns=(*first.turns, *second.turns))

    def to_score(self, labels: Collection[str]) -> list[Asked]:
        """An open question and, if the photograph has one clear class, a closed one with all."""
        about, *more = labels
        others = [name for name in self._classes if name != about and name not in self._vague]
        is_clear = others and not more and about not in self._vague
        return [*([self._closed(about, others, str)] if is_clear else []), self._open(labels)]

    def _closed(self, about: str, others: list[str], spell: Callable[[str], str]) -> Asked:
        names = self._random.sample([about, *others], len(others) + 1)
        options = tuple(map(spell, names))
        return Asked((self._ask(_CLOSED), options[names.index(about)]), options, (about,))

    def _open(self, labels: Collection[str]) -> Asked:
        named = tuple(name for name in self._classes if name in labels)
        verb = "looks" if named == (self._normal,) else "shows"
        return Asked((self._ask(_OPEN), f"The fundus {verb} {' and '.join(named)}."), (), named)

    def _yes_no(self, labels: Collection[str], about: str) -> Asked:
        absent = [name for name in self._classes if name not in labels]
        asked = self._random.choice(absent) if absent and self._random.random() < 0.5 else about
        forms = _IS_NORMAL if asked == self._normal else _YES_NO
        question, answer = self._ask(forms, self._synonym(asked)), ["no", "yes"][asked in labels]
        if self._random.random() < 0.5:
            return Asked((question, f"{answer.title()}."), task="yes-no")
        case = self._random.choice((str, str.title))
        options = tuple(map(case, self._random.sample(["yes", "no"], 2)))
        return Asked((question, case(answer)), options, task="yes-no")

    def _ask(self, forms: tuple[str, ...], name: str = "") -> str:
        return self._random.choice(forms).format(self._random.choice(_PICTURES), name)

    def _synonym(self, name: str) -> str:
        keeps = self._random.random() < _OWN_NAME_SHARE
        return name if keeps else self._random.choice([*self._classes[name]] or [name])

    def _spelling(self) -> Callable[[str], str]:
        words = self._random.choice((0, 0, 1, 99))  # how many start with a capital

        def spell(name: str) -> str:
            parts = enumerate(self._synonym(name).split())
            return " ".join(part[0].upper() + part[1:] if i < words else part for i, part in parts)

        return spell
