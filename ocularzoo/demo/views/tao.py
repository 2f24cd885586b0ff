"""Five gazes of each eye, with advice on each, and TAO's report."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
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
_PARTS_MODEL = "eye-parts"
_PREVIEW_PX = 480
_EXAMPLE = "the example"
_GUIDE = (
    "Photograph one eye at a time, filling most of the frame, with the lids held back. Left and "
    "right are the subject's own, and pictures must not be mirrored."
)
_FRAME = markup.Markup('<iframe class="report" title="Report" sandbox srcdoc="{}"></iframe>')


@dataclass
class Taken:
    """A visitor's photographs, whose `owner` is a subject in their names, if any.

    All the visitor's requests share it, and they may overlap.
    """

    photos: dict[Slot, Path] = field(default_factory=dict)
    previews: set[str] = field(default_factory=set)
    owner: str = ""


class TaoView(View):
    title = "Sclera (TAO)"

    def offers(self, entry: Entry) -> bool:
        is_outer = entry.task == "segmentation" and not entry.preprocessing.get("fundus", True)
        return is_outer and not set(entry.classes) <= set(EYE_PARTS)

    def lay_out(self) -> None:
        gr.HTML(markup.note(_GUIDE))
        self.images: dict[Slot, gr.Image] = {}
        self.advice: dict[Slot, gr.HTML] = {}
        self.other_files: dict[Slot, gr.UploadButton] = {}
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
                    "", label="Subject", placeholder="Optional", max_length=200
                )
                symptoms = self.symptoms = gr.Textbox(
                    "", label="Stated symptoms", placeholder="Optional", lines=2
                )
            with gr.Column():
                run, example = action_buttons("Write report")
                named = gr.UploadButton(
                    "Upload files named like OD_up.dcm", file_count="multiple", size="md"
                )
                anew = gr.Button("New subject", size="md")
                self.page = download_button("Download report")
                self.data = download_button("Download JSON")
        self.status, self.report = gr.HTML(), gr.HTML()
        self.taken = self.state(Taken())
        self.blank = {
            self.status: "",
            self.report: "",
            self.page: offer(None),
            self.data: offer(None),
        }

        also = [*self.images.values(), *self.advice.values(), model, subject, symptoms]
        filling = partial(self.on, also=also, overtakable=False)
        for slot, image in self.images.items():
            private: dict[str, Any] = {"api_visibility": "private", "trigger_mode": "multiple"}
            filling([image.input], self._taker(slot), [image, self.taken], **private)
            other = self.other_files[slot]
            filling([other.upload], self._taker(slot), [other, self.taken], **private)
            filling([image.clear], self._emptier(slot), [self.taken], **private)
        filling([named.upload], self.add_gazes, [named, self.taken])
        filling([anew.click], self.new_subject, [self.taken])
        filled = filling([example.click], self.add_example, [self.taken])
        inputs = [model, chart, subject, symptoms, self.taken]
        self.on([run.click], self.write_report, inputs, after=filled, scroll_to_output=True)
        self.clear_on(model.input, chart.input, subject.input, symptoms.input)

    def _lay_out_slot(self, eye: str, gaze: str) -> None:
        with gr.Column(min_width=200):
            image = gr.Image(
                label=f"{EYES[eye].capitalize()} eye: look {'ahead' if gaze == 'centre' else gaze}",
                sources=["upload", "webcam"],
                webcam_options=gr.WebcamOptions(
                    mirror=False, constraints={"video": {"width": {"ideal": 4096}}}
                ),
                type="filepath",
                height=170,
                buttons=[],
                placeholder="Upload",
                elem_id=f"slot-{eye}-{gaze}",
            )
            # Gradio would decode the file in its own way.
            image.preprocess = lambda payload: payload and payload.path
            self.images[eye, gaze] = image
            # The box takes only what the browser counts as a picture.
            self.other_files[eye, gaze] = gr.UploadButton(
                "DICOM or other file", size="sm", elem_id=f"other-{eye}-{gaze}"
            )
            self.advice[eye, gaze] = gr.HTML(elem_id=f"advice-{eye}-{gaze}")

    def _taker(self, slot: Slot) -> Callable[..., Steps]:
        def take(given: str | None, taken: Taken) -> Steps:
            # As a slot is emptied, Gradio may report the picture that it showed as new input.
            is_new = given and given not in taken.previews
            yield from self._fill({slot: given}, "", taken) if given and is_new else [self.blank]

        return take

    def _emptier(self, slot: Slot) -> Callable[..., Steps]:
        def empty(taken: Taken) -> Steps:
            taken.photos.pop(slot, None)
            yield {self.images[slot]: None, self.advice[slot]: ""}

        return empty

    def new_subject(self, taken: Taken) -> Steps:
        taken.photos, taken.owner = {}, ""
        texts = (*self.advice.values(), self.subject, self.symptoms)
        yield dict.fromkeys(self.images.values()) | dict.fromkeys(texts, "")

    def _fill(self, files: Mapping[Slot, str], owner: str, taken: Taken) -> Steps:
        """The slots are first emptied if these are another's than those that they hold."""
        changes: Changes = {}
        if owner != taken.owner and (owner or taken.owner == _EXAMPLE):
            changes = next(self.new_subject(taken)) | {self.subject: owner}
            taken.owner = owner
        paths = {slot: self.desk.files.upload(given) for slot, given in files.items()}
        taken.photos |= paths
        entry = self.desk.catalogue.find(_PARTS_MODEL)
        load = partial(load_predictor, entry, device=self.desk.device)
        parts: Any = yield from self.loaded(entry.name, weights_key(entry), load)
        for slot, path in paths.items():
            preview, advice = self._checked(Cascade(parts, None, []), path, slot[1])
            if taken.photos.get(slot) is path:  # and was not replaced meanwhile
                changes |= {self.images[slot]: preview, self.advice[slot]: advice}
                if preview:
                    taken.previews.add(preview)
                else:
                    del taken.photos[slot]
        yield self.blank | changes

    def _checked(self, cascade: Cascade, path: Path, gaze: str) -> tuple[str | None, str]:
        """A preview, unless the file cannot be read, and the advice."""
        try:
            rgb = self.read(str(path))
        except InputError as error:
            return None, markup.outcome("failed", str(error))
        checks = cascade.examine(rgb, gaze, {}).checks
        advice = " ".join(f"{CHECKS[code][0].capitalize()}. {CHECKS[code][1]}" for code in checks)
        outcome = markup.outcome("flagged" if checks else "ok", advice, ok="Usable.")
        return self.picture(shrink_to(rgb, _PREVIEW_PX)), outcome

    def add_gazes(self, photographs: list[str], taken: Taken) -> Steps:
        files: dict[Slot, str] = {}
        names = read_names([Path(Path(given).name) for given in photographs])
        for given, (subject, eye, gaze) in zip(photographs, names, strict=True):
            if not (eye and gaze):
                raise InputError(f"{Path(given).name} names no eye and gaze, as OD_up.jpg does")
            if files.setdefault((eye, gaze), given) != given or subject != names[0].subject:
                raise InputError("The files must be of one subject, and one for each eye and gaze")
        yield from self._fill(files, names[0].subject if names else "", taken)

    def add_example(self, taken: Taken) -> Steps:
        captures = read_captures(write_example(self.desk.files.new_folder()))
        files = {(str(own.eye), str(own.gaze)): str(own.path) for own in captures}
        stated = {self.subject: captures[0].subject, self.symptoms: captures[0].symptoms}
        for changes in self._fill(files, _EXAMPLE, taken):
            yield changes | stated | {self.model: EXAMPLE_MODEL}

    def _load(self, entry: Entry, chart: str) -> Pipeline:
        from ocularzoo.workflows.tao.pipeline import Pipeline, Settings

        settings = Settings(entry.name, _PARTS_MODEL, chart=chart, device=self.desk.device)
        return Pipeline(settings, self.desk.catalogue.find)

    def write_report(
        self, model: str | None, chart: str, subject: str, symptoms: str, taken: Taken
    ) -> Steps:
        if not taken.photos:
            raise InputError("Add a photograph of at least one gaze; any earlier ones have expired")
        if chart not in shipped_charts():
            raise OcularZooError("Choose one of the charts")
        entry, folder, captures = self.entry(model), self.desk.files.new_folder(), []
        for (eye, gaze), path in list(taken.photos.items()):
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
