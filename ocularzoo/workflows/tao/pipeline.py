"""Load TAO's models once, and run them from photographs to reports."""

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
from ocularzoo.workflows.results import Row, open_results
from ocularzoo.workflows.tao.captures import Capture
from ocularzoo.workflows.tao.cascade import Cascade, Region
from ocularzoo.workflows.tao.given_masks import GivenMasks
from ocularzoo.workflows.tao.narrative import Json
from ocularzoo.workflows.tao.passages import SHIPPED_CORPUS, Corpus
from ocularzoo.workflows.tao.report_folder import require_same_subjects, write_scores
from ocularzoo.workflows.tao.reporting import Reporter, Sources
from ocularzoo.workflows.tao.view_rows import ViewJob
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.index import find_entry, with_base

MOST_SYMPTOM_LETTERS = 10_000
_MOST_WORKERS = 4  # each holds a photograph of many megapixels
_OWN_MASKS = "your masks"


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
        classes = (
            self._anomalies.entry.classes if self._anomalies else given.classes if given else []
        )
        classes = [name for name in classes if name not in EYE_PARTS]
        cascade = Cascade(self._parts, self._anomalies, classes, self.settings.region)
        models = [model.entry for model in (self._parts, self._anomalies) if model]
        facts = [(e.name, *map(fingerprint, with_base(e))) for e in models]
        sources = self._sources(classes)
        reporter = Reporter(sources, self._chart, self._corpus, self._writer)
        ordered = [capture for own in subjects.values() for capture in own]
        with open_results(out, [capture.path for capture in ordered], root=root) as results:
            results.require_command("tao", (capture.path for capture in ordered))
            require_same_subjects(results, captures)
            job = ViewJob(
                cascade,
                given,
                results,
                (*facts, classes, cascade.region),
                sources.model,
                sources.warnings,
            )
            bar = tqdm(desc="tao", total=len(ordered), unit="photo", disable=not progress)
            with bar, closing(in_threads(job.run, ordered, self._workers)) as finished:
                for subject, own in subjects.items():
                    rows = []
                    for _ in own:
                        rows.append(next(finished))
                        on_row(rows[-1])
                        bar.update()
                    results.refresh()
                    if subject is not None:
                        yield reporter.write(subject, symptoms[subject], rows, results)
            write_scores(results)

    def _sources(self, classes: list[str]) -> Sources:
        settings, parts = self.settings, self._parts.entry
        anomalies = self._anomalies.entry if self._anomalies else None
        model = anomalies.name if anomalies else _OWN_MASKS
        origin = f"Unless masks were given, {parts.name} found the sclera and the iris."
        limits = [" ".join([origin, *parts.limits[:1]]), f"The findings are from {model}."]
        warnings = []
        for entry in filter(None, (parts, anomalies)):
            if entry.status == "synthetic":
                warnings.append(
                    f"{entry.name} was trained on generated images, so these results only "
                    "demonstrate the pipeline"
                )
            if entry.preprocessing.get("fundus", True):
                warnings.append(f"{entry.name} was made for the fundus, and not for the outer eye")
        corpus = "your texts" if settings.corpus else "OcularZoo's notes on its findings and method"
        narrator = settings.narrator and (
            settings.narrator if "://" in settings.narrator else Path(settings.narrator).name
        )
        return Sources(model, classes, warnings, limits, corpus, narrator)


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
