"""Questions in JSONL files, or in LLaVA's conversation files."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from mmpretrain.registry import DATASETS

from ocularzoo.datasets.patients.splitting import SPLITS
from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.eyexin.data.questions import Classes, Question, QuestionSource, refuse
from ocularzoo.eyexin.data.splits import require_apart
from ocularzoo.imaging.folders import location
from ocularzoo.imaging.limits import read_file
from ocularzoo.imaging.sides import patient_id
from ocularzoo.storage import write_atomically
from ocularzoo.zoo.options import checked_options

CLASS_FILE = "classes.json"
_SPEAKERS = {"human": 0, "user": 0, "gpt": 1, "assistant": 1}
_BETWEEN_ROWS = re.compile(r"[\s,]*")


@DATASETS.register_module()
class QuestionFile(QuestionSource):
    """Paths start at `data_root`. Without the default `val` file or class file, it does without.

    Args:
        images: The folder at which the rows' paths start; by default, their file's.
        classes: A JSON file that maps each class to a list of its synonyms.
    """

    def __init__(
        self,
        data_root: str,
        train: str = "train.jsonl",
        val: str | None = None,
        test: str = "test.jsonl",
        images: str | None = None,
        classes: str | None = None,
    ) -> None:
        root = Path(data_root).expanduser()
        self._files = {"train": root / train, "test": root / test}
        if val or (root / "val.jsonl").exists():
            self._files["val"] = root / (val or "val.jsonl")
        self._images = None if images is None else root / images
        if classes or (root / CLASS_FILE).exists():
            self.classes = _read_classes(root / (classes or CLASS_FILE))

    def read(self, split: str) -> list[Question]:
        if split not in SPLITS:
            raise OcularZooError(f"split is {split!r}; question files have train, val and test")
        if split not in self._files:
            return []
        questions = read_questions(self._files[split], self._images, self.classes)
        for earlier in SPLITS[: SPLITS.index(split)]:
            if earlier in self._files and self._files[earlier].exists():
                require_apart(read_questions(self._files[earlier], self._images), questions)
        return questions

    def to_check(self) -> list[Question]:
        return self.read("test") if self._files["test"].exists() else []


def read_questions(
    path: Path, images: Path | None = None, classes: Collection[str] = ()
) -> list[Question]:
    """Raises InputError with the line of each bad row."""
    questions, faults = [], []
    for line, row in _rows(path):
        place = f"{path}, line {line}"
        try:
            questions.append(_question(row, images or path.parent, classes, line, place))
        except InputError as error:
            faults.append(f"{place}: {error}")
    refuse(faults)
    if not questions:
        raise InputError(f"{path} holds no questions")
    return questions


def write_questions(path: Path, questions: Iterable[Question]) -> None:
    def row(question: Question) -> dict[str, Any]:
        speakers = ("human", "gpt") * len(question.turns)
        talk = [{"from": s, "value": t} for s, t in zip(speakers, question.turns, strict=False)]
        fields = {
            "id": question.id,
            "image": os.path.relpath(location(question.image), path.parent.resolve()),
            "patient_id": question.patient,
            "task": question.task,
            **(
                {"conversations": talk}
                if len(talk) > 2
                else {"question": question.turns[0], "answer": question.answer}
            ),
            "options": question.options,
            "labels": question.labels,
        }
        return {name: value for name, value in fields.items() if value}

    lines = (json.dumps(row(question), ensure_ascii=False) + "\n" for question in questions)
    write_atomically(path, "".join(lines))


def _text_of(path: Path) -> str:
    try:
        return read_file(path).decode("utf-8-sig")
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not UTF-8") from None


def _rows(path: Path) -> Iterator[tuple[int, Any]]:
    """With the line on which each starts. A row that is no JSON is the InputError that says so."""
    text = _text_of(path).rstrip()
    is_list = text.lstrip().startswith("[")
    at, line, counted = (text.index("[") + 1 if is_list else 0), 1, 0
    decoder = json.JSONDecoder(parse_constant=lambda _: None)  # pandas writes NaN for none
    while (at := _BETWEEN_ROWS.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        if is_list and at == len(text) - 1 and text[at] == "]":
            return
        try:
            row, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            yield line, InputError(f"this is not valid JSON ({getattr(error, 'msg', error)})")
            if is_list:
                return
            at = text.find("\n{", at) % (len(text) + 1)
        else:
            yield line, row
    if is_list:
        yield line, InputError("the list is never closed; the file may be cut short")


def _question(row: Any, images: Path, classes: Collection[str], line: int, place: str) -> Question:
    if isinstance(row, InputError):
        raise row
    if not isinstance(row, dict):
        raise InputError("a row must be a JSON object")
    turns = _turns(row)
    options = checked_options(_texts(row, "options"))
    if options:
        spelt = {option.casefold(): option for option in options}
        if turns[-1].casefold() not in spelt:
            raise InputError(f"the answer {turns[-1]!r} is not one of the options")
        turns[-1] = spelt[turns[-1].casefold()]
    labels = _texts(row, "labels")
    if unknown := classes and set(labels) - set(classes):
        raise InputError(f"the label {min(unknown)!r} is not in the class file")
    image = _texts(row, "image")
    if len(image) != 1:
        raise InputError("`image` must be the path of one photograph")
    name, patient, task = (
        _text(row, key).removesuffix(".0") if row.get(key) not in (None, "") else None
        for key in ("id", "patient_id", "task")
    )
    patient = patient and patient_id(patient)
    path = images / image[0]
    path = path if os.path.lexists(path) else images / image[0].replace("\\", "/")
    return Question(
        name or str(line), path, tuple(turns), options, labels, patient, task or "", place
    )


def _turns(row: dict[str, Any]) -> list[str]:
    if "conversations" not in row:
        return [_question_text(row, "question"), _text(row, "answer")]
    talk = row["conversations"]
    if not isinstance(talk, list) or not all(isinstance(turn, dict) for turn in talk):
        raise InputError("`conversations` must be a list of objects with `from` and `value`")
    speakers = [_SPEAKERS.get(str(turn.get("from")).lower()) for turn in talk]
    if not talk or speakers != [0, 1] * (len(talk) // 2):
        raise InputError("the turns must go from `human` to `gpt` and back, and end with `gpt`")
    return [(_text if i % 2 else _question_text)(turn, "value") for i, turn in enumerate(talk)]


def _question_text(row: dict[str, Any], key: str) -> str:
    """LLaVA marks the image's place in the text; here it always comes first."""
    return _text(row, key).replace("<image>", "").strip()


def _text(row: dict[str, Any], key: str) -> str:
    value = row.get(key)
    if type(value) not in (str, int, float) or not str(value).strip():
        raise InputError(f"`{key}` is missing, empty or no text")
    return str(value).strip()


def _texts(row: dict[str, Any], key: str) -> tuple[str, ...]:
    values = [] if row.get(key) is None else row[key]
    return tuple(_text({key: v}, key) for v in (values if isinstance(values, list) else [values]))


def _read_classes(path: Path) -> Classes:
    try:
        content = json.loads(_text_of(path))
        names = dict.fromkeys(content, ()) if isinstance(content, list) else content
        return {name: _texts(names, name) if own else () for name, own in names.items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} must map each class to a list of synonyms: {error}") from error
