"""Write the questions that a config makes of its data as JSONL files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmpretrain.registry import DATASETS

from ocularzoo.datasets.patients.splitting import SPLITS
from ocularzoo.engine.building import build_part
from ocularzoo.errors import OcularZooError
from ocularzoo.eyexin.data.files import CLASS_FILE, write_questions
from ocularzoo.storage import write_atomically


def write_question_files(data: Mapping[str, Any], out: Path) -> dict[Path, int]:
    """How many questions each file got. `QuestionFile` reads the folder as it is."""
    files = {split: out / f"{split}.jsonl" for split in SPLITS}
    if taken := [path for path in (*files.values(), out / CLASS_FILE) if path.exists()]:
        raise OcularZooError(f"{taken[0]} exists; choose another folder")
    source = build_part(DATASETS, data)
    parts = {path: questions for split, path in files.items() if (questions := source.read(split))}
    out.mkdir(parents=True, exist_ok=True)
    for path, questions in parts.items():
        write_questions(path, questions)
    if source.classes:
        classes = json.dumps(source.classes, indent=2, ensure_ascii=False)
        write_atomically(out / CLASS_FILE, classes + "\n")
    return {path: len(questions) for path, questions in parts.items()}
