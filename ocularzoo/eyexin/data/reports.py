"""Questions from a table of photographs and their reports, such as CSDI's."""

import bisect
import itertools
import math
import random
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from mmpretrain.registry import DATASETS

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.eyexin.data.questions import Question, QuestionSource, refuse
from ocularzoo.eyexin.data.splits import photos_in_split
from ocularzoo.imaging.photo_tables import IDENTITY_HEADINGS, read_photo_rows
from ocularzoo.zoo.options import checked_options


@DATASETS.register_module()
class ReportQuestions(QuestionSource):
    """Each report answers an open question, and each grade a closed one.

    Args:
        questions: Wordings of what the reports answer. A report on the lens alone would teach
            the model to overlook disease if it answered "Describe this photograph".
        report, patient, grade: Headings of columns.
        grade_questions: Wordings of what the `grade` answers.
        bins: Where to cut a grade that is a number. Otherwise its values are the options.
    """

    def __init__(
        self,
        data_root: str,
        questions: Sequence[str],
        table: str = "reports.csv",
        report: str = "report",
        patient: str | None = None,
        grade: str | None = None,
        grade_questions: Sequence[str] = (),
        bins: Sequence[float] = (),
        splitting: Mapping[str, int] | None = None,
    ) -> None:
        self.table, self.splitting = Path(data_root, table).expanduser(), splitting or {}
        self.open, self.closed = (
            [forms] if isinstance(forms, str) else forms for forms in (questions, grade_questions)
        )
        if not self.open or bool(grade) != bool(self.closed):
            raise OcularZooError("Reports need `questions`, and a `grade` needs `grade_questions`")
        self.bins = sorted(bins)
        self.columns = {
            "report": (report,),
            "patient": (patient,) if patient else IDENTITY_HEADINGS["patient"],
            **({"grade": (grade,)} if grade else {}),
        }

    def read(self, split: str) -> list[Question]:
        numbered = read_photo_rows(self.table, self.columns, self.columns)
        rows, places = list(numbered.values()), [f"{self.table}, row {n}" for n in numbered]
        if not rows:
            raise InputError(f"{self.table} has no rows")
        faults = zip(places, (self._fault(*row) for row in rows), strict=True)
        refuse([f"{place}: {fault}" for place, fault in faults if fault])
        grades = [self._grade(cells.get("grade", "")) for _, cells in rows]
        try:
            options = checked_options(self._ranges() or sorted(set(grades) - {""}))
        except InputError as error:
            raise InputError(f"The grades in {self.table} are the options, but {error}") from error
        photos = [(path, c["patient"], [g]) for (path, c), g in zip(rows, grades, strict=True)]
        chosen, self.split_digest = photos_in_split(photos, split, self.splitting)
        chance, questions = random.Random(split), []
        for index in chosen:
            path, cells = rows[index]
            name = f"{split}-{index + 1}"
            ask = partial(Question, image=path, patient=cells["patient"], place=places[index])
            turns = (chance.choice(self.open), cells["report"])
            questions.append(ask(name, turns=turns, task="report"))
            if grades[index]:
                turns = (chance.choice(self.closed), grades[index])
                order = tuple(chance.sample(options, len(options)))
                questions.append(ask(f"{name}-grade", turns=turns, options=order))
        return questions

    def _fault(self, path: Path, cells: Mapping[str, str]) -> str | None:
        if not path.is_file():
            return f"{path} does not exist"
        if empty := [name for name in ("report", "patient") if not cells[name]]:
            return f"the {empty[0]} is empty"
        if self.bins and cells.get("grade") and not math.isfinite(_number(cells["grade"])):
            return f"the grade {cells['grade']!r} is no number"
        return None

    def _ranges(self) -> list[str]:
        if not self.bins:
            return []
        between = (f"{low:g} to {high:g}" for low, high in itertools.pairwise(self.bins))
        return [f"below {self.bins[0]:g}", *between, f"{self.bins[-1]:g} or more"]

    def _grade(self, cell: str) -> str:
        return (
            self._ranges()[bisect.bisect(self.bins, _number(cell))] if self.bins and cell else cell
        )


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
