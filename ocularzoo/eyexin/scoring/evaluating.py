"""Put questions to a model and score its answers, also with pictures that cannot help."""

import random
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import gather_object
from mmengine.dist import get_dist_info
from tqdm import tqdm

from ocularzoo.eyexin.data.questions import Classes, Question
from ocularzoo.eyexin.decoding import greedy_tokens, option_probabilities
from ocularzoo.eyexin.model import EyExIn
from ocularzoo.eyexin.samples import Encoder, Sample
from ocularzoo.eyexin.scoring.classes import class_scores
from ocularzoo.eyexin.scoring.labels import LabelFinder
from ocularzoo.eyexin.scoring.texts import BertF1, text_scores
from ocularzoo.eyexin.settings import Evaluation
from ocularzoo.imaging.photo import read_photo
from ocularzoo.threads import in_threads

_BLANK = np.zeros((448, 448, 3), np.uint8)
_Batch = list[tuple[int, Sample]]


@dataclass(frozen=True)
class Examiner:
    """All ranks call it together, and each answers its share."""

    model: EyExIn
    encoder: Encoder
    settings: Evaluation
    classes: Classes
    workers: int

    def answer(self, questions: Sequence[Question]) -> dict[str, list[str]]:
        """By control, with "" for the true photographs."""
        self.model.eval()
        return {name: self._answers(questions, name) for name in ("", *self.settings.controls)}

    def score(
        self,
        questions: Sequence[Question],
        answers: Mapping[str, Sequence[str]],
        bert_f1: BertF1 | None = None,
    ) -> dict[str, float]:
        """Named `[CONTROL/]TASK/SCORE`."""
        return {
            f"{control}/{name}".lstrip("/"): value
            for control, said in answers.items()
            for name, value in self._scores(questions, said, bert_f1)
        }

    def finder(self, questions: Sequence[Question]) -> LabelFinder:
        """Raises InputError if two classes read alike."""
        known = {name: () for question in questions for name in question.labels}
        return LabelFinder({**known, **self.classes})

    def _answers(self, questions: Sequence[Question], control: str) -> list[str]:
        rank, ranks = get_dist_info()
        shown = _shuffled(questions) if control == "shuffled" else {}

        def encode(indices: Sequence[int]) -> _Batch:
            batch = []
            for index in indices:
                question = questions[index]
                path = shown.get(question.image, question.image)
                view = self.encoder.view(_BLANK if control == "blank" else read_photo(path).rgb)
                batch.append((index, self.encoder.prompt(view, question.prompt, question.options)))
            return batch

        size, batches = self.settings.batch_size, []
        for is_closed in (True, False):
            own = [i for i, q in enumerate(questions) if bool(q.options) == is_closed][rank::ranks]
            batches += [own[start : start + size] for start in range(0, len(own), size)]
        said: list[tuple[int, str]] = []
        with closing(in_threads(encode, batches, self.workers)) as encoded:
            label = f"Answering {control}".strip()
            for batch in tqdm(encoded, label, len(batches), leave=False, disable=rank > 0 or None):
                indices, samples = zip(*batch, strict=True)
                said += zip(
                    indices, self._ask([questions[i] for i in indices], samples), strict=True
                )
        return [answer for _, answer in sorted(gather_object(said))]

    def _ask(self, questions: Sequence[Question], samples: Sequence[Sample]) -> list[str]:
        if questions[0].options:
            found = zip(questions, option_probabilities(self.model, samples), strict=True)
            return [question.options[int(torch.tensor(p).argmax())] for question, p in found]
        (last,) = deque(greedy_tokens(self.model, samples, self.settings.max_new_tokens), 1)
        return [self.model.host.chat.decode(tokens) for tokens in last]

    def _scores(
        self, questions: Sequence[Question], answers: Sequence[str], bert_f1: BertF1 | None
    ) -> Iterator[tuple[str, float]]:
        find = self.finder(questions)
        for task in dict.fromkeys(question.kind for question in questions):
            own = [pair for pair in zip(questions, answers, strict=True) if pair[0].kind == task]
            scores = {"questions": len(own), **_label_scores(own, find)}
            if written := [(q.answer, said) for q, said in own if not q.options]:
                references, said = zip(*written, strict=True)
                scores |= text_scores(references, said)
                if bert_f1:
                    scores["BERT-F1"] = bert_f1(references, said)
            yield from ((f"{task}/{name}", value) for name, value in scores.items())


def _label_scores(answered: Sequence[tuple[Question, str]], find: LabelFinder) -> dict[str, float]:
    rows = [
        (
            {find.of_option(q.answer)} if q.options else set(q.labels) or find(q.answer),
            {find.of_option(said)} if q.options else find(said),
            q.patient or q.image,
        )
        for q, said in answered
    ]
    if not (rows := [row for row in rows if row[0]]):
        return {}
    truth, said, patients = zip(*rows, strict=True)
    counts = {"labelled": len(rows), "unparsable": sum(not own for own in said)}
    return class_scores(truth, said, patients) | counts


def _shuffled(questions: Sequence[Question]) -> Mapping[Path, Path]:
    """Each photograph gives way to another."""
    images = list(dict.fromkeys(question.image for question in questions))
    random.Random(0).shuffle(images)
    return dict(zip(images, [*images[1:], images[0]], strict=True))
