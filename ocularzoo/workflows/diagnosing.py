"""Run a two-eye classifier over many patients, into an output folder."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from ocularzoo.errors import InputError
from ocularzoo.imaging.eye_pairs import PatientPhotos, group_by_patient
from ocularzoo.imaging.folders import location
from ocularzoo.imaging.heatmap import draw_evidence
from ocularzoo.imaging.limits import content_hash, naming
from ocularzoo.imaging.overlay import encode_jpeg
from ocularzoo.imaging.photo import read_photo
from ocularzoo.imaging.photo_tables import IDENTITY_HEADINGS
from ocularzoo.imaging.sides import EYES
from ocularzoo.predict.base import Scene
from ocularzoo.predict.diagnosis import Diagnoser, Diagnosis, load_diagnoser
from ocularzoo.predict.eye_reading import EyeReading, segmenter_entries
from ocularzoo.predict.graph_cache import fingerprint
from ocularzoo.predict.runtimes import Device
from ocularzoo.storage import stamp_of
from ocularzoo.threads import default_workers, in_threads
from ocularzoo.workflows.cells import Row, as_cells
from ocularzoo.workflows.inputs import collect_inputs
from ocularzoo.workflows.names import output_stem, spelling
from ocularzoo.workflows.results import OVERLAYS, ResultsFolder, open_results
from ocularzoo.workflows.tally import Tally
from ocularzoo.zoo.entry import Entry, probability_column


def diagnose_files(
    entry: Entry,
    inputs: Iterable[Path],
    out: Path,
    *,
    tta: bool = False,
    gradcam: Sequence[str] = (),
    device: Device = "auto",
    progress: bool = True,
) -> Tally:
    """Write results.csv, with one row per patient, and the Grad-CAM of the classes named.

    A patient with an unreadable or ambiguous photograph gets a `failed` row. Results that `out`
    already holds are reused.
    """
    for name in gradcam:
        entry.check_class(name)
    patients = group_by_patient(collect_inputs(inputs, IDENTITY_HEADINGS))
    model = load_diagnoser(entry, device=device, callers=min(default_workers(), len(patients)))
    rows = diagnose_patients(model, patients, out, tta=tta, gradcam=gradcam, progress=progress)
    with closing(rows):
        return Tally.of(rows)


def diagnose_patients(
    model: Diagnoser,
    patients: Sequence[PatientPhotos],
    out: Path,
    *,
    tta: bool,
    progress: bool,
    gradcam: Sequence[str] = (),
) -> Generator[Row]:
    """Each patient's row, in order, once it is saved."""
    entry = model.entry
    models = (entry, *segmenter_entries(entry.segmenters).values())
    with open_results(out, list(map(_journal_key, patients)), "patient") as results:
        job = _Job(model, results, tta, gradcam, (entry.name, tta, *map(fingerprint, models)))
        with closing(in_threads(job.run, patients, default_workers())) as rows:
            label = f"{entry.name} ({model.runtime.name})"
            yield from results.watch(rows, label, progress, "patient")


def _journal_key(patient: PatientPhotos) -> Path:
    return Path("/", patient.key)  # a table's patients belong to no folder


def _places(patient: PatientPhotos) -> list[str]:
    return [str(location(path)) for path in patient.paths]


@dataclass(frozen=True)
class _Eye:
    path: Path
    scene: Scene
    reading: EyeReading


@dataclass(frozen=True)
class _Job:
    model: Diagnoser
    results: ResultsFolder
    tta: bool
    gradcam: Sequence[str]
    settings: tuple[object, ...]

    def run(self, patient: PatientPhotos) -> Row:
        key = _journal_key(patient)
        self.results.follow_move(key, *_places(patient))
        try:
            if len(patient.paths) > 2:
                raise patient.ambiguity()
            contents = [_naming(path, content_hash) for path in patient.paths]
            content = stamp_of(sorted(contents))
            self.results.follow_move(key, content)
            stem = output_stem(key, patient.stated, patient.label, contents, *self.settings)
            finished = self.results.finished_row(key, stem) or {}
            if finished and set(self.gradcam) <= set(finished["_gradcam"]):
                return finished
            eyes, doubts = _place(patient, [self._read(path) for path in patient.paths])
        except InputError as error:
            return self.results.record(key, self._row(patient, "failed", [str(error)]))
        diagnosis = self.model.diagnose([eye.reading if eye else None for eye in eyes], self.tta)
        doubts += diagnosis.doubts
        row = self._row(patient, "flagged" if doubts else "ok", doubts) | as_cells(diagnosis.values)
        present = {side: eye for side, eye in zip(EYES.values(), eyes, strict=True) if eye}
        row |= {f"{side}_file": spelling(eye.path) for side, eye in present.items()}
        row["_gradcam"] = list(dict.fromkeys([*finished.get("_gradcam", ()), *self.gradcam]))
        row["_content"], files = content, {}
        for column, picture in self._pictures(diagnosis, present, row["_gradcam"]):
            row[column] = f"{OVERLAYS}/{stem}_{column}.jpg"
            files[row[column]] = picture
        self.results.save(files)
        return self.results.record(key, row, stem, files)

    def _read(self, path: Path) -> _Eye:
        scene = Scene(_naming(path, read_photo).rgb)
        return _Eye(path, scene, self.model.read(scene))

    def _row(self, patient: PatientPhotos, status: str, doubts: Sequence[str]) -> Row:
        row: Row = {"patient": patient.label, "status": status, "reason": "; ".join(doubts)}
        row |= dict.fromkeys([*self.model.entry.probability_columns, "left_file", "right_file"])
        return row | {
            "model": self.model.entry.name + " --tta" * self.tta,
            "_photos": _places(patient),
        }

    def _pictures(
        self, diagnosis: Diagnosis, eyes: dict[str, _Eye], classes: Sequence[str]
    ) -> Iterable[tuple[str, bytes]]:
        for name in classes:
            for side, heat in self.model.gradcam(diagnosis, name).items():
                scene, chance = eyes[side].scene, diagnosis.values[probability_column(name, side)]
                picture = draw_evidence(scene.rgb, scene.fov, heat, side, chance)
                yield f"{side}_gradcam_{name}", encode_jpeg(picture)


def _naming[Read](path: Path, read: Callable[[Path], Read]) -> Read:
    with naming(path):
        return read(path)


def _place(patient: PatientPhotos, eyes: list[_Eye]) -> tuple[list[_Eye | None], list[str]]:
    """The left and the right eye, and the doubts. The picture decides where nothing else does."""
    sides, doubts = patient.sides, []
    if len(eyes) == 2 and sides[0] and sides[0] == sides[1]:
        first, second = (eye.path for eye in eyes)
        doubts = [f"{first} and {second} are both given as the {EYES[sides[0]]} eye, the same side"]
    if not any(sides) or doubts:
        seen = [eye.reading.side for eye in eyes]
        if len(eyes) == 1 or set(seen) == set(EYES):
            sides = seen
        elif doubts:
            eyes, sides = eyes[:1], sides[:1]
            doubts.append(f"only {eyes[0].path} was used")
        elif seen[0] and seen[0] == seen[1]:
            sides = list(EYES)  # the diagnosis flags that they are of one side
        else:
            sides = seen
        if sides == [None]:
            doubts.append("its side is unknown, so the photograph stands as the left eye")
    by_path = {eye.path: eye for eye in eyes}
    stated = {path: {"": side} for path, side in zip(by_path, sides, strict=True)}
    pair = replace(patient, stated=stated).stated_pair()
    return [by_path[path] if path else None for path in pair], doubts
