"""Names, manifests and the checks of each photograph."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from helpers import dice

import ocularzoo
from ocularzoo.imaging.gazes import GAZES, read_names
from ocularzoo.imaging.synthetic_eye import Spot
from ocularzoo.workflows.tao.captures import read_captures
from ocularzoo.workflows.tao.cascade import Cascade
from ocularzoo.workflows.tao.example import draw_gaze


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("S01_OD_up.jpg", ("S01", "R", "up")),
        ("S01/left/right.JPG", ("S01", "L", "right")),
        ("S01/S01-right_eye-left.png", ("S01", "R", "left")),
        ("Anna L. Down/os look down.jpg", ("Anna L. Down", "L", "down")),
        ("p.1_Center_R.jpg", ("p.1", "R", "centre")),
        ("12_gaze_left_right.jpg", ("12", "R", "left")),
        ("7_R_nasal.jpg", ("7", "R", "left")),
        ("7_L_nasal.jpg", ("7", "L", "right")),
        ("患者 01/左眼_向右.jpg", ("患者 01", "L", "right")),
        ("L_up_S2.jpg", ("S2", "L", "up")),
        ("Anna L Smith/up.jpg", ("Anna L Smith/up", None, None)),
        ("S3 L up gaze.jpg", ("S3", "L", "up")),
        ("S1/right/S1_right_up.jpg", ("S1", "R", "up")),
        ("S1_OD_up_left.jpg", ("S1_OD_up_left", None, None)),
        ("R2_up.jpg", ("R2_up", None, None)),
        ("12_left.jpg", ("12_left", None, None)),
    ],
)
def test_a_name_gives_subject_eye_and_gaze(name, expected):
    assert read_names([Path(name)]) == [expected]


def test_left_right_is_read_as_the_other_names_are():
    def first(*others):
        return read_names([Path(f"{name}.jpg") for name in ("left_right", *others)])[0][1:]

    assert first("left_up") == ("L", "right")
    assert first("up_left") == ("R", "left")
    assert first("up_left", "left_up") == (None, None)


def test_a_number_marks_a_retake_only_beside_the_first_take():
    names = ["S1_OD_up.jpg", "S1_OD_up (2).jpg", "S1_OD_up_3.jpg", "visit_OD_up_3.jpg"]
    assert [n.subject for n in read_names([*map(Path, names)])] == ["S1", "S1", "S1", "visit_3"]


def test_the_folders_own_name_fills_in(tmp_path):
    (tmp_path / "S7/OD").mkdir(parents=True)
    (tmp_path / "S7/OD/left.jpg").touch()
    for folder in (tmp_path, tmp_path / "S7", tmp_path / "S7/OD"):
        (found,) = read_captures(folder)
        assert (found.subject, found.eye, found.gaze) == ("S7", "R", "left")


def test_a_manifest_as_people_save_it(tmp_path):
    text = "Visit 3\nSubject ID;Eye;GAZE;Path;Symptoms\n\n007;od;Looking Up;a.jpg;itch, 眼干\n"
    (tmp_path / "m.csv").write_text(text + "007;Left;temporal;b.jpg;NA\n" * 2, "utf-8-sig")
    found = [tuple(vars(capture).values()) for capture in read_captures(tmp_path / "m.csv")]
    assert found == [
        (tmp_path / "a.jpg", "007", "R", "up", "itch, 眼干"),
        (tmp_path / "b.jpg", "007", "L", "left", ""),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",L,up,b.jpg", "row 3 names no subject"),
        ("1,both,up,b.jpg", "row 3 gives the eye as 'both'"),
        ("1,L,sideways,b.jpg", "row 3 gives the gaze as 'sideways'"),
        ("2,L,up,a.jpg", "row 3 lists .* again"),
    ],
)
def test_a_wrong_row_is_named(tmp_path, row, message):
    (tmp_path / "m.csv").write_text(f"subject,eye,gaze,path\n1,L,up,a.jpg\n{row}")
    with pytest.raises(ocularzoo.InputError, match=message):
        read_captures(tmp_path / "m.csv")


@pytest.fixture(scope="module")
def examine():
    cascade = Cascade(ocularzoo.load("eye-parts"), None, [])
    return lambda rgb, gaze="centre": cascade.examine(rgb, gaze, {})


@pytest.mark.parametrize("seed", [10_001, 10_002, 10_003])
def test_only_the_true_gaze_passes(examine, seed):
    for gaze in GAZES:
        rgb, _ = draw_gaze(gaze, size_px=320, seed=seed)
        checks = {stated: examine(rgb, stated).checks for stated in GAZES}
        assert checks == {stated: ["gaze"] * (stated != gaze) for stated in GAZES}


def test_each_fault_is_named(examine):
    rgb, _ = draw_gaze("centre", size_px=480)
    glaring, _ = draw_gaze("centre", [Spot("glare", 90, 1.7, 0.6)])
    assert examine(cv2.GaussianBlur(rgb, (0, 0), 6)).checks == ["blur"]
    assert examine(cv2.blur(rgb, (25, 1))).checks == ["blur"]
    assert examine(rgb // 5).checks == ["dark"]
    assert examine(cv2.multiply(rgb, (1.8,) * 3)).checks == ["exposure"]
    assert examine(rgb[..., [1, 1, 1]].copy()).checks == ["grey"]
    assert examine(glaring).checks == ["glare"]
    assert examine(draw_gaze("centre", size_px=128)[0]).checks == ["small"]
    assert "narrow" in examine(draw_gaze("centre", openness=0.22)[0]).checks
    assert "two_eyes" in examine(np.hstack([rgb, np.pad(rgb, ((0, 0), (99, 0), (0, 0)))])).checks


def test_a_picture_without_sclera_is_not_assessable(examine, retina):
    closed, blank = draw_gaze("centre", openness=0)[0], np.full((300, 400, 3), 200, np.uint8)
    for rgb in (closed, blank, retina, skimage.data.coffee()):
        view = examine(rgb)
        assert view.polar is None
        assert view.checks in (["closed"], ["no_iris"])
    assert ocularzoo.load("eye-parts").predict(closed).reason == "no sclera is visible"


def test_a_far_eye_is_found_and_mapped_back(examine):
    rgb, truth = draw_gaze("left", size_px=400)
    margins = ((150, 450), (700, 300))
    view = examine(np.pad(rgb, (*margins, (0, 0)), constant_values=70), "left")
    assert view.checks == []
    assert dice(view.masks["sclera"], np.pad(truth["sclera"], margins)[view.box.slices]) > 0.93
    assert (view.limbus.x, view.limbus.y) == pytest.approx((700 + 296, 150 + 200), abs=5)
