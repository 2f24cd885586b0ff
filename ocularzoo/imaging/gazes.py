"""The five gazes, and which subject, eye and gaze the names of photographs state.

Left and right are the subject's own: looking left, the iris moves to the right of the picture.
"""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from ocularzoo.imaging.sides import side_of_word

# Where the iris moves in the picture: to the right, and down.
GAZES = {"centre": (0, 0), "up": (0, -1), "down": (0, 1), "left": (1, 0), "right": (-1, 0)}
_WORDS = {
    word: gaze
    for gaze, words in {
        "centre": "centre center central straight front forward ahead primary 中 正 正视 前",
        "up": "up upward upwards upgaze superior 上 向上 上视",
        "down": "down downward downwards downgaze inferior 下 向下 下视",
        "left": "left 左 向左 左视",
        "right": "right 右 向右 右视",
        "nasal": "nasal 鼻侧",
        "temporal": "temporal 颞侧",
    }.items()
    for word in words.split()
}
_FILLER = r"(?:gaze|look(?:ing)?)"
_WORD = re.compile(rf"(?i)(?:{_FILLER}[ _-]?)?([^\W\d_]+(?:[ _-]eye(?![a-z]))?)(?:[ _-]gaze$)?")
_COUNTER = re.compile(r"(?<=\D)[ _-]?\(?\d{1,2}\)?$")
# An initial, or part of a code: "Anna L. Smith", "R2".
_INITIAL = re.compile(rf"(?i)[lr]e?(?:\d|\. | (?!{_FILLER}|(?:{'|'.join(_WORDS)})\b)\w)")


class Named(NamedTuple):
    """`subject` is all that a name holds beside the eye (`L` or `R`) and the gaze."""

    subject: str
    eye: str | None
    gaze: str | None


def gaze_of_word(word: str, eye: str | None) -> str | None:
    """One of GAZES. Nasal and temporal need the eye."""
    plain = re.sub(rf"{_FILLER}|[\W_]", "", unicodedata.normalize("NFKC", word).casefold())
    gaze = _WORDS.get(plain) or {"c": "centre", "u": "up", "d": "down"}.get(plain)
    gaze = gaze or {"l": "left", "r": "right"}.get(plain)
    if gaze in ("nasal", "temporal"):
        return eye and ("right" if (gaze == "nasal") == (eye == "L") else "left")
    return gaze


def read_names(paths: Sequence[PurePath]) -> list[Named]:
    """The last two words of a path that name an eye or a gaze count, as in `S1/OD/up.jpg`.

    `left_right` is read in the order of the other names, and with no others as eye, then gaze.
    `S1_OD_up_2` is a retake if there is an `S1_OD_up`.
    """
    texts = [path.with_suffix("").as_posix() for path in paths]
    found = [[m for m in _WORD.finditer(text) if _is_eye(m) or _is_gaze(m)] for text in texts]
    orders = {orders[0] for words in found if len(orders := _orders(words[-2:])) == 1}
    names = [_named(text, words, orders) for text, words in zip(texts, found, strict=True)]
    by_text = dict(zip(texts, names, strict=True))
    originals = (
        by_text.get(_COUNTER.sub("", text), name) for text, name in zip(texts, names, strict=True)
    )
    return list(originals)


def _is_eye(word: re.Match[str]) -> bool:
    is_initial = _INITIAL.match(word.string, word.start())
    return word[0] == word[1] and not is_initial and side_of_word(word[1]) is not None


def _is_gaze(word: re.Match[str]) -> bool:
    return word[1].casefold() in _WORDS


def _orders(words: Sequence[re.Match[str]]) -> list[int]:
    """The places that the eye can have among two words, if the other is the gaze."""
    return [i for i in (0, 1) if len(words) == 2 and _is_eye(words[i]) and _is_gaze(words[1 - i])]


def _named(text: str, words: Sequence[re.Match[str]], usual: set[int]) -> Named:
    last = words[-2:]
    orders = _orders(last)
    if len(orders) == 2 and last[0][1].casefold() != last[1][1].casefold():
        orders = [] if len(usual) == 2 else list(usual) or [0]
    if not orders:
        return Named(text, None, None)
    eye, gaze = side_of_word(last[orders[0]][1]), last[1 - orders[0]][1]
    repeats = [word for word in words[:-2] if _is_eye(word) or word[1] == gaze]
    if any(side_of_word(word[1]) != eye and word[1] != gaze for word in repeats):
        return Named(text, None, None)
    for word in reversed([*repeats, *last]):
        text = f"{text[: word.start()]}_{text[word.end() :]}"
    parts = (re.sub("[ _-]*_[ _-]*", "_", part).strip("_-. ") for part in text.split("/"))
    subject = "/".join(part for part, _ in itertools.groupby(filter(None, parts)))
    return Named(subject, eye, gaze_of_word(gaze, eye))
