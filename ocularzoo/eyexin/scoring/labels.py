"""The classes that an answer names."""

import re
import unicodedata

from ocularzoo.datasets.patients.base import normal_class
from ocularzoo.errors import InputError
from ocularzoo.eyexin.data.questions import Classes

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff_]+")
_CLAUSE_END = re.compile(r"[;!?\n。]|\.(?!\d)|\b(?:but|however|although|except)\b|但")
_DENIES_NEXT = re.compile(
    r"\b(?:no|not|nor|neither|without|cannot|absence|free of|negative for|"
    r"(?:does|is|are|do|did)n t|rul(?:e|es|ing) out)\b(?! only)|\bnon $|无|未|没 有|不 是|排 除"
)
_DENIES_LAST = re.compile(
    r"^(?:(?:# )*(?:and|or) # (?=are|were)|(?:# )*or # )?(?:(?:is|are|was|were|can be) )?"
    r"(?:absent|unlikely|excluded|ruled out|not (?:present|seen|found|visible|detected|evident))\b"
)
# After one of these, a denial earlier in the clause no longer holds.
_AFFIRMS = re.compile(
    r"\b(?:only|instead|rather|because|due to|so|there (?:is|are)|"
    r"(?<!not )(?:suggest(?:s|ing)|indicat(?:es|ing)|consistent with)|diagnosis is|"
    r"(?:and|it) (?:shows|has)|(?:cannot|not|n t) (?:rule out|exclude))\b"
)
_SIGNS = {r"\+": " plus ", r"(?<=\w)-(?!\w)": " minus "}  # DME+ is not DME-
_ANSWERED_NO = re.compile(r":\s*(?:no|none|negative)\s*(?:[,;.\n]|$)")


def words(text: str) -> list[str]:
    """In lower case; each Chinese character counts as one."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    for sign, word in _SIGNS.items():
        text = re.sub(sign, word, text)
    return " ".join(words(text))


class LabelFinder:
    """The longest name or synonym wins, and one that its clause denies does not count.

    Beside a disease, "normal" is taken to describe a part of the eye.
    """

    def __init__(self, classes: Classes) -> None:
        self._classes = {
            _plain(term): name
            for terms in (classes, {name: (name,) for name in classes})
            for name, synonyms in terms.items()
            for term in synonyms
        }
        for name in classes:
            if _plain(name) and (other := self._classes[_plain(name)]) != name:
                raise InputError(f"No answer could tell the classes {name!r} and {other!r} apart")
        self._normal = {name for name in classes if normal_class([name]) is not None}
        longest_first = sorted(filter(None, self._classes), key=len, reverse=True)
        self._terms = re.compile(rf"\b(?:{'|'.join(longest_first) or '(?!)'})\b")

    def of_option(self, option: str) -> str:
        """An option that is no known class is a class of its own."""
        return self._classes.get(_plain(option), option.casefold())

    def __call__(self, text: str) -> set[str]:
        found = set()
        text = _ANSWERED_NO.sub(" absent;", unicodedata.normalize("NFKC", text).casefold())
        for clause in _CLAUSE_END.split(text):
            plain, before, at = _plain(clause), "", 0
            for term in self._terms.finditer(plain):
                # Without the terms, so that the "no" of "no abnormality" denies nothing else.
                before, at = before + plain[at : term.start()], term.end()
                denied = _DENIES_NEXT.search(_AFFIRMS.split(before)[-1])
                if not denied and not _DENIES_LAST.match(self._terms.sub("#", plain[at:]).lstrip()):
                    found.add(self._classes[term[0]])
        return found - self._normal or found
