"""Run a teacher over the training photographs, for `MixTeacher`."""

from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from mmengine import Config
from mmseg.registry import DATASETS
from tqdm import tqdm

from ocularzoo.datasets.transforms.teaching import lesson_path
from ocularzoo.engine.building import build_part
from ocularzoo.errors import OcularZooError
from ocularzoo.predict.graph_cache import fingerprint
from ocularzoo.predict.loading import load_predictor
from ocularzoo.storage import atomic_path
from ocularzoo.workflows.config_parts import parts, steps_of
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.index import find_entry


def prepare_lessons(config: Config) -> None:
    """Fill WORK_DIR/teacher, and point the config's `MixTeacher` steps there."""
    datasets = [part for part in parts(config.get("train_dataloader")) if "pipeline" in part]
    for dataset in datasets:
        for step in steps_of(dataset, "MixTeacher"):
            teacher = find_entry(step["teacher"])
            folder = Path(config.work_dir, "teacher", fingerprint(teacher)[:16])
            folder.mkdir(parents=True, exist_ok=True)
            photos = build_part(DATASETS, {**dataset, "pipeline": []}, "train_dataloader", "mmseg")
            with FileLock(folder / ".lock"):  # one rank teaches, and the others wait
                _teach(teacher, photos, folder)
            step["folder"] = str(folder)


def _teach(teacher: Entry, dataset: Any, folder: Path) -> None:
    classes = dataset.metainfo["classes"]
    if teacher.task != "segmentation" or not set(classes) <= set(teacher.classes):
        raise OcularZooError(f"The teacher {teacher.name} does not segment all of {list(classes)}")
    photos = (dataset.get_data_info(index)["img_path"] for index in range(len(dataset)))
    lessons = {lesson_path(folder, photo): photo for photo in photos}
    missing = {path: photo for path, photo in lessons.items() if not path.is_file()}
    if not missing:
        return
    model = load_predictor(teacher)
    for path, photo in tqdm(missing.items(), desc=f"Teacher {teacher.name}", unit="photo"):
        found = model.predict(photo).probabilities
        with atomic_path(path) as partial, partial.open("wb") as file:
            levels: Any = {name: (255 * p).round().astype(np.uint8) for name, p in found.items()}
            np.savez_compressed(file, **levels)
