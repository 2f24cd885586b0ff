"""A conversation about one photograph."""

import html
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import gradio as gr

from ocularzoo.demo import markup
from ocularzoo.demo.examples import example_file, is_sample
from ocularzoo.demo.views.base import (
    Steps,
    View,
    action_buttons,
    download_button,
    offer,
    upload_box,
    weights_key,
)
from ocularzoo.imaging.tables import write_csv
from ocularzoo.workflows.cells import Row, as_cells
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.options import DEFAULT_QUESTION, checked_options

if TYPE_CHECKING:
    from ocularzoo.predict.answering import Answerer, Chat

_MAP_NOTE = "The map shows where the model leans on its fundus expert. It does not mark lesions."


@dataclass(eq=False)
class _Conversation:
    """`turns` are as the model reads them, and `rows` as the table and the page show them."""

    photograph: Path
    model: str
    turns: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def messages(self, *pending: str) -> list[dict[str, str]]:
        texts = [row[column] for row in self.rows for column in ("question", "answer")]
        roles = ("user", "assistant")  # even without Markdown, Gradio takes their text as HTML
        return [
            {"role": roles[i % 2], "content": html.escape(t)}
            for i, t in enumerate([*texts, *pending])
        ]


class _Loaded(NamedTuple):
    """A chat holds its model, so it is kept here and not by the visitor, and is evicted with it."""

    answerer: Answerer
    chats: WeakKeyDictionary[_Conversation, Chat]


class QuestionView(View):
    title = "Ask"
    default_model = "eyexin-small"

    def offers(self, entry: Entry) -> bool:
        return entry.answers_questions

    def lay_out(self) -> None:
        with gr.Row():
            with gr.Column(scale=2):
                model, photo = self.model_menu(), upload_box("Photograph")
                question = gr.Textbox(DEFAULT_QUESTION, label="Question", max_length=10_000)
                options = gr.Textbox(
                    "",
                    label="Options",
                    placeholder="Optional: one to a line",
                    lines=3,
                    max_length=30_000,
                )
                run, example = action_buttons("Ask")
                self.status = gr.HTML()
                self.download = download_button("Download answers")
            with gr.Column(scale=3):
                self.chat = gr.Chatbot(
                    label="Conversation",
                    height=260,
                    render_markdown=False,
                    buttons=[],
                    group_consecutive_messages=False,
                )
                self.bars = gr.HTML()
                self.heatmap = gr.Image(
                    label="Fusion heatmap", interactive=False, buttons=["fullscreen"], height=320
                )
                gr.HTML(markup.note(_MAP_NOTE))
        self.conversation = self.state()
        self.blank = {
            self.status: "",
            self.chat: [],
            self.bars: "",
            self.heatmap: None,
            self.download: offer(None),
            self.conversation: None,
        }
        filled = self.fill_on(example, self.example, [], [photo, question, options])
        inputs = [photo, question, options, model, self.conversation]
        self.on([run.click, question.submit], self.ask, inputs, fresh=False, after=filled)
        self.clear_on(photo.upload, photo.clear, model.input, self.chat.clear)

    def example(self) -> tuple[str, str, str]:
        return example_file(self.desk.files, "sample"), DEFAULT_QUESTION, ""

    def _load(self, entry: Entry) -> _Loaded:
        from ocularzoo.predict.answering import load_answerer  # which imports PyTorch

        return _Loaded(load_answerer(entry, device=self.desk.device), WeakKeyDictionary())

    def ask(
        self,
        photograph: str | None,
        question: str,
        options: str,
        model: str,
        talk: _Conversation | None = None,
    ) -> Steps:
        entry, path = self.entry(model), self.desk.files.upload(photograph)
        choices = checked_options(line for line in (options or "").splitlines() if line.strip())
        if talk is None or (talk.photograph, talk.model) != (path, model):
            talk = _Conversation(path, model)
            yield self.blank | {self.conversation: talk}
        yield {
            self.chat: talk.messages(question),
            self.bars: "",
            self.status: markup.working("Reading"),
        }
        answerer, chats = yield from self.loaded(
            model, weights_key(entry), partial(self._load, entry)
        )
        if talk not in chats:
            chats[talk] = answerer.chat(self.read(photograph))
        chat, written = chats[talk], ""
        chat.turns = talk.turns
        if choices:
            chat.ask(question, choices)
        else:
            for piece in chat.stream(question):
                written += piece
                yield {
                    self.chat: talk.messages(question, written),
                    self.status: markup.working("Writing"),
                }
        assert chat.last is not None
        answer, talk.turns = chat.last, chat.turns
        row = {"file": path.name, "status": answer.status, "reason": answer.reason}
        talk.rows.append(row | {"question": question, **as_cells(answer.values), "model": model})
        table = self.desk.files.new_folder() / "answers.csv"
        write_csv(table, list({column: None for row in talk.rows for column in row}), talk.rows)
        chances = {"Share among these options; not calibrated": answer.probabilities}
        truth = "This sample is a healthy eye, so any disease that the model names is its error."
        changes = {
            self.status: markup.outcome(answer.status, answer.reason)
            + (markup.note(truth) if is_sample(path) else ""),
            self.chat: talk.messages(),
            self.bars: markup.joined(
                [markup.bars(chances, "Option") if choices else "", markup.limits(entry)]
            ),
            self.download: offer(table),
        }
        yield changes
        if len(talk.rows) == 1 and "fusion" in (maps := chat.maps()).kinds:
            yield changes | {self.heatmap: self.picture(maps.heatmap("fusion"))}
