"""Compute the masks and biomarkers of a config's photographs once, for `LoadEyes`."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from ocularzoo import __version__
from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.eye_form import EyeForm
from ocularzoo.imaging.eye_record import record_path
from ocularzoo.imaging.photo import read_photo
from ocularzoo.predict.base import Scene
from ocularzoo.predict.eye_reading import EyeReader
from ocularzoo.predict.runtimes import load_runtime
from ocularzoo.storage import home_folder, stamp_of
from ocularzoo.threads import default_workers, in_threads
from ocularzoo.zoo.entry import Entry

_FAULTS_SHOWN = 10


def fill_cache(photos: Iterable[Path], form: EyeForm, segmenters: dict[str, Entry]) -> Path:
    """The folder that now holds a record of each photograph. All runs with these settings share it.

    Raises:
        OcularZooError: Naming the photographs that cannot be read. The others' records are kept.
    """
    models = [
        (entry.weights, entry.preprocessing, entry.threshold) for entry in segmenters.values()
    ]
    stamp = stamp_of(__version__, form.size, form.jpeg_quality, *models)
    folder = home_folder("cache", "eyes", stamp)
    with FileLock(folder / ".lock"):  # one rank computes, and the others wait
        records = {record_path(folder, photo): photo for photo in photos}
        missing = [(photo, path) for path, photo in records.items() if not _is_written(path)]
        if not missing:
            return folder
        workers = min(default_workers(), len(missing))
        reader = EyeReader(form, segmenters, partial(load_runtime, device="auto", callers=workers))
        label = "Masks and biomarkers" if segmenters else "Cropping"
        with closing(in_threads(partial(_record, reader), missing, workers)) as outcomes:
            faults = list(filter(None, tqdm(outcomes, label, len(missing), unit="photo")))
    if faults:
        listed = "\n  ".join(faults[:_FAULTS_SHOWN])
        raise OcularZooError(f"{len(faults)} photograph(s) cannot be read:\n  {listed}")
    return folder


def _is_written(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0  # a power cut can leave an empty file


def _record(reader: EyeReader, job: tuple[Path, Path]) -> str | None:
    photo, path = job
    try:
        reader(Scene(read_photo(photo).rgb)).record.save(path)
    except InputError as error:
        return f"{photo}: {error}"
    return None
