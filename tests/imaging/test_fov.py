import cv2
import numpy as np
import pytest
from helpers import dice
from hypothesis import given
from hypothesis import strategies as st

from ocularzoo.imaging.fov import find_field_of_view


def scene(retina, centre=(320, 240), axes=(220, 220), background=0):
    y, x = np.mgrid[:480, :640] + 0.5
    truth = np.hypot((x - centre[0]) / axes[0], (y - centre[1]) / axes[1]) < 1
    tissue = cv2.resize(retina[130:470, 130:470], (640, 480))
    return np.where(truth[..., None], tissue, np.uint8(background)), truth


def agreement(picture, truth):
    return dice(find_field_of_view(picture).mask(), truth)


@given(
    centre=st.tuples(st.integers(290, 350), st.integers(220, 260)),
    radius=st.integers(120, 320),
    background=st.sampled_from([0, 12, 255]),
)
def test_whole_and_clipped_circles_on_black_and_white(retina, centre, radius, background):
    assert agreement(*scene(retina, centre, (radius, radius), background)) > 0.99


def test_a_circle_clipped_by_black_bars(retina):
    picture, truth = scene(retina, axes=(260, 260))
    for array in (picture, truth):
        array[:40] = array[-40:] = 0
    assert agreement(picture, truth) > 0.99


@pytest.mark.parametrize("axes", [(300, 220), (320, 420)])
def test_a_stretched_field(retina, axes):
    assert agreement(*scene(retina, axes=axes)) > 0.99


def test_no_border_means_the_whole_frame(retina):
    assert find_field_of_view(retina[130:470, 130:470]).mask().all()


def test_a_very_dark_photograph(retina):
    picture, truth = scene(retina)
    assert agreement(picture // 16, truth) > 0.99


def test_an_unlit_sector_belongs_to_the_field(retina):
    picture, truth = scene(retina)
    picture[330:, 420:] = 0
    assert agreement(picture, truth) > 0.99


def test_text_and_a_white_box_that_touches_the_rim(retina):
    picture, truth = scene(retina)
    picture[:110, :190] = np.where(truth[:110, :190, None], picture[:110, :190], 255)
    cv2.putText(picture, "OD 45", (470, 440), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (255, 255, 255), 3)
    assert agreement(picture, truth) > 0.99
