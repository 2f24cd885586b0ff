"""Score a checkpoint of EyExIn on a config's held-out questions."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ocularzoo.datasets.patients.splitting import other_split
from ocularzoo.errors import OcularZooError
from ocularzoo.eyexin.building import Learnt
from ocularzoo.eyexin.data.questions import Question
from ocularzoo.eyexin.scoring.texts import BertF1
from ocularzoo.eyexin.training.run import Run, headline
from ocularzoo.imaging.tables import write_csv
from ocularzoo.storage import atomic_path, write_atomically
from ocularzoo.zoo.index import find_entry, is_zoo_name, weights_path

_SPLIT_KEY = "evaluation.split"


def score_checkpoint(config: Mapping[str, Any], checkpoint: str) -> dict[str, float]:
    """Writes metrics.json and answers.csv to the work folder."""
    run, learnt = Run(config), Learnt.read(weights_path(checkpoint))
    questions = run.source.read(run.evaluation.split)
    if not questions:
        raise OcularZooError(f"There are no questions in the part {run.evaluation.split!r}")
    if is_zoo_name(checkpoint):
        trained = find_entry(checkpoint).split_digest
    else:
        trained = learnt.content.get("meta", {}).get("layout", {}).get("split_digest")
    if len({trained, run.source.split_digest} - {None}) > 1:
        raise other_split("The model", _SPLIT_KEY)
    settings, bert_f1 = run.evaluation, None
    if settings.bert_model and not all(question.options for question in questions):
        bert_f1 = BertF1(settings.bert_model, settings.bert_layer)  # before the long wait
    examiner = run.build(questions, learnt)
    if settings.split not in ("train", "all") and learnt.has_seen(questions):
        raise other_split("The model, or one that it started from,", _SPLIT_KEY)
    if run.expert_may_have_seen(examiner.model):
        raise other_split("The expert", _SPLIT_KEY)
    scores: dict[str, float] = {}
    with run.working(examiner.model.for_inference(), "test_cache") as log:
        answers = examiner.answer(questions)
        if run.accelerator.is_main_process:
            _write_answers(run.work_dir / "answers.csv", questions, answers)
            scores = examiner.score(questions, answers, bert_f1)
            write_atomically(run.work_dir / "metrics.json", json.dumps(scores, indent=2) + "\n")
            log.info(f"{checkpoint} on {settings.split}  {headline(scores)}")
    return scores


def _write_answers(
    path: Path, questions: Sequence[Question], answers: Mapping[str, Sequence[str]]
) -> None:
    rows = [
        {"id": q.id, "image": str(q.image), "question": q.prompt[-1], "truth": q.answer}
        | {f"answer {control}".strip(): said[index] for control, said in answers.items()}
        for index, q in enumerate(questions)
    ]
    with atomic_path(path) as partial:
        write_csv(partial, list(rows[0]), rows)
