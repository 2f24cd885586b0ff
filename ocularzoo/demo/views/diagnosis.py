"""A patient's probabilities from both eyes, and what speaks for a class."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import gradio as gr

from ocularzoo.demo import markup
from ocularzoo.demo.examples import example_file, is_sample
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
from ocularzoo.imaging.heatmap import draw_evidence
from ocularzoo.imaging.sides import EYES
from ocularzoo.imaging.tables import write_csv
from ocularzoo.predict.base import Scene
from ocularzoo.workflows.cells import as_cells
from ocularzoo.workflows.results import RESULTS
from ocularzoo.zoo.entry import ODIR_NAMES, Entry

if TYPE_CHECKING:
    from collections.abc import Generator

    from ocularzoo.predict.diagnosis import Diagnoser, Diagnosis

_SIDES = tuple(EYES.values())


class _Case(NamedTuple):
    model: str
    diagnosis: Diagnosis
    scenes: dict[str, Scene]


class DiagnosisView(View):
    title = "Diagnose"
    default_model = "binext"

    def offers(self, entry: Entry) -> bool:
        return entry.is_two_eye

    def lay_out(self) -> None:
        with gr.Row():
            with gr.Column(scale=2):
                model = self.model_menu()
                left, right = (upload_box(f"{side.capitalize()} eye") for side in _SIDES)
                run, example = action_buttons("Diagnose")
                self.status = gr.HTML()
                self.download = download_button("Download CSV")
            with gr.Column(scale=3):
                self.bars = gr.HTML(markup.note("One eye may be missing."))
                self.explained = gr.Radio(
                    [],
                    label="Show Grad-CAM for",
                    info="It fades with the probability.",
                    visible=False,
                )
                with gr.Row():
                    self.pictures = {
                        side: gr.Image(
                            label=f"{side.capitalize()} eye",
                            interactive=False,
                            buttons=["fullscreen"],
                            height=300,
                        )
                        for side in _SIDES
                    }
        self.case = self.state()
        self.blank = {
            self.status: "",
            self.bars: "",
            self.download: offer(None),
            **dict.fromkeys(self.pictures.values()),
            self.explained: gr.update(visible=False),
            self.case: None,
        }
        filled = self.fill_on(example, self.example, [], [left, right])
        self.on([run.click], self.diagnose, [left, right, model], after=filled)
        inputs = [self.case, self.explained]
        self.on(
            [self.explained.input], self.explain, inputs, fresh=False, trigger_mode="always_last"
        )
        self.clear_on(left.upload, left.clear, right.upload, right.clear, model.input)

    def example(self) -> tuple[str, str]:
        files = self.desk.files
        return example_file(files, "sample"), example_file(files, "sample_mirrored")

    def _diagnoser(self, model: str) -> Generator[Changes, None, Diagnoser]:
        from ocularzoo.predict.diagnosis import load_diagnoser

        entry = self.entry(model)
        load = partial(load_diagnoser, entry, device=self.desk.device)
        return self.loaded(entry.name, weights_key(entry), load)

    def diagnose(self, left: str | None, right: str | None, model: str) -> Steps:
        given = {side: path for side, path in zip(_SIDES, (left, right), strict=True) if path}
        if not given:
            raise InputError("Upload a photograph of at least one eye first, or try the example")
        if len({is_sample(self.desk.files.upload(path)) for path in given.values()}) > 1:
            raise InputError("One eye is still that of the example; remove or replace it")
        scenes = {side: Scene(self.read(path)) for side, path in given.items()}
        diagnoser = yield from self._diagnoser(model)
        found = diagnoser.predict(
            *(scenes[side].rgb if side in scenes else None for side in _SIDES)
        )
        names = _names(diagnoser.entry)
        parts = {"Patient": found.probabilities, "Left eye": found.left, "Right eye": found.right}
        columns = {
            title: {names[name]: chance for name, chance in chances.items()}
            for title, chances in parts.items()
            if chances
        }
        row = {f"{side}_file": self.desk.files.upload(path).name for side, path in given.items()}
        row |= {
            "status": found.status,
            "reason": found.reason,
            **as_cells(found.values),
            "model": model,
        }
        table = self.desk.files.new_folder() / RESULTS
        write_csv(table, list(row), [row])
        yield {
            self.status: markup.outcome(found.status, found.reason),
            self.bars: markup.bars(columns, "Probability") + markup.limits(diagnoser.entry),
            self.download: offer(table),
            self.explained: gr.update(
                choices=[(v, k) for k, v in names.items()], value=None, visible=True
            ),
            self.case: _Case(model, found, scenes),
            **{self.pictures[side]: self.picture(scene.rgb) for side, scene in scenes.items()},
        }

    def explain(self, case: _Case | None, class_name: str) -> Steps:
        if case is None:
            raise InputError("The result has expired; diagnose the photographs again")
        diagnoser, found = (yield from self._diagnoser(case.model)), case.diagnosis
        yield {self.status: markup.working("Computing Grad-CAM")}
        with self.desk.pool.loading:  # its first use builds the network again, in PyTorch
            maps = diagnoser.gradcam(found, class_name)
        self.desk.pool.trim()
        changes: Changes = {self.status: markup.outcome(found.status, found.reason)}
        for side, heat in maps.items():
            scene, chance = case.scenes[side], getattr(found, side)[class_name]
            picture = draw_evidence(scene.rgb, scene.fov, heat, side, chance)
            changes[self.pictures[side]] = self.picture(picture)
        yield changes


def _names(entry: Entry) -> dict[str, str]:
    is_odir = entry.classes == list(ODIR_NAMES)
    return {name: ODIR_NAMES[name] if is_odir else name for name in entry.classes}
