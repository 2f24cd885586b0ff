"""Which eye a name says that a photograph shows, and whose."""

import re
import string
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from ocularzoo.errors import InputError

SIDE_WORDS = {
    **dict.fromkeys(("left", "lefteye", "left eye", "os", "le", "l", "左眼", "左"), "L"),
    **dict.fromkeys(("right", "righteye", "right eye", "od", "re", "r", "右眼", "右"), "R"),
}
_BEFORE, _AFTER = r"(?<![^\W\d_])", r"(?![^\W\d_])"  # no letter on that side
_CLEAR_SIDE = re.compile(
    rf"(?i:{_BEFORE}(?:(?:left|right)(?:[ _-]?eye)?|o[sd]|[左右]){_AFTER})|[左右]眼"
    r"|(?<=[a-z])(?:Left|Right)(?:Eye)?(?![a-z])"
)
# These count only where no clear word does: not in "R2", "3r7", "re-take" or "Anna L. Smith".
_SHORT_SIDE = re.compile(rf"{_BEFORE}(?:[LR]E|[LRlr])(?![^\W_]|\. )")
_DATE_AND_TIME = re.compile(r"^((?:19|20)\d\d(?:[-_.]?\d\d){2})[-_ T]?\d\d(?:[-_.]?\d\d){1,2}$")
EYES = {"L": "left", "R": "right"}
_HALF_WIDTH = {ord(sign) + 0xFEE0: sign for sign in string.ascii_letters + string.digits + "-_"}


def patient_id(typed: str) -> str:
    """Full-width digits, or accents stored apart from their letters, make no second person."""
    return unicodedata.normalize("NFC", typed).translate(_HALF_WIDTH)


def split_side(name: str) -> tuple[str, str | None]:
    """The name without its side, and `L`, `R` or None. One that names both sides names none."""
    found = list(_CLEAR_SIDE.finditer(name)) or list(_SHORT_SIDE.finditer(name))
    if len({side_of_word(match[0]) for match in found}) != 1:
        return name, None
    before, after = (
        part.strip("_-. ()") for part in (name[: found[-1].start()], name[found[-1].end() :])
    )
    if before:  # the two eyes of one visit are minutes apart
        after = _DATE_AND_TIME.sub(r"\1", after)
    return "_".join(filter(None, (before, after))), side_of_word(found[-1][0])


def before_side(name: str) -> str | None:
    """What a name has before its side; None if it names no side."""
    found = _CLEAR_SIDE.search(name) or _SHORT_SIDE.search(name)
    return name[: found.start()].strip("_-. ()") if found and split_side(name)[1] else None


def side_of_word(word: str) -> str | None:
    plain = unicodedata.normalize("NFKC", word).replace(".", "")
    return SIDE_WORDS.get(re.sub("[_-]", " ", plain).strip().casefold())


def stated_side(path: Path) -> str | None:
    """From the file's name, or from a folder that is named `left`, `OD` or the like."""
    return split_side(path.stem)[1] or side_of_word(path.parent.name)


def table_side(path: Path, cell: str | None) -> str | None:
    """Raises InputError for a filled cell that names no side."""
    if cell and not side_of_word(cell):
        raise InputError(f"The table gives the eye of {path} as {cell!r}; write L, R, OS or OD")
    return side_of_word(cell or "")


def first_side(stated: Mapping[str, str | None]) -> str | None:
    return next(filter(None, stated.values()), None)


def side_doubt(seen: str | None, stated: Mapping[str, str | None]) -> str | None:
    """`stated` maps a source, such as `name`, to the side that it gives."""
    against = [source for source, side in stated.items() if seen and side and side != seen]
    if not seen or not against:
        return None
    return (
        f"the picture shows a {EYES[seen]} eye, but its {' and '.join(against)} "
        f"{'says' if len(against) == 1 else 'say'} otherwise; it may be mirrored or mislabelled"
    )
