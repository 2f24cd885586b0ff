"""Put one question to many photographs, into an output folder."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.photo import read_photo
from ocularzoo.predict.graph_cache import fingerprint
from ocularzoo.predict.runtimes import Device
from ocularzoo.workflows.cells import Row, as_cells
from ocularzoo.workflows.inputs import collect_inputs
from ocularzoo.workflows.journal import JOURNAL
from ocularzoo.workflows.results import OVERLAYS, ResultsFolder, open_results
from ocularzoo.workflows.tally import Tally
from ocularzoo.zoo.entry import Entry, probability_column
from ocularzoo.zoo.index import with_base
from ocularzoo.zoo.options import checked_options

if TYPE_CHECKING:
    from ocularzoo.predict.answering import Answerer


def answer_files(
    entry: Entry,
    inputs: Iterable[Path],
    out: Path,
    question: str,
    options: Sequence[str] = (),
    *,
    gates: bool = False,
    device: Device = "auto",
    progress: bool = True,
) -> Tally:
    """Write results.csv, with one row per photograph, and with `gates` the model's heat maps.

    A file that cannot be read gets a `failed` row. Results that `out` already holds are reused.
    """
    options, paths = checked_options(options), list(collect_inputs(inputs))
    # Loading takes many seconds, which a run that finds all its rows finished is spared.
    load = functools.cache(lambda: _load(entry, device, question, options))
    if not (out / JOURNAL).exists():
        load()
    settings = (entry.name, question, options, *map(fingerprint, with_base(entry)))
    with open_results(out, paths) as results:
        results.require_command("predict", paths)
        job = _Job(entry, load, results, question, options, gates, settings)
        return Tally.of(results.watch(map(job.run, paths), entry.name, progress))


def _load(entry: Entry, device: Device, question: str, options: Sequence[str]) -> Answerer:
    from ocularzoo.predict.answering import load_answerer

    model = load_answerer(entry, device=device)
    try:
        model.prompt([], question, options)
    except InputError as error:
        raise OcularZooError(str(error)) from error  # a wrong call, and no fault of one file
    return model


@dataclass(frozen=True)
class _Job:
    entry: Entry
    load: Callable[[], Answerer]
    results: ResultsFolder
    question: str
    options: Sequence[str]
    gates: bool
    settings: tuple[object, ...]

    def run(self, path: Path) -> Row:
        try:
            content, stem, finished = self.results.look_up(path, self.settings)
            if finished and (finished["_mapped"] or not self.gates):
                return finished
            chat = self.load().chat(read_photo(path).rgb)
            answer = chat.ask(self.question, self.options)
        except InputError as error:
            return self.results.record(path, self._row("failed", str(error)))
        row = self._row(answer.status, answer.reason) | as_cells(answer.values)
        files = {}
        if self.gates:
            maps = chat.maps()
            for kind in maps.kinds:
                row[kind] = f"{OVERLAYS}/{stem}_{kind}.jpg"
                files[row[kind]] = encode_jpeg(maps.heatmap(kind))
        self.results.save(files)
        notes = {"_content": content, "_mapped": self.gates}
        return self.results.record(path, row | notes, stem, files)

    def _row(self, status: str, reason: str) -> Row:
        outputs = dict.fromkeys(["answer", *map(probability_column, self.options)])
        about = {"question": self.question, "model": self.entry.name}
        return {"status": status, "reason": reason, **outputs, **about}
