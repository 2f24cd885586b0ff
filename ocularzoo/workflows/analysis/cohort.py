"""Analyse a cohort into an output folder."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.tables import write_csv
from ocularzoo.predict.diagnosis import Diagnoser, load_diagnoser
from ocularzoo.storage import atomic_path, write_atomically
from ocularzoo.threads import default_workers, in_threads
from ocularzoo.workflows.analysis.cluster import on_cluster
from ocularzoo.workflows.analysis.diagnoses import add_diagnoses, diagnosis_columns
from ocularzoo.workflows.analysis.examining import Examiner
from ocularzoo.workflows.analysis.methods import methods_text, model_label
from ocularzoo.workflows.analysis.pairs import PATIENT_COLUMNS, pair_eyes
from ocularzoo.workflows.analysis.report import Digest, render_report
from ocularzoo.workflows.analysis.rows import COLUMNS, collect_cases
from ocularzoo.workflows.analysis.saving import Examine, Job
from ocularzoo.workflows.analysis.settings import Settings
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.results import FORMAT_COLUMN, RESULTS, ResultsFolder, open_results
from ocularzoo.zoo.index import find_entry

REPORT, PATIENTS, DICTIONARY, METHODS = "report.html", "patients.csv", "columns.csv", "methods.txt"


def analyzed_rows(
    inputs: Iterable[Path],
    out: Path,
    settings: Settings,
    *,
    workers: int | None = None,
    dask: str | None = None,
    examiner: Examiner | None = None,
    root: Path | None = None,
    progress: bool = True,
) -> Iterator[Row]:
    """Write masks, overlays, tables and the report to `out`, and yield each row as it is done.

    A file that cannot be read gets a `failed` row. Results that `out` already holds are reused.
    An `examiner` of the same settings spares loading the models. Files are named from any `root`.
    """
    if workers is not None and workers < 1:
        raise OcularZooError(f"workers is {workers}; give 1 or more")
    fingerprint = settings.fingerprint()
    cases = collect_cases(inputs)
    diagnoser = None
    if settings.diagnose:  # loaded first, so that a missing backbone costs no analysis
        entry = find_entry(settings.diagnose)
        diagnoser = load_diagnoser(entry, device=settings.device, callers=default_workers())
    with ExitStack() as stack:
        examine: Examine
        if dask:
            examine, enough = stack.enter_context(on_cluster(dask, settings))
            workers = workers or enough
        else:
            workers = min(workers or default_workers(), len(cases))
            examine = examiner or Examiner(settings, workers)
        results = stack.enter_context(open_results(out, [case.path for case in cases], root=root))
        results.require_command("analyze", (case.path for case in cases))
        job = Job(examine, results, fingerprint, model_label(settings), settings.um_per_px)
        rows = stack.enter_context(closing(in_threads(job.run, cases, workers)))
        try:
            yield from results.watch(rows, "analyze", progress)
        except KeyboardInterrupt:
            rows.close()  # lets the photographs in hand finish
            write_summaries(results, settings)
            raise
        write_summaries(results, settings, diagnoser, progress)


def write_summaries(
    results: ResultsFolder,
    settings: Settings,
    diagnoser: Diagnoser | None = None,
    progress: bool = True,
) -> None:
    """They cover every analysed photograph in the folder, as results.csv does."""

    def analysed() -> Iterator[Row]:
        return (row for row in results.rows() if "flags" in row)  # `predict` writes no flags

    patients: Iterable[Row] = pair_eyes(analysed())
    patient_columns = PATIENT_COLUMNS
    if diagnoser:
        patients = list(patients)
        add_diagnoses(patients, diagnoser, results.folder, tta=settings.tta, progress=progress)
        patient_columns = PATIENT_COLUMNS | diagnosis_columns(diagnoser.entry)
    results.write_table(PATIENTS, list(patient_columns), patients)
    columns = COLUMNS | {FORMAT_COLUMN: "Rises when a column is removed or changes its meaning"}
    meanings = [
        {"table": table, "column": column, "meaning": meaning}
        for table, described in ((RESULTS, columns), (PATIENTS, patient_columns))
        for column, meaning in described.items()
    ]
    with atomic_path(results.folder / DICTIONARY) as partial:
        write_csv(partial, list(meanings[0]), meanings)
    digest = Digest(analysed())
    methods = methods_text(settings, digest.counts, diagnoser.entry if diagnoser else None)
    write_atomically(results.folder / METHODS, methods + "\n")
    write_atomically(results.folder / REPORT, render_report(digest, results.folder, methods))
