"""Which eye a name says that a photograph shows, and whose."""

import re
from collections.abc import Mapping
from pathlib import Path

SIDE_WORDS = {
    **dict.fromkeys(("left", "lefteye", "left eye", "os", "le", "l", "左眼", "左"), "L"),
    **dict.fromkeys(("right", "righteye", "right eye", "od", "re", "r", "右眼", "右"), "R"),
}
_LATIN = "|".join(word.replace(" ", "[ _-]") for word in SIDE_WORDS if word.isascii())
# A word of its own, or one that ends a number as in "Image_01L". "R2" and "3r7" name no side.
_SIDE = re.compile(
    rf"(?:(?<![^\W_])|(?<=\d))(?:{'|'.join(sorted(_LATIN.split('|'), key=len, reverse=True))})"
    r"(?![^\W_])|(?<![^\W_])(?:left|right|os|od)(?=\d)|[左右]眼",
    re.IGNORECASE,
)
_EYES = {"L": "left", "R": "right"}


def split_side(name: str) -> tuple[str, str | None]:
    """The name without its side, and `L`, `R` or None. One that names both sides names none."""
    found = list(_SIDE.finditer(name))
    if len({side_of_word(match[0]) for match in found}) != 1:
        return name, None
    before, after = name[: found[-1].start()], name[found[-1].end() :]
    rest = "_".join(filter(None, (before.strip("_-. ()"), after.strip("_-. ()"))))
    return rest, side_of_word(found[-1][0])


def side_of_word(word: str) -> str | None:
    return SIDE_WORDS.get(re.sub("[_-]", " ", word).replace(".", "").strip().casefold())


def stated_side(path: Path) -> str | None:
    """From the file's name, or from a folder that is named `left`, `OD` or the like."""
    return split_side(path.stem)[1] or side_of_word(path.parent.name)


def side_doubt(seen: str | None, stated: Mapping[str, str | None]) -> str | None:
    """`stated` maps a source, such as `name`, to the side that it gives."""
    against = [source for source, side in stated.items() if seen and side and side != seen]
    if not seen or not against:
        return None
    return (
        f"the picture shows a {_EYES[seen]} eye, but its {' and '.join(against)} "
        f"{'says' if len(against) == 1 else 'say'} otherwise; it may be mirrored or mislabelled"
    )
