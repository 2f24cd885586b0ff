"""The shipped models and the flags, on the sample photograph and on what can be made of it."""

import math

import cv2
import numpy as np
import pytest
import skimage.data
from helpers import dice

import ocularzoo
from ocularzoo.imaging.fov import find_field_of_view
from ocularzoo.imaging.photo import Photo
from ocularzoo.imaging.resize import resize
from ocularzoo.workflows.analysis.examining import Examiner
from ocularzoo.workflows.analysis.settings import Settings

# Read off the 600 px picture.
DISC, FOVEA = (93, 274), (300, 298)


@pytest.fixture(scope="module")
def examiner():
    return Examiner(Settings())


@pytest.fixture(scope="module")
def examine(examiner):
    return lambda rgb: examiner.examine(Photo(np.ascontiguousarray(rgb)), {})


@pytest.fixture(scope="module")
def plain(examine, retina):
    return examine(retina)


def test_the_sample_is_a_healthy_left_eye(plain):
    row, masks, _ = plain
    assert row["_flags"] == {}
    assert row["laterality"] == "L"
    assert math.dist((row["disc_x"], row["disc_y"]), DISC) < 8
    assert math.dist((row["fovea_x"], row["fovea_y"]), FOVEA) < 12
    assert 0.3 < row["cdr_vertical"] < 0.55
    assert 0.7 < row["avr"] < 0.82
    np.testing.assert_array_equal(masks["artery"] | masks["vein"], masks["vessel"])
    assert (masks["artery"] & masks["vein"]).any()
    assert not (masks["cup"] & ~masks["disc"]).any()


def test_each_model_alone_gives_what_the_analysis_uses(plain, retina):
    row, masks, _ = plain
    for name in ("artery-vein", "disc-cup"):
        for kind, mask in ocularzoo.load(name).predict(retina).masks.items():
            assert dice(mask, masks[kind]) > 0.999
    assert ocularzoo.load("landmarks").predict(retina).fovea.x == pytest.approx(
        row["fovea_x"], 1e-4
    )


def assert_unitless_agree(row, other):
    tolerances = {"cdr_vertical": 0.05, "avr": 0.07, "vessel_density": 0.07}
    tolerances |= {"vessel_fractal_dimension": 0.02, "vessel_tortuosity": 0.01, "quality": 0.05}
    for name, tolerance in tolerances.items():
        assert other[name] == pytest.approx(row[name], rel=tolerance), name


def test_mirroring_flips_the_side_alone(examine, plain, retina):
    mirrored = examine(retina[:, ::-1])[0]
    assert mirrored["laterality"] == "R"
    assert mirrored["disc_x"] == pytest.approx(599 - plain[0]["disc_x"], abs=1)
    assert mirrored["rim_nasal_px"] == pytest.approx(plain[0]["rim_nasal_px"], abs=1.5)
    assert_unitless_agree(plain[0], mirrored)


def test_flipping_real_masks_leaves_the_calibres(plain, retina):
    row, masks, _ = plain
    masks = masks | {"fov": find_field_of_view(retina).mask()}
    for turn in (np.fliplr, np.flipud, np.transpose):
        values = ocularzoo.measure(**{name: turn(mask) for name, mask in masks.items()})
        for name in ("crae_px", "crve_px"):
            assert values[name] == pytest.approx(row[name], rel=0.03)


def test_size_and_border_do_not_matter(examine):
    small, large = (resize(skimage.data.retina(), side, side) for side in (700, 3000))
    row, other = examine(small)[0], examine(np.pad(large, ((90, 30), (700, 500), (0, 0))))[0]
    assert_unitless_agree(row, other)
    assert other["crve_px"] == pytest.approx(row["crve_px"] * 3000 / 700, rel=0.05)


def test_a_fovea_out_of_frame_is_absent_and_the_side_is_still_read(examiner):
    rgb = skimage.data.retina()[300:990, :600].copy()
    rgb[np.hypot(*np.mgrid[-345:345, -255:345]) > 335] = 0
    found = examiner.anatomist.models["landmarks"].predict(rgb)
    assert math.dist((found.disc.x, found.disc.y), (218, 345)) < 25
    assert (found.fovea, found.laterality) == (None, "L")


def test_a_crop_of_the_disc_gives_the_disc_of_the_whole(examiner):
    rgb, window = skimage.data.retina(), np.s_[470:820, 45:395]
    whole, crop = (
        examiner.anatomist.models["disc-cup"].predict(view) for view in (rgb, rgb[window])
    )
    assert dice(whole.masks["disc"][window], crop.masks["disc"]) > 0.95
    assert crop.values["cdr_vertical"] == pytest.approx(whole.values["cdr_vertical"], abs=0.04)


@pytest.mark.parametrize(
    ("code", "spoil"),
    [
        ("blur", lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 3.5)),
        ("low_quality", lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 5)),
        ("exposure", lambda rgb: rgb // 14),
        ("exposure", lambda rgb: cv2.convertScaleAbs(rgb, alpha=3.2)),
        ("few_vessels", lambda rgb: cv2.medianBlur(rgb, 41)),
        ("implausible_disc", lambda rgb: cv2.medianBlur(rgb, 41)),
        ("implausible_disc", lambda rgb: rgb[:, 230:]),
        ("zone_out_of_frame", lambda rgb: rgb[225:, 60:]),
        ("not_fundus", lambda rgb: skimage.data.chelsea()),
        ("not_fundus", np.zeros_like),
        ("not_fundus", lambda rgb: rgb[..., [1, 1, 1]]),
    ],
)
def test_a_spoilt_picture_is_flagged_with_its_cause(examine, retina, code, spoil):
    assert code in examine(spoil(retina))[0]["_flags"]


def test_masks_that_give_an_impossible_avr_are_flagged(examiner, plain, retina):
    swollen = cv2.dilate(plain[1]["artery"].view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    assert list(examiner.examine(Photo(retina), {"artery": swollen})[0]["_flags"]) == [
        "implausible_avr"
    ]


def test_a_featureless_picture_gets_no_landmarks(examine, retina):
    row = examine(retina.any(axis=2, keepdims=True) * np.uint8([200, 120, 60]))[0]
    assert (row["disc_x"], row["fovea_x"], row["laterality"]) == (None, None, "")


def test_a_glow_in_a_dense_haze_gets_no_cup(examine, retina):
    row, masks, _ = examine(cv2.medianBlur(retina, 41))
    assert masks["disc"].any()
    assert (row["cdr_vertical"], masks["cup"].any()) == (None, False)


def test_vessels_show_through_the_grain_of_a_dark_photograph():
    clean = skimage.data.retina()
    grain = np.random.default_rng(0).normal(0, 5, clean.shape) * (clean[..., :1] > 30)
    dark = (0.3 * clean + grain).clip(0, 255).astype(np.uint8)
    found = ocularzoo.load("vessels").predict_batch([clean, dark])
    assert dice(*(result.masks["vessel"] for result in found)) > 0.7


def test_quality_falls_as_haze_thickens(examine, retina):
    veil = cv2.blur(retina, (101, 101)) * retina.any(axis=2, keepdims=True)
    hazy = (cv2.addWeighted(retina, clear, veil, 1 - clear, 0) for clear in (1, 0.25, 0.08))
    clean, mild, dense = (examine(rgb)[0]["quality"] for rgb in hazy)
    assert clean > mild > dense


@pytest.mark.parametrize("shape", [(16, 16), (16, 900), (700, 17)])
def test_noise_of_any_shape_gives_a_flagged_row(examine, shape):
    row, masks, _ = examine(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    assert row["_flags"]
    assert masks["disc"].shape == shape
