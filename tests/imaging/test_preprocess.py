import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocularzoo import OcularZooError
from ocularzoo.imaging.enhance import unsharp_mask
from ocularzoo.imaging.overlay import draw_overlay
from ocularzoo.imaging.preprocess import Preprocessing


@pytest.mark.parametrize("enhance", ["usm", "contrast"])
@pytest.mark.parametrize("level", [0, 90, 255])
def test_a_constant_image_turns_mid_grey(enhance, level):
    canvas, _ = Preprocessing(64, enhance=enhance)(np.full((50, 70, 3), level, np.uint8))
    assert (canvas == 128).all()


def test_the_fast_unsharp_mask_follows_the_formula(retina):
    exact = 4 * (retina - cv2.GaussianBlur(retina.astype(float), (0, 0), 10)) + 128
    assert np.abs(unsharp_mask(retina, 10) - exact.clip(0, 255)).mean() < 0.5


def test_contrast_does_not_depend_on_exposure(retina):
    prepare = Preprocessing(256, enhance="contrast")
    bright, dim = prepare(retina)[0], prepare(np.rint(retina * 0.5).astype(np.uint8))[0]
    assert bright.std() > 10
    assert np.abs(bright.astype(int) - dim).mean() < 3


@given(height=st.integers(40, 300), width=st.integers(40, 300), size=st.integers(64, 256))
def test_restoring_puts_each_pixel_back(height, width, size):
    y, x = np.mgrid[:height, :width]
    ramps = np.dstack([x * 255 / width, y * 255 / height, x * 0]).round().astype(np.uint8)
    canvas, placement = Preprocessing(size, fundus=False)(ramps)
    for channel in range(2):
        restored = placement.restore(canvas[..., channel].astype(np.float32))
        assert np.abs(restored - ramps[..., channel]).mean() < 1.5


@pytest.mark.parametrize("settings", [{"size": 10**6}, {"size": 64, "enhance": "magic"}])
def test_wrong_settings_are_refused(settings):
    with pytest.raises(OcularZooError):
        Preprocessing(**settings)


def test_an_overlay_shows_overlap_in_a_colour_of_its_own():
    first, second = np.array([[[0, 1, 0, 1]], [[0, 0, 1, 1]]], bool)
    picture = draw_overlay(np.full((1, 4, 3), 50, np.uint8), {"artery": first, "vein": second})
    assert picture[0, 0].tolist() == [50, 50, 50]
    assert len({tuple(pixel) for pixel in picture[0]}) == 4
