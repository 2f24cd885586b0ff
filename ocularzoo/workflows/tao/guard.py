"""Keep from a report each generated sentence that invents a citation or a number, or advises.

No list of forbidden words could hold every source and number, so a sentence may use only the words
of the model's inputs and a small neutral vocabulary.
"""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

_SENTENCE = re.compile(r"(?:[^.!?\u3002\n]|\.(?=\S| [a-z]))+[.!?\u3002]+(?: ?\[[^\]\n]*\]\.?)*")
_CITATION = re.compile(r"\[ *([0-9]{1,3}(?: *, *[0-9]{1,3})*) *\]")
# With its unit, so that "3 o'clock" in the inputs does not vouch for "3%" or "3 mm". A number in
# words, or in Chinese, is taken with what follows it for the same reason.
_NUMBER = re.compile(
    r"(?i)[-+<>]?\d+(?:[.,:/-]\d+)*(?: ?(?:%|o'clock|[mcμ]m\b|year|month|week|day|time)|[^\W\d])?"
    r"|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w{4,5}ty"
    r"|hundred|thousand|half|twice)\b[ -]?\w*|[\u3007零一二两三四五六七八九十百千万亿半]+."
)
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+|[^\w\s.,:;!?()'\"%\u3001\u3002-]")
_NEUTRAL = """
    a about across additional additionally affect all along also amount an and another any appear
    are area around as at be been between black both but by can centre center color colour
    concentrate contain cover coverage data describe detect different display each either eye few
    find finding follow for found from gaze give had has have high higher highest however image in
    include indicate inferior iris is it its large larger largest left less little locate location
    low lower lowest main mainly mark measure measurement more most mostly nasal near neither no
    none nor not note observe of on only or other out over overall part partly patient percentage
    person photograph picture place portion present pupil red region report respectively result
    right ring same sclera score see seen several share show shown side similar slightly small
    smaller some specifically spot state subject summary superior symptom temporal than that the
    their there these they this those to total toward under unseen various vessel view visible was
    were where whereas which while white with within yellow zone
"""
# These may stand in a passage, or among the symptoms.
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
    given = _CITATION.sub(" ", _plain(inputs))
    numbers, words = _numbers(given), _stems(f"{given} {_NEUTRAL}")

    def passes(sentence: str) -> bool:
        cited = {int(n) for group in _CITATION.findall(sentence) for n in group.split(",")}
        rest = _CITATION.sub(" ", sentence)
        return (
            cited <= set(citations)
            and _numbers(rest) <= numbers
            and _stems(rest) <= words
            and not _ADVICE.search(rest)
        )

    found = (sentence.strip(" \t*#-") for sentence in _SENTENCE.findall(_plain(generated)))
    sentences = list(dict.fromkeys(s for s in found if any(map(str.isalpha, s))))
    kept = list(filter(passes, sentences))
    return Guarded(" ".join(kept), len(sentences) - len(kept))


def _plain(text: str) -> str:
    """Without full-width forms, and without invisible marks that could split a word."""
    shown = (c for c in text if c == "\n" or unicodedata.category(c)[0] != "C")
    return unicodedata.normalize("NFKC", "".join(shown)).replace("\u2019", "'")


def _numbers(text: str) -> set[str]:
    return {number.casefold().replace(" ", "") for number in _NUMBER.findall(text)}


def _stems(text: str) -> set[str]:
    """Of its words, Chinese characters and uncommon signs."""
    return {
        re.sub(r"(?<=...)(?:e?s|ed|ing|e)$", "", word) for word in _WORD.findall(text.casefold())
    }
