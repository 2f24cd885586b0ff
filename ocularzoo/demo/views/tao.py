"""Five gazes of each eye, with advice on each, and TAO's report."""

import shutil
from collections.abc import Generator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr

from ocularzoo.biomarkers.zone_charts import DEFAULT_CHART, shipped_charts
from ocularzoo.demo import markup
from ocularzoo.demo.views.base import (
    Changes,
    Steps,
    View,
    action_buttons,
    download_button,
    offer,
    weights_key,
)
from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.gazes import GAZES, read_names
from ocularzoo.imaging.resize import shrink_to
from ocularzoo.imaging.sides import EYES
from ocularzoo.imaging.synthetic_eye import EYE_PARTS
from ocularzoo.predict.loading import load_predictor
from ocularzoo.workflows.tao.captures import Capture, read_captures
from ocularzoo.workflows.tao.cascade import Cascade
from ocularzoo.workflows.tao.checks import CHECKS
from ocularzoo.workflows.tao.example import EXAMPLE_MODEL, write_example
from ocularzoo.zoo.entry import Entry

if TYPE_CHECKING:
    from ocularzoo.workflows.tao.pipeline import Pipeline

Slot = tuple[str, str]
# A visitor's files. The same mapping serves all their requests, which may overlap.
Taken = dict[Slot, Path]

_PARTS_MODEL = "eye-parts"
_PREVIEW_PX = 480
_GUIDE = (
    "Photograph one eye at a time, filling most of the frame, with the lids held back. Left and "
    "right are the subject's own, and pictures must not be mirrored."
)
_FRAME = markup.Markup('<iframe class="report" title="Report" sandbox srcdoc="{}"></iframe>')


class TaoView(View):
    title = "Sclera (TAO)"

    def offers(self, entry: Entry) -> bool:
        is_outer = entry.task == "segmentation" and not entry.preprocessing.get("fundus", True)
        return is_outer and not set(entry.classes) <= set(EYE_PARTS)

    def lay_out(self) -> None:
        gr.HTML(markup.note(_GUIDE))
        self.images: dict[Slot, gr.Image] = {}
        self.advice: dict[Slot, gr.HTML] = {}
        for eye in "RL":
            with gr.Row():
                for gaze in GAZES:
                    self._lay_out_slot(eye, gaze)
        with gr.Row():
            with gr.Column():
                hint = "No shipped model has seen a real anomaly, so none is the default."
                model = self.model_menu("Anomaly model", info=hint)
                chart = gr.Radio(shipped_charts(), value=DEFAULT_CHART, label="Zones")
            with gr.Column():
                subject = self.subject = gr.Textbox(
                    label="Subject", placeholder="Optional", max_length=200
                )
                symptoms = self.symptoms = gr.Textbox(
                    label="Stated symptoms", placeholder="Optional", lines=2
                )
            with gr.Column():
                run, example = action_buttons("Write report")
                named = gr.UploadButton(
                    "Upload files named like OD_up.dcm", file_count="multiple", size="md"
                )
                self.page = download_button("Download report")
                self.data = download_button("Download JSON")
        self.status, self.report = gr.HTML(), gr.HTML()
        self.taken = gr.State({})
        self.blank = {
            self.status: "",
            self.report: "",
            self.page: offer(None),
            self.data: offer(None),
        }

        slots = [*self.images.values(), *self.advice.values()]
        for slot, image in self.images.items():
            also = [image, self.advice[slot]]
            self.on(
                [image.input],
                self._taker(slot),
                [image, self.taken],
                also=also,
                api_visibility="private",
            )
        self.on([named.upload], self.add_gazes, [named, self.taken], also=slots)
        filled = self.on(
            [example.click], self.add_example, [self.taken], also=[*slots, model, subject, symptoms]
        )
        inputs = [model, chart, subject, symptoms, self.taken]
        self.on([run.click], self.write_report, inputs, after=filled, scroll_to_output=True)

    def _lay_out_slot(self, eye: str, gaze: str) -> None:
        with gr.Column(min_width=150):
            image = gr.Image(
                label=f"{EYES[eye].capitalize()} eye, {'ahead' if gaze == 'centre' else gaze}",
                sources=["upload", "webcam"],
                webcam_options=gr.WebcamOptions(
                    mirror=False, constraints={"video": {"width": {"ideal": 4096}}}
                ),
                type="filepath",
                height=170,
                buttons=[],
                placeholder="Upload",
                elem_id=f"slot-{eye}-{gaze}",
                elem_classes="slot",
            )
            # Gradio would decode the file in its own way.
            image.preprocess = lambda payload: payload and payload.path
            self.images[eye, gaze], self.advice[eye, gaze] = (
                image,
                gr.HTML(elem_id=f"advice-{eye}-{gaze}"),
            )

    def _taker(self, slot: Slot) -> Any:
        def take(given: str | None, taken: Taken) -> Steps:
            taken.pop(slot, None)
            yield (
                (yield from self._checked(slot, given, taken)) if given else {self.advice[slot]: ""}
            )

        return take

    def _checked(self, slot: Slot, given: str, taken: Taken) -> Generator[Changes, None, Changes]:
        taken.pop(slot, None)
        try:
            rgb = self.read(given)
        except InputError as error:
            return {
                self.images[slot]: None,
                self.advice[slot]: markup.outcome("failed", str(error)),
            }
        taken[slot], entry = self.desk.files.upload(given), self.desk.catalogue.find(_PARTS_MODEL)
        load = partial(load_predictor, entry, device=self.desk.device)
        parts: Any = yield from self.loaded(entry.name, weights_key(entry), load)
        checks = Cascade(parts, None, []).examine(rgb, slot[1], {}).checks
        advice = " ".join(f"{CHECKS[c][0].capitalize()}. {CHECKS[c][1]}" for c in checks)
        return {
            self.images[slot]: self.picture(shrink_to(rgb, _PREVIEW_PX)),
            self.advice[slot]: markup.outcome("flagged" if checks else "ok", advice),
        }

    def add_gazes(self, photographs: list[str], taken: Taken) -> Steps:
        paths = [self.desk.files.upload(path) for path in photographs]
        slots: Taken = {}
        names = read_names([Path(path.name) for path in paths])
        for path, (subject, eye, gaze) in zip(paths, names, strict=True):
            if not (eye and gaze):
                raise InputError(f"{path.name} does not name an eye and a gaze, as OD_up.jpg does")
            if slots.setdefault((eye, gaze), path) != path or subject != names[0].subject:
                raise InputError("The files must be of one subject, and one for each eye and gaze")
        yield (yield from self._filled(slots, taken))

    def _filled(self, slots: Taken, taken: Taken) -> Generator[Changes, None, Changes]:
        changes: Changes = {}
        for slot, path in slots.items():
            changes |= yield from self._checked(slot, str(path), taken)
        return changes

    def add_example(self, taken: Taken) -> Steps:
        captures = read_captures(write_example(self.desk.files.new_folder()))
        slots = {(str(c.eye), str(c.gaze)): c.path for c in captures}
        changes = yield from self._filled(slots, taken)
        yield changes | {
            self.model: EXAMPLE_MODEL,
            self.subject: captures[0].subject,
            self.symptoms: captures[0].symptoms,
        }

    def _load(self, entry: Entry, chart: str) -> "Pipeline":
        from ocularzoo.workflows.tao.pipeline import Pipeline, Settings

        settings = Settings(entry.name, _PARTS_MODEL, chart=chart, device=self.desk.device)
        return Pipeline(settings, self.desk.catalogue.find)

    def write_report(
        self, model: str | None, chart: str, subject: str, symptoms: str, taken: Taken
    ) -> Steps:
        if not taken:
            raise InputError("Add a photograph of at least one gaze first, or try the example")
        if chart not in shipped_charts():
            raise OcularZooError("Choose one of the charts")
        entry, folder, captures = self.entry(model), self.desk.files.new_folder(), []
        for (eye, gaze), path in list(taken.items()):
            copy = folder / f"{eye}_{gaze}{path.suffix}"  # one upload may fill two slots
            shutil.copyfile(self.desk.files.upload(str(path)), copy)
            captures.append(
                Capture(copy, (subject or "").strip() or "UNNAMED", eye, gaze, symptoms or "")
            )
        load = partial(self._load, entry, chart)
        pipeline = yield from self.loaded(entry.name, (weights_key(entry), chart), load)
        out = self.desk.files.new_folder()
        (report,) = pipeline.run(captures, out, root=folder)
        views = [view for eye in report["eyes"].values() for view in eye["views"]]
        doubts = list(report["warnings"])
        if retakes := sum(bool(view["checks"]) for view in views):
            doubts.append(f"{retakes} of {len(views)} gazes are missing or should be taken again")
        page = out / report["page"]
        yield {
            self.status: markup.outcome("flagged" if doubts else "ok", "; ".join(doubts)),
            self.report: _FRAME.format(page.read_text(encoding="utf-8")),
            self.page: offer(page),
            self.data: offer(page.with_suffix(".json")),
        }
