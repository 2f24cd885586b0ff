"""What must hold for any masks."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from shapes import coordinates, ellipse

from ocularzoo import InputError, measure
from ocularzoo.biomarkers.columns import typed_scale
from ocularzoo.biomarkers.thinning import thin

UNITLESS = {
    "cdr_area": 0.02,
    "avr": 0.03,
    "artery_density": 0.02,
    "artery_tortuosity": 0.015,
    "vein_fractal_dimension": 0.04,
}
LENGTHS = ("crae_px", "crve_px", "artery_width_px", "zone_b_vein_width_px", "disc_diameter_px")


def eye(seed, size=700, degrees=0):
    """Wavy vessels around a disc. Any size or turn is drawn afresh, not resampled."""
    random = np.random.default_rng(seed)
    z = coordinates(size) / size * np.complex64(np.exp(1j * np.radians(degrees)))
    masks = {"fov": abs(z) < 0.48, "disc": abs(z) < 0.07, "cup": ellipse(z, 0.07, 0.05)}
    for kind, first in (("artery", 0.1), ("vein", 0.7)):
        masks[kind] = np.zeros(z.shape, bool)
        for angle in first + np.arange(5) * 2 * np.pi / 5:
            turned = z * np.complex64(np.exp(1j * angle))
            wave = random.uniform(0.004, 0.012) * np.sin(turned.real * random.uniform(30, 60))
            masks[kind] |= (abs(turned.imag - wave) < random.uniform(0.004, 0.008)) & (
                turned.real > 0.06
            )
    return masks


def assert_alike(one, other, scale=1):
    for name, tolerance in UNITLESS.items():
        assert other[name] == pytest.approx(one[name], rel=tolerance), name
    for name in LENGTHS:
        assert other[name] == pytest.approx(one[name] * scale, rel=0.03), name


@pytest.mark.parametrize("seed", range(4))
def test_mirroring_rotation_and_scaling_change_nothing(seed):
    masks = eye(seed)
    values = measure(**masks)
    assert_alike(values, measure(**{name: mask[:, ::-1] for name, mask in masks.items()}))
    assert_alike(values, measure(**{name: np.rot90(mask) for name, mask in masks.items()}))
    assert_alike(values, measure(**{name: np.pad(mask, 333) for name, mask in masks.items()}))
    assert_alike(values, measure(**eye(seed, size=1750)), scale=2.5)
    assert_alike(values, measure(**eye(seed, degrees=17 + 23 * seed)))


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_thinning_keeps_the_pieces_and_holes(mask):
    mask = np.pad(mask, 1)
    skeleton = np.zeros(mask.shape, bool)
    skeleton.ravel()[thin(mask)[0]] = True
    assert not (skeleton & ~mask).any()
    for pixels, connectivity in ((np.array([mask, skeleton]), 8), (~np.array([mask, skeleton]), 4)):
        before, after = (
            cv2.connectedComponents(p.view(np.uint8), connectivity=connectivity)[0] for p in pixels
        )
        assert before == after


@pytest.mark.filterwarnings("error")
@given(st.integers(0, 10**6), st.integers(1, 150), st.integers(1, 150), st.floats(0.3, 4))
def test_any_masks_give_sound_numbers_or_nan(seed, height, width, blur):
    random = np.random.default_rng(seed)
    masks = {
        name: cv2.GaussianBlur(random.random((height, width)), (0, 0), blur)
        > random.normal(0.5, 0.03)
        for name in ("vessel", "artery", "vein", "disc", "cup", "fov")
        if random.random() < 0.8
    }
    for name, value in measure(**masks).items():
        assert math.isnan(value) or 0 <= value < math.inf, name


def test_what_cannot_be_measured_is_nan():
    empty = np.zeros((64, 64), bool)
    assert all(map(math.isnan, measure().values()))
    nothing = measure(vessel=empty, artery=empty, vein=empty, disc=empty, cup=empty)
    assert all(map(math.isnan, nothing.values()))
    no_disc = measure(**{name: eye(0)[name] for name in ("artery", "vein")})
    assert math.isnan(measure(**eye(0), fovea=(math.nan, math.nan))["rim_nasal_px"])
    assert math.isnan(no_disc["avr"])
    assert math.isnan(no_disc["artery_width_um"])
    assert no_disc["artery_width_px"] > 0


def test_the_forms_of_a_mask_agree():
    mask = eye(0, 300)["artery"]
    pillow = np.asarray(Image.fromarray(mask))
    forms = (mask.astype(np.uint8), mask * 255, mask.astype(float), np.asfortranarray(mask), pillow)
    for form in forms:
        np.testing.assert_equal(measure(artery=form), measure(artery=mask))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"vessel": np.full((9, 9), 0.3)}, "Threshold"),
        ({"disc": np.arange(81).reshape(9, 9) % 3}, "0/255"),
        ({"vessel": np.zeros((9, 9, 3), bool)}, "HxW"),
        ({"vessel": np.zeros((9, 9), bool), "fov": np.zeros((9, 8), bool)}, "differ in size"),
        ({"um_per_px": 0}, "above 0"),
        ({"um_per_px": "disc"}, "above 0"),
        ({"fovea": (1, 2, 3)}, "x, y"),
        ({"laterality": "left"}, "'L' or 'R'"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        measure(**arguments)


@pytest.mark.parametrize("text", ["6.4", "6,4", " 6.4 ", "６．４", "６，４"])
def test_a_scale_is_read_as_people_type_it(text):
    assert typed_scale(text) == 6.4
