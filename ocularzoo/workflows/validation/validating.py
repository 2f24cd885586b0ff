"""`validate`: one or two segmenters against a folder of masks, into an output folder."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ocularzoo.errors import OcularZooError
from ocularzoo.predict.base import model_doubts
from ocularzoo.predict.graph_cache import fingerprint
from ocularzoo.predict.loading import load_segmenter
from ocularzoo.predict.runtimes import Device
from ocularzoo.storage import write_atomically
from ocularzoo.threads import default_workers, in_threads
from ocularzoo.workflows.cells import as_cells
from ocularzoo.workflows.own_data.inspecting import Findings, Problem
from ocularzoo.workflows.own_data.labelled import census, read_folders, require_outside
from ocularzoo.workflows.results import open_results
from ocularzoo.workflows.tally import Tally
from ocularzoo.workflows.validation.page import render_page
from ocularzoo.workflows.validation.scoring import TRUTH, Scorer, biomarkers_of
from ocularzoo.workflows.validation.summary import Case, Figure, summarise
from ocularzoo.zoo.index import find_entry, with_base

SUMMARY, REPORT = "summary.csv", "report.html"
_DISC_MODEL = "disc-cup"
_COLUMNS = (
    "group",
    "model",
    "subject",
    "statistic",
    "value",
    "low",
    "high",
    "photographs",
    "patients",
)


class Validation(NamedTuple):
    figures: list[Figure]
    notes: list[str]
    tally: Tally


def validate(
    names: Sequence[str],
    images: Path,
    masks: Path,
    out: Path,
    *,
    table: Path | None = None,
    by: str | None = None,
    classes: Sequence[str] = (),
    tta: bool = False,
    device: Device = "auto",
) -> Validation:
    """`by` is a column of the `table`. Rows that `out` already holds are reused."""
    if by and not table:
        raise OcularZooError(f"--by {by} names a column, so it needs a --table")
    if len({*names, TRUTH}) <= len(names):
        raise OcularZooError(f"Compare two different models, neither of which is named {TRUTH}")
    require_outside(out, images, masks)
    entries = [find_entry(name) for name in names]
    classes = list(classes or entries[0].classes)
    for entry in entries:
        for name in classes:
            entry.check_class(name)
    samples, unpaired = read_folders(images, masks, classes, table, [by] if by else [])
    Findings([Problem(True, "unpaired", fault) for fault in unpaired]).refuse_faults()
    notes = []
    if any(sample.split for sample in samples):
        samples = [sample for sample in samples if sample.split == "test"]
        notes.append("Only the table's `test` rows count.")
        if not samples:
            raise OcularZooError(f"{table} has a column `split`, but no row in it is `test`")
    workers = min(default_workers(), len(samples))
    models = {entry.name: load_segmenter(entry, device, workers) for entry in entries}
    is_fundus = all(model.preprocessing.fundus for model in models.values())
    biomarkers = biomarkers_of(classes) if is_fundus else []
    finders = [find_entry(_DISC_MODEL)] if "avr" in biomarkers and "disc" not in classes else []
    finder = load_segmenter(finders[0], device, workers) if finders else None
    settings = (
        names,
        classes,
        tta,
        [fingerprint(e) for own in entries + finders for e in with_base(own)],
    )
    tally, cases = Tally(), []
    with open_results(out, [sample.photo for sample in samples]) as results:
        results.require_command("validate", (sample.photo for sample in samples))
        scorer = Scorer(models, classes, biomarkers, finder, results, settings, tta)
        with closing(in_threads(scorer.run, samples, workers)) as rows:
            for sample, row in zip(samples, results.watch(rows, "validate"), strict=True):
                tally.add(row)
                group = f"{by} = {sample.cells[by] or 'unknown'}" if by else None
                cases.append(Case(row, sample.person or sample.photo, group))
        notes.insert(0, census(samples))
        if failed := tally.counts["failed"]:
            notes.append(f"{failed} could not be read, and are left out.")
        notes += [f"{doubt}." for entry in entries for doubt in model_doubts(entry)]
        figures = summarise(cases, names, classes, biomarkers)
        cells = (vars(figure) | as_cells(figure.estimate._asdict()) for figure in figures)
        results.write_table(SUMMARY, _COLUMNS, cells)
        write_atomically(out / REPORT, render_page(figures, cases, names, notes))
    return Validation(figures, notes, tally)
