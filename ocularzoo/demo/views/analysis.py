"""Biomarkers of one fundus photograph or many."""

import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gradio as gr

from ocularzoo.biomarkers.columns import typed_scale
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
)
from ocularzoo.errors import InputError
from ocularzoo.imaging.folders import is_litter, list_files
from ocularzoo.imaging.sides import EYES
from ocularzoo.threads import default_workers
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.results import RESULTS

MOST_PHOTOGRAPHS = 200
_HEADLINE = {
    "laterality": "Eye",
    "quality": "Image quality, from 0 to 1",
    "cdr_vertical": "Vertical cup-to-disc ratio",
    "cdr_horizontal": "Horizontal cup-to-disc ratio",
    "disc_diameter_px": "Disc diameter",
    "crae_px": "Central retinal artery equivalent (CRAE)",
    "crve_px": "Central retinal vein equivalent (CRVE)",
    "avr": "Artery-to-vein ratio (AVR)",
    "vessel_width_px": "Mean vessel width",
    "vessel_density": "Vessel density, as a share of the field",
    "vessel_fractal_dimension": "Fractal dimension",
    "vessel_tortuosity": "Tortuosity, as arc over chord",
}
_KEY = (
    "Arteries are red, veins blue, the disc green and the cup cyan. The rings bound zone B, and "
    "the cross marks the fovea. The CSV has every measurement."
)


class _Cohort(NamedTuple):
    out: Path
    rows: dict[str, Row]


class AnalysisView(View):
    title = "Measure"

    def lay_out(self) -> None:
        with gr.Row():
            with gr.Column(scale=2):
                photos = upload_box("Fundus photographs", file_count="multiple")
                scale = gr.Textbox(
                    "", label="Microns per pixel", placeholder="Optional, such as 6.5"
                )
                run, example = action_buttons("Measure")
                self.status = gr.HTML()
                self.chosen = gr.Dropdown([], label="Photograph", visible=False, filterable=False)
                self.values = gr.HTML()
                with gr.Row():
                    self.table = download_button("Download CSV")
                    self.report = download_button("Download report")
            with gr.Column(scale=3):
                self.overlay = gr.Image(
                    label="Zones and landmarks",
                    interactive=False,
                    buttons=["fullscreen"],
                    height="min(620px, 85vw)",
                )
                gr.HTML(markup.note(_KEY))
        self.cohort = self.state()
        self.blank = {
            self.status: "",
            self.overlay: None,
            self.values: "",
            self.table: offer(None),
            self.report: offer(None),
            self.chosen: gr.update(visible=False),
            self.cohort: None,
        }
        filled = self.fill_on(
            example, lambda: [example_file(self.desk.files, "sample")], [], photos
        )
        self.on([run.click], self.analyze, [photos, scale], after=filled)
        self.on([self.chosen.input], self.choose, [self.cohort, self.chosen], fresh=False)
        self.clear_on(photos.upload, photos.clear, photos.delete, scale.input)

    def analyze(self, photographs: list[str] | None, microns_per_pixel: str = "") -> Steps:
        from ocularzoo.workflows.analysis.cohort import REPORT, analyzed_rows
        from ocularzoo.workflows.analysis.examining import Examiner
        from ocularzoo.workflows.analysis.settings import Settings

        settings = Settings(device=self.desk.device, um_per_px=_scale(microns_per_pixel))
        folder, count = self._gathered(photographs or [])
        load = partial(Examiner, settings, default_workers())
        examiner = yield from self.loaded("four models", settings.fingerprint(), load)
        cohort = _Cohort(self.desk.files.new_folder(), {})
        for row in analyzed_rows(
            [folder], cohort.out, settings, examiner=examiner, root=folder, progress=False
        ):
            cohort.rows[row["file"]] = row
            if len(cohort.rows) < count:
                yield {self.status: markup.working(f"Measured {len(cohort.rows)} of {count}")}
        names = [(f"{name} ({row['status']})", name) for name, row in cohort.rows.items()]
        first = min(cohort.rows, key=lambda name: cohort.rows[name]["status"] == "failed")
        yield self._shown(cohort, first) | {
            self.chosen: gr.update(choices=names, value=first, visible=count > 1),
            self.table: offer(cohort.out / RESULTS),
            self.report: offer(cohort.out / REPORT),
            self.cohort: cohort,
        }

    def _gathered(self, given: list[str]) -> tuple[Path, int]:
        """In a folder, since a table among the inputs would name files of the server."""
        if len(given) > MOST_PHOTOGRAPHS:
            raise InputError(f"The limit is {MOST_PHOTOGRAPHS}; `ocularzoo analyze` takes more")
        paths, folder = map(self.desk.files.upload, given or [""]), self.desk.files.new_folder()
        copies = []
        for number, path in enumerate((p for p in paths if not is_litter(p)), start=1):
            copy = folder / path.name
            copy = folder / f"upload-{number}" / path.name if copy.exists() else copy
            copy.parent.mkdir(exist_ok=True)
            copies.append(Path(shutil.copyfile(path, copy)))
        if not copies:
            raise InputError("None of these is a photograph")
        if others := set(copies) - set(list_files(folder)):
            raise InputError(f"{min(others).name} is no photograph; remove it from the list")
        return folder, len(copies)

    def choose(self, cohort: _Cohort | None, photograph: str) -> Steps:
        if cohort is None or not (cohort.out / RESULTS).exists():
            raise InputError("The results have expired; measure the photographs again")
        yield self._shown(cohort, photograph)

    def _shown(self, cohort: _Cohort, name: str) -> Changes:
        row = cohort.rows[name]
        status = markup.outcome(row["status"], row["reason"] and f"{name}: {row['reason']}")
        if len(cohort.rows) > 1:
            statuses = [other["status"] for other in cohort.rows.values()]
            counts = ", ".join(f"{statuses.count(s)} {s}" for s in ("ok", "flagged", "failed"))
            status += markup.note(f"Of {len(statuses)} photographs: {counts}.")
        if row["status"] == "failed":
            return {self.status: status, self.overlay: None, self.values: ""}
        values = [(label, _with_unit(row, column)) for column, label in _HEADLINE.items()]
        return {
            self.status: status,
            self.overlay: str(cohort.out / row["overlay"]),
            self.values: markup.table(("Measurement", "Value"), values),
        }


def _scale(text: str | None) -> float | None:
    if not (text and text.strip()):
        return None
    if scale := typed_scale(text):
        return scale
    raise InputError(f"The scale is {text!r}; give a number above 0, such as 6.5")


def _with_unit(row: Row, column: str) -> str:
    if column == "laterality":
        return EYES.get(row[column]) or markup.shown(None)
    if not column.endswith("_px") or row[column] is None:
        return markup.shown(row[column])
    microns = row[column.removesuffix("px") + "um"]
    return f"{markup.shown(row[column])}\xa0px" + (
        f", {markup.shown(microns)}\xa0µm" if microns else ""
    )
