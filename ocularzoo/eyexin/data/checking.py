"""Find the questions that a model cannot take, before it starts on any."""

from collections.abc import Sequence
from pathlib import Path

from accelerate.utils import gather_object
from mmengine.dist import get_dist_info

from ocularzoo.errors import InputError
from ocularzoo.eyexin.data.questions import Question, refuse
from ocularzoo.eyexin.samples import Encoder
from ocularzoo.imaging.photo import read_photo
from ocularzoo.threads import default_workers, in_threads


def check_photographs(questions: Sequence[Question]) -> None:
    """Each rank reads its share."""
    rank, ranks = get_dist_info()
    own = list(dict.fromkeys(question.image for question in questions))[rank::ranks]
    found = zip(own, in_threads(_fault, own, default_workers()), strict=True)
    faults = dict(gather_object([(path, fault) for path, fault in found if fault]))
    refuse(
        [f"{q.place or q.id}: {q.image}: {faults[q.image]}" for q in questions if q.image in faults]
    )


def check_lengths(questions: Sequence[Question], encoder: Encoder) -> None:
    faults = []
    for question in questions:
        try:
            encoder.check_length([*question.prompt, question.answer])
        except InputError as error:
            faults.append(f"{question.place or question.image}: {error}")
    refuse(faults)


def _fault(path: Path) -> str | None:
    try:
        read_photo(path)
    except InputError as error:
        return str(error)
    return None
