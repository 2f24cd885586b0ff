"""Load TAO's models once, and run them from photographs to reports."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from tqdm import tqdm

from ocularzoo.biomarkers.zone_charts import DEFAULT_CHART, load_chart
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.synthetic_eye import EYE_PARTS
from ocularzoo.predict.graph_cache import fingerprint
from ocularzoo.predict.loading import load_segmenter
from ocularzoo.predict.runtimes import Device
from ocularzoo.predict.segmentation import Segmenter
from ocularzoo.predict.writing import load_writer
from ocularzoo.threads import default_workers, in_threads
from ocularzoo.workflows.cells import Row
from ocularzoo.workflows.results import ResultsFolder, open_results
from ocularzoo.workflows.tao.captures import Capture
from ocularzoo.workflows.tao.cascade import Cascade, Region
from ocularzoo.workflows.tao.given_masks import GivenMasks
from ocularzoo.workflows.tao.narrative import Json
from ocularzoo.workflows.tao.passages import SHIPPED_CORPUS, Corpus
from ocularzoo.workflows.tao.report_folder import require_same_subjects, write_scores
from ocularzoo.workflows.tao.reporting import Reporter
from ocularzoo.workflows.tao.sources import Sources, sources_of
from ocularzoo.workflows.tao.view_rows import ViewJob
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.index import find_entry, with_base

MOST_SYMPTOM_LETTERS = 10_000
_MOST_WORKERS = 4  # each holds a photograph of many megapixels


@dataclass(frozen=True)
class Settings:
    """See `ocularzoo.tao`."""

    anomaly_model: str | None = None
    parts_model: str = "eye-parts"
    region: Region = "sclera"
    chart: str | Path = DEFAULT_CHART
    corpus: Path | None = None
    narrator: str | None = None
    device: Device = "auto"


class Pipeline:
    """Raises OcularZooError for a wrong setting, before any file is written."""

    def __init__(self, settings: Settings, find: Callable[[str], Entry] = find_entry) -> None:
        if settings.region not in get_args(Region):
            raise OcularZooError(f"region is {settings.region!r}; choose sclera or whole")
        self.settings, self._workers = settings, min(default_workers(), _MOST_WORKERS)
        self._chart = load_chart(settings.chart)
        self._corpus = Corpus(settings.corpus or SHIPPED_CORPUS)
        parts = find(settings.parts_model)
        if not set(EYE_PARTS) <= set(parts.classes):
            raise OcularZooError(
                f"{parts.name} lacks the classes sclera and iris; eye-parts has them"
            )
        anomalies = find(settings.anomaly_model) if settings.anomaly_model else None
        if anomalies and set(anomalies.classes) <= set(EYE_PARTS):
            raise OcularZooError(f"{anomalies.name} finds the parts of an eye, and no anomalies")
        self._anomalies = self._load(anomalies) if anomalies else None
        self._parts = self._load(parts)
        self._writer = (
            load_writer(settings.narrator, settings.device) if settings.narrator else None
        )

    def _load(self, entry: Entry) -> Segmenter:
        return load_segmenter(entry, self.settings.device, self._workers)

    def run(
        self,
        captures: Sequence[Capture],
        out: Path,
        given: GivenMasks | None = None,
        on_row: Callable[[Row], None] = lambda _: None,
        progress: bool = False,
        root: Path | None = None,
    ) -> Iterator[Json]:
        """Each subject's report, once it is written. What `out` already holds is reused."""
        subjects = _by_subject(captures)
        symptoms = {subject: _symptoms(own) for subject, own in subjects.items()}
        sources = self._sources(given)
        reporter = Reporter(sources, self._chart, self._corpus, self._writer)
        ordered = [capture for own in subjects.values() for capture in own]
        paths = [capture.path for capture in ordered]
        with open_results(out, paths, root=root) as results:
            results.require_command("tao", paths)
            require_same_subjects(results, captures)
            job = self._job(sources, given, results)
            bar = tqdm(desc="tao", total=len(ordered), unit="photo", disable=not progress)
            with bar, closing(in_threads(job.run, ordered, self._workers)) as finished:
                for subject, own in subjects.items():
                    rows = []
                    for row in itertools.islice(finished, len(own)):
                        rows.append(row)
                        on_row(row)
                        bar.update()
                    results.refresh()
                    if subject is not None:
                        yield reporter.write(subject, symptoms[subject], rows, results)
            write_scores(results)

    def _sources(self, given: GivenMasks | None) -> Sources:
        anomalies = self._anomalies.entry if self._anomalies else None
        found = anomalies.classes if anomalies else given.classes if given else []
        classes = [name for name in found if name not in EYE_PARTS]
        texts = (self.settings.corpus, self.settings.narrator)
        return sources_of(self._parts.entry, anomalies, classes, *texts)

    def _job(self, sources: Sources, given: GivenMasks | None, results: ResultsFolder) -> ViewJob:
        cascade = Cascade(self._parts, self._anomalies, sources.classes, self.settings.region)
        entries = (model.entry for model in (self._parts, self._anomalies) if model)
        weights = ((entry.name, *map(fingerprint, with_base(entry))) for entry in entries)
        facts = (*weights, sources.classes, cascade.region)
        return ViewJob(cascade, given, results, facts, sources.model, sources.warnings)


def _by_subject(captures: Sequence[Capture]) -> dict[str | None, list[Capture]]:
    """Those that could not be placed are under None."""
    subjects = defaultdict(list)
    for capture in captures:
        subjects[capture.subject if capture.gaze else None].append(capture)
    return subjects


def _symptoms(captures: Sequence[Capture]) -> str:
    text = "\n".join(dict.fromkeys(filter(None, (capture.symptoms for capture in captures))))
    if len(text) > MOST_SYMPTOM_LETTERS:
        raise OcularZooError(
            f"The symptoms of {captures[0].subject} exceed the limit of "
            f"{MOST_SYMPTOM_LETTERS:,} characters"
        )
    return text
