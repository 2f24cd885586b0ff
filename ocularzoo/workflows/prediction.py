"""Run a model over many photographs, into an output folder."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import batched, chain
from pathlib import Path
from typing import Any

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.charts import draw_gates
from ocularzoo.imaging.mask_png import encode_mask
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.photo import Photo, read_photo
from ocularzoo.imaging.sides import side_doubt, stated_side
from ocularzoo.predict.base import Predictor, Result, Scene
from ocularzoo.predict.graph_cache import fingerprint
from ocularzoo.predict.loading import load_predictor
from ocularzoo.predict.runtimes import Device
from ocularzoo.predict.segmentation import Segmentation, Segmenter
from ocularzoo.threads import default_workers, in_threads
from ocularzoo.workflows.answering import answer_files
from ocularzoo.workflows.cells import Row, as_cells
from ocularzoo.workflows.inputs import collect_inputs
from ocularzoo.workflows.results import MASKS, OVERLAYS, Lookup, ResultsFolder, open_results
from ocularzoo.workflows.tally import Tally
from ocularzoo.zoo.index import find_entry, with_base
from ocularzoo.zoo.options import DEFAULT_QUESTION


def predict_files(
    name: str,
    inputs: Iterable[Path],
    out: Path,
    *,
    tta: bool = False,
    gates: bool = False,
    gradcam: Sequence[str] = (),
    question: str | None = None,
    options: Sequence[str] = (),
    device: Device = "auto",
    progress: bool = True,
) -> Tally:
    """Write masks, overlays and results.csv, with one row per photograph or patient, to `out`.

    A file that cannot be read gets a `failed` row. Results that `out` already holds are reused.
    """
    entry = find_entry(name)
    if entry.answers_questions:
        if tta or gradcam:
            raise OcularZooError(f"{name} has neither --tta nor --gradcam; --gates draws its maps")
        asked = DEFAULT_QUESTION if question is None else question
        return answer_files(
            entry, inputs, out, asked, options, gates=gates, device=device, progress=progress
        )
    if question is not None or options:
        raise OcularZooError(f"{name} answers no questions; eyexin-small does")
    no_gates = OcularZooError(f"{name} has no gates to show; HD-DinoMoE models such as lesions do")
    if entry.is_two_eye:
        if gates:
            raise no_gates
        from ocularzoo.workflows.diagnosing import diagnose_files  # which brings in the measuring

        return diagnose_files(
            entry, inputs, out, tta=tta, gradcam=gradcam, device=device, progress=progress
        )
    if gradcam:
        raise OcularZooError(f"{name} has no Grad-CAM; classifiers such as binext do")
    paths = list(collect_inputs(inputs))
    workers = min(default_workers(), len(paths))
    model = load_predictor(entry, device=device, callers=workers)
    if gates and not (model.gate_names and isinstance(model, Segmenter)):
        raise no_gates
    batches = batched(paths, model.runtime.batch_size)
    with open_results(out, paths) as results:
        results.require_command("predict", paths)
        job = _Job(model, results, tta, gates, (name, tta, *map(fingerprint, with_base(entry))))
        with closing(in_threads(job.run, batches, workers)) as finished:
            label = f"{name} ({model.runtime.name})"
            return Tally.of(results.watch(chain.from_iterable(finished), label, progress))


@dataclass(frozen=True)
class _Job:
    model: Predictor[Any]
    results: ResultsFolder
    tta: bool
    gates: bool
    settings: tuple[object, ...]

    def run(self, paths: Sequence[Path]) -> list[Row]:
        rows: dict[Path, Row] = {}
        lookups: dict[Path, Lookup] = {}
        photos: dict[Path, Photo] = {}
        for path in paths:
            try:
                lookups[path] = self.results.look_up(path, self.settings)
                finished = lookups[path].finished
                if finished and (finished.get("gates") or not self.gates):
                    rows[path] = finished
                else:
                    photos[path] = read_photo(path)
            except InputError as error:
                rows[path] = self.results.record(path, self._row("failed", str(error)))
        found = self.model.predict_scenes([Scene(photo.rgb) for photo in photos.values()], self.tta)
        for (path, photo), result in zip(photos.items(), found, strict=True):
            rows[path] = self._save(path, lookups[path], result, photo.laterality)
        return [rows[path] for path in paths]

    def _row(self, status: str, reason: str) -> Row:
        outputs = dict.fromkeys([*self.model.columns, "overlay"])
        label = self.model.entry.name + " --tta" * self.tta
        return {"status": status, "reason": reason, **outputs, "model": label}

    def _save(self, path: Path, lookup: Lookup, result: Result, tagged_side: str | None) -> Row:
        values = as_cells(result.values)
        stated = {"name": stated_side(path), "DICOM tag": tagged_side}
        doubts = [*result.doubts, *filter(None, [side_doubt(values.get("laterality"), stated)])]
        row = self._row("flagged" if doubts else "ok", "; ".join(doubts)) | values
        content, stem, _ = lookup
        row["overlay"] = f"{OVERLAYS}/{stem}.jpg"
        files = {row["overlay"]: encode_jpeg(result.overlay())}
        for name, mask in result.masks.items():
            row[f"mask_{name}"] = f"{MASKS}/{stem}_{name}.png"
            files[row[f"mask_{name}"]] = encode_mask(mask)
        if self.gates and isinstance(result, Segmentation) and result.gates:
            row["gates"] = f"{OVERLAYS}/{stem}_gates.jpg"
            files[row["gates"]] = encode_jpeg(draw_gates(result.gates), quality=98)
            for gate, weights in result.gates.items():
                row |= as_cells({f"{gate}_{name}": weight for name, weight in weights.items()})
        self.results.save(files)
        return self.results.record(path, row | {"_content": content}, stem, files)
