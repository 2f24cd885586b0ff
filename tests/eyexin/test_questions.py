"""Question files, and the converters."""

import json
import shutil
from collections import Counter
from dataclasses import replace

import pytest
from helpers import ROOT, save
from hypothesis import given
from hypothesis import strategies as st
from tiny_vlms import picture

from ocularzoo.datasets import ODIRDataset
from ocularzoo.errors import InputError
from ocularzoo.eyexin import ClassFolderQuestions, ODIRQuestions, QuestionFile, ReportQuestions
from ocularzoo.eyexin.data.files import read_questions, write_questions
from ocularzoo.eyexin.data.questions import Question
from ocularzoo.eyexin.data.wording import Wording
from ocularzoo.eyexin.scoring.labels import LabelFinder

ROW = {"id": 7, "image": "a/眼.png", "question": "Which?", "answer": "haze"}
SPLITS = ("train", "val", "test")
THIRDS = {"folds": 3, "val_every": 2}


def talk(*turns):
    return [{"from": ("human", "gpt")[i % 2], "value": text} for i, text in enumerate(turns)]


def write(path, *rows):
    path.write_text("".join(f"{r if isinstance(r, str) else json.dumps(r)}\n" for r in rows))
    return path


def without_place(questions):
    return [replace(question, place="") for question in questions]


def test_files_as_people_save_them_give_the_same_questions(tmp_path):
    rows = [ROW, ROW | {"id": 8, "options": ["Haze", " no "], "labels": "haze", "patient_id": 0}]
    clean = without_place(read_questions(write(tmp_path / "clean.jsonl", *rows)))
    assert (clean[1].answer, clean[1].options, clean[1].patient) == ("Haze", ("Haze", "no"), "0")
    assert clean[1].prompt == ["Which?\nOptions: Haze; no"]
    llava = [
        {k: v for k, v in row.items() if k not in ("question", "answer")}
        | {"conversations": talk("<image>\nWhich?", "haze"), "image": ["a\\眼.png"]}
        for row in rows
    ]
    lines = [json.dumps(row, ensure_ascii=False) for row in rows]
    for text in (
        "\ufeff" + "\r\n\r\n".join(lines),
        json.dumps(rows),
        json.dumps(llava, indent=2) + "\n",
        "\n".join(map(json.dumps, llava)),
    ):
        (tmp_path / "other.json").write_bytes(text.encode())
        assert without_place(read_questions(tmp_path / "other.json")) == clean


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('{"image": "a.png", "question": "cut', "not valid JSON"),
        ("3", "JSON object"),
        (ROW | {"answer": " "}, "`answer` is missing"),
        (ROW | {"answer": float("nan")}, "`answer` is missing"),
        (ROW | {"question": ["a"]}, "`question` is missing"),
        (ROW | {"image": None}, "one photograph"),
        (ROW | {"image": ["a", "b"]}, "one photograph"),
        (ROW | {"options": ["a", "b"]}, "not one of the options"),
        (ROW | {"options": ["haze", "HAZE"]}, "twice"),
        (ROW | {"options": "haze, no"}, "2 to 100 options"),
        (ROW | {"labels": ["hase"]}, "'hase' is not in the class file"),
        (ROW | {"conversations": talk("a", "b", "c")}, "end with `gpt`"),
        (ROW | {"conversations": "hello"}, "must be a list"),
    ],
)
def test_every_bad_row_is_reported_with_its_line(tmp_path, row, message):
    path = write(tmp_path / "q.jsonl", ROW, "", row, ROW, row)
    with pytest.raises(InputError, match=rf"(?s)^2 row.*line 3: .*{message}.*line 5: .*{message}"):
        read_questions(path, classes=["haze"])


def test_faults_of_a_whole_file(tmp_path):
    path = tmp_path / "q.json"
    listed = json.dumps([ROW, ROW | {"answer": ""}], indent=1).encode()
    for content, message in (
        (listed, "line 8: `answer`"),
        (json.dumps([ROW])[:-1].encode(), "never closed"),
        (b"[]", "no questions"),
        (b"\n\n" + json.dumps(ROW, ensure_ascii=False).encode("gbk"), "line 3: .* not UTF-8"),
        (b"[" * 100_000, "not valid JSON"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            read_questions(path)


@given(st.lists(st.text(min_size=1).map(lambda text: f"a{text}z"), min_size=4, max_size=4))
def test_any_text_survives_writing_and_reading(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("q").resolve() / "q.jsonl"
    questions = [Question(texts[0], path.parent / "a.png", tuple(texts[:n])) for n in (2, 4)]
    write_questions(path, questions)
    assert without_place(read_questions(path)) == questions


@pytest.mark.parametrize("earlier", ["train", "val"])
@pytest.mark.parametrize(
    "shared",
    [
        {"patient_id": 12.0},
        {"image": "a/../a/眼.png"},
        {"image": "copy.png"},
        {"image": "7_right.png", "patient_id": float("nan")},
    ],
)
def test_a_patient_or_photograph_in_two_parts_is_refused(tmp_path, earlier, shared):
    for name, seed in (("a/眼", 0), ("copy", 0), ("b", 1)):
        save(tmp_path / f"{name}.png", picture(32, 32, seed), compress_level=0)
    unnamed = ROW | {"image": "7_left.png", "patient_id": float("nan")}
    write(tmp_path / f"{earlier}.jsonl", ROW | {"patient_id": 12}, unnamed)
    other = ROW | {"image": "b.png", "patient_id": "p2"}
    write(tmp_path / "test.jsonl", other, other | shared, unnamed | {"image": "8_left.png"})
    with pytest.raises(InputError, match=rf"(?s)^1 row.*test\.jsonl, line 2: .*{earlier}\.jsonl"):
        QuestionFile(str(tmp_path)).read("test")


@pytest.mark.parametrize(
    "names",
    [
        ("a/12_left.png", "b/c/12_right.png"),
        ("a/12_OD_macula.png", "b/12_left_2.png"),
        ("a/12/left.png", "b/12/right.png"),
        ("left/12.png", "right/12.png"),
    ],
)
def test_names_tell_one_patient_in_any_folder(tmp_path, names):
    for split, name in zip(("train", "test"), names, strict=True):
        write(tmp_path / f"{split}.jsonl", ROW | {"image": name})
    with pytest.raises(InputError, match="its patient is also in"):
        QuestionFile(str(tmp_path)).read("test")


def test_odir_questions_follow_each_eye_and_the_classifiers_split(public_sets):
    source = ODIRQuestions(str(public_sets), splitting=THIRDS)
    for split in SPLITS:
        questions = source.read(split)
        patients = ODIRDataset(str(public_sets), split, splitting=THIRDS)
        assert {question.image for question in questions} == set(patients.photos())
        assert source.split_digest == patients.metainfo["split_digest"]
    for question in questions:
        is_ill = int(question.patient) % 2 == 0 and "left" in question.image.name
        assert question.labels == ("cataract" if is_ill else "normal",)
        assert len(question.options) in (0, 7)
    assert Counter(question.kind for question in questions)["closed"] == len(questions) / 2


def test_per_class_repeats_rare_photographs_in_new_words(public_sets):
    questions = ODIRQuestions(str(public_sets), splitting=THIRDS, per_class=200).read("train")
    ill = [q for q in questions if int(q.patient) % 2 == 0 and "left" in q.image.name]
    assert (len(ill), len(questions)) == (200, 400)
    assert len({question.prompt[-1] for question in ill}) > 150
    places = {q.options.index(q.answer) for q in ill if len(q.options) == 7}
    assert places == set(range(7))


@given(st.sets(st.sampled_from(list(ODIRQuestions.classes)[1:]), max_size=3), st.integers())
def test_every_wording_tells_the_truth(diseases, seed):
    labels, find = diseases or {"normal"}, LabelFinder(ODIRQuestions.classes)
    wording = Wording(ODIRQuestions.classes, seed, ODIRQuestions.vague)
    for asked in (
        *(wording.to_train(labels, min(labels)) for _ in range(20)),
        *wording.to_score(labels),
    ):
        question, answer = asked.turns[-2:]
        if asked.task == "yes-no":
            assert answer.lower().startswith("yes") == (find(question) <= labels)
        elif asked.options:
            assert [o for o in asked.options if find.of_option(o) in labels] == [answer]
        else:
            assert find(answer) == labels


def test_class_folders_keep_a_persons_eyes_and_copies_together(tmp_path):
    folders = ("0.0.Normal", "2_retina_disease")
    for seed in range(24):
        name = f"{seed // 2}_{('left', 'right')[seed % 2]}.png"
        save(tmp_path / folders[seed % 2] / name, picture(32, 32, seed))
    (tmp_path / "3.RAO").mkdir()
    shutil.copy(tmp_path / folders[1] / "0_right.png", tmp_path / "3.RAO/copy.png")
    (tmp_path / "3.RAO/Thumbs.db").touch()
    source = ClassFolderQuestions(str(tmp_path), splitting=THIRDS)
    parts = [{q.image.name.split("_")[0] for q in source.read(split)} for split in SPLITS]
    assert list(source.classes) == ["Normal", "retina disease", "RAO"]
    assert sum(map(len, parts)) == len(set().union(*parts)) == 12
    (twice,) = (q for q in source.read("all") if q.image.name == "0_right.png")
    assert twice.answer == "The fundus shows retina disease and RAO."
    with pytest.raises(InputError, match="two or more classes"):
        ClassFolderQuestions(str(tmp_path / "3.RAO")).read("train")

    (tmp_path / "3.RAO").rename(tmp_path / "3_retina_disease")
    source.read("all")
    assert list(source.classes) == ["Normal", "2 retina disease", "3 retina disease"]
    shutil.copytree(tmp_path / folders[0], tmp_path / "test/normal")
    with pytest.raises(InputError, match="no class, but holds"):
        source.read("all")


def test_reports_answer_only_the_given_questions(public_sets):
    options = {"table": "CSDI/annotations.csv", "report": "report_en", "patient": "group"}
    options |= {"grade": "cataract_score", "grade_questions": "Grade?", "bins": [3, 5]}
    source = ReportQuestions(str(public_sets), "How hazy?", splitting=THIRDS, **options)
    parts = [{question.patient for question in source.read(split)} for split in SPLITS]
    assert sum(map(len, parts)) == len(set().union(*parts)) == 12
    for question in source.read("all"):
        score = int(question.image.stem) / 2
        grade = "below 3" if score < 3 else "3 to 5" if score < 5 else "5 or more"
        expected = ("Grade?", grade) if question.options else ("How hazy?", f"Haze, of {score}.")
        assert question.turns == expected
    assert question.place.endswith("annotations.csv, row 21")
    with pytest.raises(InputError, match="no column is headed 'patient'"):
        ReportQuestions(str(public_sets), "How hazy?", **options | {"patient": None}).read("all")


def test_the_command_writes_files_that_read_as_the_source(cli, public_sets, tmp_path):
    config = ROOT / "configs/eyexin/eyexin_small_odir.py"
    command = ("questions", config, "--data-root", public_sets, "--out", tmp_path / "q")
    assert cli(*command, "--cfg-options", "data.per_class=20")[0] == 0
    source = ODIRQuestions(str(public_sets), splitting={"folds": 10, "val_every": 9}, per_class=20)
    files = QuestionFile(str(tmp_path / "q"))
    assert files.classes == source.classes
    for split in SPLITS:
        read = [replace(q, image=q.image.resolve(), place="") for q in files.read(split)]
        assert read == source.read(split)
    status, output = cli(*command)
    assert (status, "exists; choose another folder" in output) == (2, True)
