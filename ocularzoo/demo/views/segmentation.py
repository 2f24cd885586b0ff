"""Masks or landmarks of one photograph."""

import io
import zipfile
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import gradio as gr

from ocularzoo.demo import markup
from ocularzoo.demo.examples import example_file
from ocularzoo.demo.views.base import (
    Changes,
    Steps,
    View,
    action_buttons,
    download_button,
    offer,
    upload_box,
    weights_key,
)
from ocularzoo.errors import InputError
from ocularzoo.imaging.mask_png import encode_mask
from ocularzoo.imaging.overlay import class_colours, draw_overlay
from ocularzoo.predict.base import Result
from ocularzoo.predict.loading import TASKS, load_predictor
from ocularzoo.predict.segmentation import Segmentation
from ocularzoo.workflows.cells import as_cells
from ocularzoo.workflows.names import file_name
from ocularzoo.zoo.entry import Entry

_KEY = markup.Markup('<span class="key" style="background: rgb{}"></span>{}')


class _Found(NamedTuple):
    result: Result
    stem: str
    before: str


class SegmentationView(View):
    title = "Segment"
    default_model = "vessels"

    def offers(self, entry: Entry) -> bool:
        return entry.task in TASKS

    def lay_out(self) -> None:
        with gr.Row():
            with gr.Column(scale=2):
                model, photo = self.model_menu(), upload_box("Photograph")
                run, example = action_buttons("Segment")
                self.status = gr.HTML()
                self.classes = gr.CheckboxGroup([], label="Show", visible=False)
                self.threshold = gr.Slider(
                    0.05, 0.95, 0.5, step=0.01, label="Threshold", visible=False
                )
                # Its box takes any number, and none while it is being typed.
                self.threshold.preprocess = lambda value: min(max(value or 0.5, 0.05), 0.95)
                self.download = download_button("Download masks")
            with gr.Column(scale=3):
                self.slider = gr.ImageSlider(
                    label="Before and after",
                    interactive=False,
                    max_height=620,
                    buttons=["fullscreen"],
                )
                self.facts = gr.HTML()
        self.found = self.state()
        self.blank = {
            self.status: "",
            self.slider: None,
            self.facts: "",
            self.download: offer(None),
            self.classes: gr.update(visible=False),
            self.threshold: gr.update(visible=False),
            self.found: None,
        }
        filled = self.fill_on(example, self.example, [model], [photo])
        self.on([run.click], self.segment, [photo, model], after=filled)
        self.on(
            [self.classes.input, self.threshold.input],
            self.adjust,
            [self.found, self.classes, self.threshold],
            fresh=False,
            trigger_mode="always_last",
        )
        self.clear_on(photo.upload, photo.clear, model.input)

    def example(self, model: str) -> str:
        is_fundus = self.entry(model).preprocessing.get("fundus", True)
        return example_file(self.desk.files, "sample" if is_fundus else "drawn_eye")

    def segment(self, photograph: str | None, model: str) -> Steps:
        entry, rgb = self.entry(model), self.read(photograph)
        load = partial(load_predictor, entry, device=self.desk.device)
        predictor = yield from self.loaded(entry.name, weights_key(entry), load)
        result, stem = predictor.predict(rgb), file_name(self.desk.files.upload(photograph).stem)
        found, classes = _Found(result, stem, self.picture(rgb)), list(result.masks)
        yield self._shown(found, classes) | {
            self.status: markup.outcome(result.status, result.reason),
            self.classes: gr.update(choices=classes, value=classes, visible=bool(classes)),
            self.threshold: gr.update(value=entry.threshold, visible=bool(classes)),
            self.found: found,
        }

    def adjust(self, found: _Found | None, classes: list[str], threshold: float) -> Steps:
        if found is None or not isinstance(found.result, Segmentation):
            raise InputError("The result has expired; segment the photograph again")
        yield self._shown(
            found._replace(result=replace(found.result, threshold=threshold)), classes
        )

    def _shown(self, found: _Found, classes: list[str]) -> Changes:
        result, masks = found.result, found.result.masks
        colours = class_colours(masks)
        chosen = {name: mask for name, mask in masks.items() if name in classes}
        after = draw_overlay(result.rgb, chosen, colours=colours) if masks else result.overlay()
        facts = [markup.joined(_KEY.format(colour, name) for name, colour in colours.items())]
        if values := as_cells(result.values):
            rows = [(name, markup.shown(value)) for name, value in values.items()]
            facts.append(markup.table(("Measurement", "Value"), rows))
        if isinstance(result, Segmentation) and result.gates:
            gates = {name.replace("_", " "): weights for name, weights in result.gates.items()}
            facts.append(markup.bars(gates, "Gate weights"))
        return {
            self.slider: (found.before, self.picture(after)),
            self.facts: markup.joined(facts),
            self.download: offer(self._archive(found) if masks else None),
        }

    def _archive(self, found: _Found) -> str:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, mask in found.result.masks.items():
                archive.writestr(f"{found.stem}_{name}.png", encode_mask(mask))
        return self.desk.files.save(f"{found.stem}_masks.zip", content.getvalue())
