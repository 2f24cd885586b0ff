"""What the views share: the server's parts, and how a click becomes work and then a result."""

import inspect
import logging
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np

from ocularzoo.demo import markup
from ocularzoo.demo.catalogue import Catalogue
from ocularzoo.demo.files import Files
from ocularzoo.demo.pool import Pool
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.limits import naming
from ocularzoo.imaging.overlay import OVERLAY_SIDE_PX, encode_jpeg
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.resize import shrink_to
from ocularzoo.predict.runtimes import Device
from ocularzoo.zoo.entry import Entry

# By component, its new value or a `gr.update`.
Changes = dict[Any, Any]
Steps = Iterator[Changes]
_UNSEEN = {"show_progress": "hidden", "api_visibility": "private"}


@dataclass(frozen=True)
class Desk:
    catalogue: Catalogue
    pool: Pool
    files: Files
    device: Device


class View:
    """Lays out a tab as it is made. `blank` holds each output as it is without a result."""

    title: str
    default_model: str | None = None
    status: gr.HTML
    blank: Changes
    model: gr.Dropdown | None = None

    def __init__(self, desk: Desk, entries: Sequence[Entry]) -> None:
        self.desk, self._first_entries = desk, entries
        # Counts a visitor's changes, so that work which they have overtaken shows nothing.
        self._changes = gr.State([0])
        self.lay_out()

    def lay_out(self) -> None:
        raise NotImplementedError

    def offers(self, entry: Entry) -> bool:
        return False

    def choices(self, entries: Sequence[Entry]) -> list[tuple[str, str]]:
        return [(f"{e.name}: {e.summary}", e.name) for e in entries if e.weights and self.offers(e)]

    def model_menu(self, label: str = "Model", **options: Any) -> gr.Dropdown:
        choices = self.choices(self._first_entries)
        self.model = gr.Dropdown(
            choices, value=self.default_model, label=label, filterable=False, **options
        )
        return self.model

    def refreshed(self) -> list[Any]:
        """The components that `on_page_load` changes."""
        return [self.model] if self.model else []

    def on_page_load(self, entries: Sequence[Entry]) -> Changes:
        return {self.model: gr.update(choices=self.choices(entries))} if self.model else {}

    def state(self, first: object = None) -> gr.State:
        """One visitor's, which expires as the uploads do."""
        return gr.State(first, time_to_live=self.desk.files.keep_seconds)

    def entry(self, name: str | None) -> Entry:
        entry = self.desk.catalogue.find(name)
        if not self.offers(entry):
            raise OcularZooError(f"{entry.name} does not belong in this view")
        return entry

    def loaded[Loaded](
        self, label: str, key: Hashable, load: Callable[[], Loaded]
    ) -> Generator[Changes, None, Loaded]:
        """Use it with `yield from`."""
        if key not in self.desk.pool:
            doing = f"Loading {label}. The very first time, that can take a few minutes."
            yield {self.status: markup.working(doing)}
        return self.desk.pool.get(key, load)

    def read(self, given: str | None) -> np.ndarray:
        path = self.desk.files.upload(given)
        with naming(path.name):
            return read_photo(path).rgb

    def picture(self, rgb: np.ndarray) -> str:
        return self.desk.files.save("picture.jpg", encode_jpeg(shrink_to(rgb, OVERLAY_SIDE_PX)))

    def on(
        self,
        triggers: Sequence[Any],
        work: Callable[..., Steps],
        inputs: Sequence[Any],
        *,
        after: Any = None,
        fresh: bool = True,
        overtakable: bool = True,
        also: Sequence[Any] = (),
        **options: Any,
    ) -> Any:
        """`work` yields changes to the outputs and to `also`. A fault becomes a plain message.

        It also runs `after` another event has succeeded. `fresh` work clears the last result
        first, and overtakes what is under way: no result may stand beside another's photograph.
        """
        start = self.blank if fresh else {}

        def steps(*arguments: Any) -> Steps:
            if fresh:
                yield {self.status: markup.working("Working")}
            try:
                yield from work(*arguments)
            except OcularZooError as error:
                message = str(error).replace(f"{self.desk.files.folder}/", "")
                yield {self.status: markup.outcome("failed", message)}
            except Exception:
                logging.getLogger("ocularzoo").exception("%s failed", work.__name__)
                yield {self.status: markup.outcome("failed", "The server's log says why")}

        def guarded(count: list[int], *arguments: Any) -> Steps:
            began = count[0] = count[0] + fresh
            for changes in steps(*arguments):
                if overtakable and count[0] != began:
                    yield {self.status: gr.skip()}  # Gradio sends the last step once more
                    return
                yield start | changes

        # Gradio names an endpoint's parameters after these.
        first = inspect.Parameter("count", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        signature = inspect.Signature([first, *inspect.signature(work).parameters.values()])
        guarded.__signature__ = signature  # type: ignore[attr-defined]
        wiring = (guarded, [self._changes, *inputs], [*self.blank, *also])
        listener = {"show_progress": "hidden", "concurrency_id": work.__name__, **options}
        event = gr.on(triggers, *wiring, api_name=work.__name__, **listener)
        if after:
            after.success(*wiring, **listener, api_visibility="private")
        return event

    def clear_on(self, *triggers: Any) -> Any:
        """Clear the result, and overtake any that is under way."""

        def clear(count: list[int]) -> Changes:
            count[0] += 1
            return self.blank

        return gr.on(triggers, clear, [self._changes], list(self.blank), queue=False, **_UNSEEN)

    def fill_on(
        self, button: gr.Button, fill: Callable[..., Any], inputs: Any, outputs: Any
    ) -> Any:
        """An example's first step, for the work to run `after`."""
        return self.clear_on(button.click).then(fill, inputs, outputs, **_UNSEEN)


def upload_box(label: str, **options: Any) -> gr.File:
    """Not a `gr.Image`, which would refuse DICOM, and decode the rest in its own way."""
    return gr.File(label=label, height=130, **options)


def download_button(label: str) -> gr.DownloadButton:
    return gr.DownloadButton(label, interactive=False, size="md")


def offer(path: Path | str | None) -> Any:
    """For a download button."""
    return gr.update(value=path and str(path), interactive=bool(path))


def action_buttons(verb: str) -> tuple[gr.Button, gr.Button]:
    with gr.Row():
        return gr.Button(verb, variant="primary", min_width=120), gr.Button(
            "Example", min_width=120
        )


def weights_key(entry: Entry) -> Hashable:
    return entry.name, entry.weights
