"""Keep from a report each generated sentence that invents a citation or a number, or advises."""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

_SENTENCE = re.compile(r"(?:[^.!?\u3002\n]|\.(?=\S| [a-z]))+[.!?\u3002]+(?: ?\[[^\]\n]*\]\.?)*")
_CITATION = re.compile(r"\[ *([0-9]{1,3}(?: *, *[0-9]{1,3})*) *\]")
_NUMBER_WORDS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|forty|fifty|"
    "sixty|seventy|eighty|ninety|(?:thir|four|fif|six|seven|eigh|nine)teen|hundreds?|thousands?|"
    "millions?|billions?|dozens?|half|twice|double|triple|thirds?|quarters?|fifths?|tenths?"
)
# A number with its unit, so that "3 o'clock" in the inputs does not vouch for "3%" or "3 mm".
_NUMBER = re.compile(
    rf"(?:\d+(?:[.,:/]\d+)*|\b(?i:{_NUMBER_WORDS})\b(?:[ -](?i:{_NUMBER_WORDS})\b)*"
    r"|\b(?:[IVX]{2,}|[VX]|(?<=[Gg]rade |[Ss]tage )I)\b"
    r"|(?:百分之)?[\u3007零一二两三四五六七八九十百千万亿半]+)"
    r"(?:[ -]?(?i:%|per ?cent|[mcμ]m|millimet|m[gl]\b"
    r"|o['\u2019]clock|years?|months?|weeks?|days?|times)"
    r"|[毫厘年月周天岁点])?"
)
# Any other way to point at a source. Only the numbers of the passages may.
_REFERENCE = re.compile(
    r"(?i:[\[\]\u3010\u3011\u300a\u300b\u3014\u3015]|et al|\bdoi\b|://|www\.|according to"
    r"|\.(?:com|org|net|gov|edu)\b|\b(?:stud(?:y|ies)|research\w*|journal|guidelines?|literature"
    r"|papers?|references?|sources?|published|authors?|books?|cite[ds]?"
    r"|(?:reported|described|shown|stated) (?:by|in))\b"
    r"|研究|文献|指南|记载|根据|据报道)|\([^)]*[A-Z][a-z]"
)
_ADVICE = re.compile(
    r"(?i)\b(?:treat|therap|medic(?:at|in)|prescri|recommend|advi[cs]|should|must|ought|suggest"
    r"|consult|surg|drop|ointment|drug|herb|acupunct|remed|cure|dos(?:e|age|ing)|antibiotic|steroid"
    r"|apply|avoid|try\b|take\b|use\b|drink|eat\b|rest\b|need|manage|relie[vf]|compress|tears)"
    r"|治|药|建议|应|宜|忌|服用|针灸|手术|请|滴|敷|需要"
)


class Guarded(NamedTuple):
    text: str
    removed: int


def guard(generated: str, inputs: str, citations: Collection[int]) -> Guarded:
    """The whole sentences that pass, once each. `citations` are the numbers that may be cited."""
    known = _numbers(_CITATION.sub(" ", _plain(inputs)))

    def passes(sentence: str) -> bool:
        cited = {int(n) for group in _CITATION.findall(sentence) for n in group.split(",")}
        rest = _CITATION.sub(" ", sentence)
        return (
            cited <= set(citations)
            and _numbers(rest) <= known
            and not any(c.isnumeric() and not _NUMBER.match(c) and c not in inputs for c in rest)
            and not (_REFERENCE.search(rest) or _ADVICE.search(rest))
        )

    found = (sentence.strip(" \t*#-") for sentence in _SENTENCE.findall(_plain(generated)))
    sentences = list(dict.fromkeys(s for s in found if any(map(str.isalpha, s))))
    kept = list(filter(passes, sentences))
    return Guarded(" ".join(kept), len(sentences) - len(kept))


def _plain(text: str) -> str:
    """Without full-width forms, and without invisible marks that could split a word."""
    shown = (c for c in text if c == "\n" or unicodedata.category(c)[0] != "C")
    return unicodedata.normalize("NFKC", "".join(shown))


def _numbers(text: str) -> set[str]:
    return {re.sub("[ -]", "", number.casefold()) for number in _NUMBER.findall(text)}
