"""The limbus, polar scores and charts, on shapes whose areas are known."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocularzoo.biomarkers.limbus import fit_limbus
from ocularzoo.biomarkers.polar import MergedViews, to_polar
from ocularzoo.biomarkers.zone_charts import load_chart, shipped_charts
from ocularzoo.errors import InputError
from ocularzoo.imaging.circle import Circle


def around(circle, shape=(420, 500)):
    """Each pixel's distance in radii, and its degrees clockwise from the top."""
    y, x = np.mgrid[: shape[0], : shape[1]]
    across, down = x - circle.x, y - circle.y
    return np.hypot(across, down) / circle.radius, np.degrees(np.arctan2(across, -down)) % 360


def view_of(circle, seen=(0, 360), marked=(50, 70), outer=2):
    distance, degrees = around(circle)
    clear = (distance > 1) & (distance < outer) & (degrees >= seen[0]) & (degrees < seen[1])
    spot = (degrees >= marked[0]) & (degrees < marked[1])
    return to_polar(clear * np.uint8(255), {"spot": spot * np.uint8(255)}, circle)


@given(st.floats(200, 300), st.floats(190, 230), st.floats(25, 90))
def test_scores_do_not_depend_on_place_or_scale(x, y, radius):
    zone = MergedViews([view_of(Circle(x, y, radius))], ["spot"]).score(45, 90)
    assert zone.scores["spot"] == pytest.approx(20 / 90, abs=0.005)
    assert zone.area == pytest.approx(3 * math.pi / 4, rel=0.01)
    assert zone.coverage == pytest.approx(1, abs=0.03)


def test_areas_are_summed_over_views_and_an_unseen_zone_is_empty():
    near, far = Circle(250, 200, 80), Circle(100, 120, 40)
    views = [view_of(near, (0, 90), (0, 90)), view_of(far, (0, 180), (300, 360))]
    merged = MergedViews(views, ["spot"])
    assert merged.score(0, 90).scores["spot"] == pytest.approx(0.5, abs=0.01)
    assert merged.score(100, 70).scores["spot"] == 0
    assert merged.score(135, 90).coverage == pytest.approx(0.5, abs=0.02)
    assert merged.score(180, 180).scores["spot"] is None
    assert merged.score(350, 20).area == pytest.approx(2 * 3 * math.pi / 36, rel=0.05)
    assert MergedViews([], ["spot"]).score().scores == {"spot": None}


def test_a_vessel_thinner_than_a_cell_keeps_its_area():
    circle = Circle(1000, 1000, 400)
    distance, _ = around(circle, (2000, 2000))
    clear, vessels = (distance > 1) & (distance < 2), np.zeros((2000, 2000), np.uint8)
    vessels[::97] = 255
    merged = MergedViews([to_polar(clear * np.uint8(255), {"v": vessels}, circle)], ["v"])
    assert merged.score().scores["v"] == pytest.approx(vessels[clear].mean() / 255, rel=0.05)


@given(st.floats(-150, 150), st.floats(-55, 55), st.floats(50, 75))
def test_the_lids_do_not_move_the_pupil(across, down, radius):
    truth = Circle(250 + across, 210 + down, radius)
    y, x = np.mgrid[-210:210, -250:250]
    opening, round_iris = np.hypot(x / 200, y / 80) < 1, around(truth)[0] < 1
    circle, is_fitted = fit_limbus(opening & ~round_iris, opening & round_iris)
    assert is_fitted
    assert circle.distance_to(truth) < 0.04 * radius
    assert circle.radius == pytest.approx(radius, rel=0.04)


def test_a_border_that_is_no_arc_is_not_trusted():
    iris, sclera = np.zeros((2, 100, 200), bool)
    iris[30:70, 20:80], sclera[30:70, 80:180] = True, True
    assert not fit_limbus(sclera, iris).is_fitted
    assert fit_limbus(sclera, np.zeros_like(iris)) is None


def zones_at(chart, eye, degrees):
    return [
        zone.name
        for division in load_chart(chart).divisions
        for zone in division.zones
        if (degrees - division.start_in(zone, eye)) % 360 < zone.span
    ]


def test_sixty_degrees_in_each_chart():
    assert zones_at("traditional", "L", 60) == ["region 3", "upper jiao"]
    assert zones_at("traditional", "R", 60) == ["region 8", "lower jiao"]
    assert zones_at("anatomical", "L", 60) == ["temporal", "2 o'clock"]
    assert zones_at("anatomical", "R", 60) == ["nasal", "2 o'clock"]
    assert "not clinically validated" in load_chart("traditional").notice


@given(st.sampled_from(shipped_charts()), st.sampled_from("LR"), st.integers(0, 719))
def test_each_angle_lies_in_one_zone_of_each_division(chart, eye, half_degrees):
    assert len(zones_at(chart, eye, half_degrees / 2 + 0.25)) == 2


@pytest.mark.parametrize(
    ("zones", "message"),
    [
        ("[{name: a, from: 0}]", "lacks the field 'to'"),
        ("[{name: a, from: 0, to: 400}]", "from 0 to 360"),
        ("[{name: a, from: 0, to: 9}, {name: a, from: 9, to: 0}]", "different names"),
        ("[", "is no chart"),
    ],
)
def test_a_wrong_chart_is_refused(tmp_path, zones, message):
    text = f"title: T\ndivisions:\n- {{name: d, mirrored: true, zones: {zones}}}"
    (tmp_path / "chart.yml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_chart(tmp_path / "chart.yml")
