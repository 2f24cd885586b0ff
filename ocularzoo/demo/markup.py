"""Pieces of HTML, in which any text stays text."""

from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from ocularzoo.zoo.entry import Entry

_TITLES = {"flagged": "Take care:", "failed": "That did not work:"}


def joined(parts: Iterable[str]) -> Markup:
    return Markup("").join(parts)


def outcome(status: str, reason: str = "", ok: str = "Done.") -> Markup:
    """`status` is `ok`, `flagged` or `failed`."""
    sentence = reason and reason.rstrip(".") + "."
    page = Markup('<p class="outcome {}" role="status"><b>{}</b> <span>{}</span></p>')
    return page.format(status, _TITLES.get(status, ok), sentence)


def working(doing: str) -> Markup:
    return Markup('<p class="outcome busy" role="status">{}<progress></progress></p>').format(doing)


def note(text: str) -> Markup:
    return Markup('<p class="note">{}</p>').format(text)


def limits(entry: Entry) -> Markup:
    """The first from its card."""
    return note(" ".join(entry.limits[:2]).replace("`", ""))


def table(header: Sequence[object], rows: Iterable[Sequence[object]], kind: str = "") -> Markup:
    def line(tag: str, cells: Sequence[object]) -> Markup:
        cell = Markup(f"<{tag}>{{}}</{tag}>")
        return Markup("<tr>{}</tr>").format(joined(map(cell.format, cells)))

    return Markup('<table class="plain {}"><thead>{}</thead><tbody>{}</tbody></table>').format(
        kind, line("th", header), joined(line("td", cells) for cells in rows)
    )


def bars(columns: Mapping[str, Mapping[str, float]], corner: str = "") -> Markup:
    """Shares from 0 to 1, by column and then by row."""
    bar = Markup('<div class="bar"><i style="width: {0:.1%}"></i><span>{0:.1%}</span></div>')
    names = next(iter(columns.values()))
    rows = ([name, *(bar.format(shares[name]) for shares in columns.values())] for name in names)
    return table([corner, *columns], rows, "bars")


def shown(value: object) -> str:
    """A table's cell to four digits; one that is empty was not measurable."""
    if value is None or value == "" or value != value:
        return "not measurable"
    return f"{value:.4g}" if isinstance(value, float) and abs(value) < 10**4 else str(value)
