"""Score a checkpoint of EyExIn on a config's held-out questions."""

import json
from collections.abc import Mapping
from typing import Any

from ocularzoo.datasets.patients.odir import CLASSES as ODIR_LETTERS
from ocularzoo.engine.checkpoint import read_checkpoint
from ocularzoo.errors import OcularZooError
from ocularzoo.eyexin.data.labelled import ODIRQuestions
from ocularzoo.eyexin.data.questions import QuestionSource
from ocularzoo.eyexin.experts import ZooExpert
from ocularzoo.eyexin.model import EyExIn
from ocularzoo.eyexin.training.run import Run, headline
from ocularzoo.imaging.tables import write_csv
from ocularzoo.storage import atomic_path, write_atomically
from ocularzoo.zoo.folders import fetch_folder
from ocularzoo.zoo.index import find_entry, is_zoo_name, weights_path


def score_checkpoint(config: Mapping[str, Any], checkpoint: str) -> dict[str, float]:
    """Writes metrics.json and answers.csv to the work folder."""
    run, weights = Run(config), weights_path(checkpoint)
    questions = run.source.read(run.evaluation.split)
    if not questions:
        raise OcularZooError(f"There are no questions in the part {run.evaluation.split!r}")
    if is_zoo_name(checkpoint):
        trained = find_entry(checkpoint).split_digest
    else:
        trained = read_checkpoint(weights).get("meta", {}).get("layout", {}).get("split_digest")
    _require_same_split("The model", trained, run.source)
    if run.evaluation.bert_model and not all(question.options for question in questions):
        fetch_folder(run.evaluation.bert_model)  # before the long wait for the answers
    examiner = run.build(questions, weights)
    _require_unseen_by_expert(examiner.model, run.source)
    with run.working(examiner.model.for_inference()) as log:
        scores, answers = examiner(questions)
        log.info(headline(scores))
        if run.accelerator.is_main_process:
            write_atomically(run.work_dir / "metrics.json", json.dumps(scores, indent=2) + "\n")
            rows = [
                {"id": q.id, "image": str(q.image), "question": q.prompt[-1], "truth": q.answer}
                | {f"answer {control}".strip(): said[index] for control, said in answers.items()}
                for index, q in enumerate(questions)
            ]
            with atomic_path(run.work_dir / "answers.csv") as partial:
                write_csv(partial, list(rows[0]), rows)
    return scores


def _require_unseen_by_expert(model: EyExIn, source: QuestionSource) -> None:
    if not (isinstance(model.expert, ZooExpert) and isinstance(source, ODIRQuestions)):
        return
    entry = model.expert.entry
    if tuple(entry.classes) == ODIR_LETTERS:
        _require_same_split(f"The expert, {entry.name},", entry.split_digest, source)


def _require_same_split(subject: str, trained: str | None, source: QuestionSource) -> None:
    if trained and source.split_digest and trained != source.split_digest:
        raise OcularZooError(
            f"{subject} was trained under another split: other photographs, labels or `splitting`. "
            "Patients whom it has learnt could now be held out. Restore that split or, to test on "
            "data that it has never seen, set evaluation.split=all in --cfg-options."
        )
