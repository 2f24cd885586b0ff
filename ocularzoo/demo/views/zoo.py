"""Every model, with its card."""

from collections.abc import Sequence

import gradio as gr
from markdown_it import MarkdownIt
from markupsafe import Markup

from ocularzoo.demo import markup
from ocularzoo.demo.views.base import Changes, View
from ocularzoo.zoo.cards import headline_figures, model_card, usage
from ocularzoo.zoo.entry import Entry

_ROW = Markup(
    '<details class="model"><summary><b>{0.name}</b>'
    '<span class="badge {0.status}">{0.status}</span><span>{3}</span>'
    '<span class="note">{1}</span></summary><div class="card">{2}</div></details>'
)
_HEAD = Markup(
    '<div class="model head"><b>Model</b><b>Status</b><b>What it is</b>'
    "<b>Measured, or how to train it</b></div>"
)
_GUIDE = (
    "Click a model for its card. A recipe has no weights: train it, and give the demo its "
    "checkpoint with --checkpoint NAME=FILE."
)
# A card may come from anyone, so it gets no HTML, links or pictures.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "image", "autolink"])
)


class ZooView(View):
    title = "Zoo"

    def lay_out(self) -> None:
        gr.HTML(markup.note(_GUIDE))
        self.table = gr.HTML(_table(self._first_entries), elem_id="zoo")

    def refreshed(self) -> list[gr.HTML]:
        return [self.table]

    def on_page_load(self, entries: Sequence[Entry]) -> Changes:
        return {self.table: _table(entries)}


def _table(entries: Sequence[Entry]) -> Markup:
    return _HEAD + markup.joined(map(_row, sorted(entries, key=lambda entry: not entry.weights)))


def _row(entry: Entry) -> Markup:
    figures = (
        headline_figures(entry) if entry.weights else Markup("<code>{}</code>").format(usage(entry))
    )
    return _ROW.format(
        entry, figures, Markup(_MARKDOWN.render(model_card(entry))), entry.summary.replace("`", "")
    )
