from pathlib import Path

import pytest

from ocularzoo.imaging.patients import identify_patients
from ocularzoo.imaging.sides import stated_side
from ocularzoo.workflows.analysis.pairs import PATIENT_COLUMNS, pair_eyes
from ocularzoo.workflows.analysis.rows import COLUMNS
from ocularzoo.workflows.cells import without_notes


@pytest.mark.parametrize(
    ("left", "right", "label"),
    [
        ("12_left.jpg", "12_right.JPG", "12"),
        ("Image_01L.jpg", "Image_01R.png", "Image_01"),
        ("p7 OS 2024.jpg", "p7 OD 2024.jpg", "p7_2024"),
        ("L-0042.jpg", "R-0042.jpg", "0042"),
        ("anna/left eye.jpg", "anna/Right_Eye.jpg", "anna"),
        ("Smith_Mary_L_OS.jpg", "Smith_Mary_L_OD.jpg", "Smith_Mary_L"),
        ("P1_OS_20240131_101500.jpg", "P1_OD_20240131_101622.jpg", "P1_20240131"),
        ("JohnLeft.jpg", "JohnRight.jpg", "John"),
        ("12OS1.jpg", "12OD1.jpg", "12_1"),
        ("张三_左.jpg", "张三_右.jpg", "张三"),
        ("left/9.jpg", "right/9.jpg", "9"),
        ("患者 01/左眼.JPG", "患者 01/右眼.JPG", "患者 01"),
    ],
)
def test_names_pair_the_eyes(left, right, label):
    left, right = Path(left), Path(right)
    assert (stated_side(left), stated_side(right)) == ("L", "R")
    patients = identify_patients({left: None, right: None})
    assert patients[left] == patients[right]
    assert patients[left].label == label


@pytest.mark.parametrize(
    "name",
    [
        "01_dr",
        "model",
        "R2",
        "photos",
        "left_or_right",
        "3r7",
        "rose",
        "12_re-take",
        "Le_Anh",
        "Anna L. Smith",
    ],
)
def test_other_names_state_no_side(name):
    assert stated_side(Path(f"{name}.jpg")) is None


def test_like_names_in_different_folders_are_different_people():
    paths = [Path("a/1_left.jpg"), Path("b/1_right.jpg"), Path("a/x.jpg"), Path("a/x.png")]
    patients = identify_patients(dict.fromkeys(paths)).values()
    assert len({patient.key for patient in patients}) == 4
    assert len({patient.label for patient in patients}) == 4


def eye(side, cdr, **cells):
    usual = {"file": side, "status": "ok", "quality": 0.9, "field_diameter_px": 1000, "crae_px": 20}
    stated = {"_patient": "p", "_stated_side": side, "cdr_vertical": cdr}
    return dict.fromkeys(COLUMNS) | usual | stated | cells


@pytest.mark.parametrize(
    ("left", "right", "risk"),
    [
        (0.4, 0.5, "no"),
        (0.6, 0.4, "no"),
        (0.61, 0.6, "yes"),
        (0.3, 0.51, "yes"),
        (0.7, None, "yes"),
        (0.4, None, None),
    ],
)
def test_the_glaucoma_rule(left, right, risk):
    (row,) = pair_eyes([eye("L", left), eye("R", right)])
    assert row.get("glaucoma_risk") == risk
    assert set(without_notes(row)) <= set(PATIENT_COLUMNS)


def test_of_two_photographs_of_one_eye_the_better_counts_and_the_row_says_so():
    (row,) = pair_eyes([eye("L", 0.9, quality=0.7), eye("L", 0.4), eye("R", 0.3)])
    assert (row["left_cdr_vertical"], row["cdr_vertical_asymmetry"]) == (0.4, 0.1)
    assert row["status"] == "flagged"
    assert "best of 2" in row["reason"]


def test_one_eye_saved_as_both_does_not_clear_the_patient():
    (row,) = pair_eyes([eye("L", 0.4, laterality="L"), eye("R", 0.4, laterality="L")])
    assert (row["status"], row.get("glaucoma_risk")) == ("flagged", None)


@pytest.mark.parametrize("cdr", [0.4, 0.9])
def test_an_implausible_disc_neither_raises_nor_clears_the_risk(cdr):
    (row,) = pair_eyes([eye("L", cdr, flags="blur implausible_disc"), eye("R", 0.4)])
    assert row.get("glaucoma_risk") is None


def test_pixels_of_two_picture_sizes_are_not_subtracted():
    (row,) = pair_eyes([eye("L", 0.4), eye("R", 0.4, field_diameter_px=2000)])
    assert "crae_px_asymmetry" not in row
    assert row["cdr_vertical_asymmetry"] == 0
