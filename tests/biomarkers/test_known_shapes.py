"""Generated shapes with closed-form answers, at many angles and sizes."""

import math

import numpy as np
import pytest
from shapes import arc, bar, coordinates, ellipse, star

from ocularzoo import measure
from ocularzoo.biomarkers.calibre import central_equivalent

ANGLES = (0, 7, 22.5, 30, 41, 60, 90, 118, 163)
ARTERIES, VEINS = (110, 100, 90, 80, 70, 60), (140, 125, 110, 100, 90, 80)
Z = coordinates(400)


@pytest.mark.parametrize(
    ("count", "branching", "expected"),
    [(6, 0.88, 174.843), (6, 0.95, 213.761), (5, 0.88, 165.163), (4, 0.88, 154.880)],
)
def test_knudtsons_formula(count, branching, expected):
    assert central_equivalent([100] * count, branching) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("width", [3, 5, 9, 20, 50])
def test_a_straight_vessel_has_its_width_in_any_direction(width):
    for degrees in ANGLES:
        values = measure(vessel=bar(Z, degrees, width, -170, 170))
        assert values["vessel_width_px"] == pytest.approx(width, rel=0.03), degrees
        assert values["vessel_tortuosity"] == pytest.approx(1, rel=0.02), degrees


@pytest.mark.parametrize("diagonals", [4, 5, 8, 13])
def test_a_vessel_at_exactly_45_degrees_survives_thinning(diagonals):
    y, x = np.mgrid[:300, :300]
    band = (x - y >= 0) & (x - y < diagonals) & (abs(x + y - 300) < 250)
    for mask in (band, band[::-1]):
        width = measure(vessel=mask)["vessel_width_px"]
        assert width == pytest.approx(diagonals / math.sqrt(2), rel=0.03)


@pytest.mark.parametrize("round_ends", [True, False])
@pytest.mark.parametrize(
    ("width", "radius", "span"), [(3, 60, 90), (5, 100, 180), (9, 160, 120), (7, 150, 240)]
)
def test_an_arc(width, radius, span, round_ends):
    turn = math.radians(span)
    for degrees in ANGLES:
        values = measure(vessel=arc(Z, degrees, width, radius, span, round_ends=round_ends))
        ratio = turn / (2 * math.sin(turn / 2))
        assert values["vessel_tortuosity"] == pytest.approx(ratio, rel=0.02), degrees
        assert values["vessel_width_px"] == pytest.approx(width, rel=0.03)
        assert values["vessel_curvature_per_px"] == pytest.approx(1 / radius, rel=0.1)
        assert values["vessel_squared_curvature_per_px2"] == pytest.approx(radius**-2, rel=0.25)
        assert values["vessel_tortuosity_density_per_px"] == 0


def test_grisans_density_of_four_half_circles():
    radius = 40
    halves = [
        arc(Z - (2 * turn - 3) * radius, 90 + 180 * turn, 5, radius, 180) for turn in range(4)
    ]
    values = measure(vessel=np.any(halves, axis=0))
    expected = (3 / 4) * 4 * (math.pi / 2 - 1) / (4 * math.pi * radius)
    assert values["vessel_tortuosity_density_per_px"] == pytest.approx(expected, rel=0.08)


def test_tortuosity_is_the_median_of_the_segments():
    lines = bar(Z - 150j, 0, 5, -150, 150) | bar(Z - 120j, 0, 5, -150, 150)
    assert measure(vessel=lines | arc(Z, -90, 5, 100, 180))["vessel_tortuosity"] < 1.01


def test_a_very_long_vessel_is_one_segment():
    z = coordinates(1000)
    turns = (np.abs(z) / 12 - np.angle(z) / (2 * np.pi)) % 1
    values = measure(vessel=(turns < 1 / 3) & (np.abs(z) > 40) & (np.abs(z) < 480))
    assert values["vessel_width_px"] == pytest.approx(4, rel=0.03)


@pytest.mark.parametrize("size", [600, 1024, 2400])
@pytest.mark.parametrize("degrees", [4, 13, 38])
def test_calibres_and_their_ratio(size, degrees):
    z, radius, scale = coordinates(size), size / 12, size / 10_000
    arteries, veins = np.multiply(ARTERIES, scale), np.multiply(VEINS, scale)
    values = measure(
        artery=star(z, degrees, [*arteries, 45 * scale], radius),
        vein=star(z, degrees + 20, veins, radius),
        disc=ellipse(z, 2 * radius, 2 * radius),
    )
    for zone in ("", "zone_c_"):
        assert values[f"{zone}crae_px"] == pytest.approx(
            central_equivalent(arteries, 0.88), rel=0.03
        )
        assert values[f"{zone}crve_px"] == pytest.approx(central_equivalent(veins, 0.95), rel=0.03)
        assert values[f"{zone}avr"] == pytest.approx(0.6480, rel=0.03)
        assert values[f"{zone}crae_vessels"] == values[f"{zone}crve_vessels"] == 6


@pytest.mark.parametrize("in_view", [2.35, 2.45, 2.55])
def test_a_vessel_counts_though_the_rim_cuts_it_short(in_view):
    z, radius = coordinates(800), 70
    masks = {"vein": star(z, 0, [12, 8, 8], radius), "disc": ellipse(z, 2 * radius, 2 * radius)}
    values = measure(**masks, fov=z.real < in_view * radius)
    assert values["crve_px"] == pytest.approx(central_equivalent([12, 8, 8], 0.95), rel=0.03)


def test_a_vessel_counts_once_though_it_forks_or_is_cut():
    z, radius = coordinates(800), 70
    disc = ellipse(z, 2 * radius, 2 * radius)
    others = star(z, 100, [8, 8, 8], radius)
    fork = bar(z, 10, 12, radius, 2.5 * radius)
    for turn in (-25, 25):
        fork |= bar(z - 2.5 * radius * np.exp(1j * np.radians(10)), 10 + turn, 9, -2, 150)
    cut = bar(z, 10, 12, radius, 2.4 * radius) | bar(z, 10, 12, 2.6 * radius, 4 * radius)
    for widest in (fork, cut):
        values = measure(artery=others | widest, disc=disc)
        assert values["crae_vessels"] == 4
        assert values["crae_px"] == pytest.approx(central_equivalent([12, 8, 8, 8], 0.88), rel=0.03)


@pytest.mark.parametrize("gap", [0.1, 0.25, 0.4])
@pytest.mark.parametrize("width", [6, 14])
def test_a_gap_loses_no_vessel(width, gap):
    z, radius = coordinates(700), 60
    arteries = star(z, 11, [width] * 6, radius) & (abs(abs(z) / radius - 2.5) > gap / 2)
    values = measure(artery=arteries, disc=ellipse(z, 2 * radius, 2 * radius))
    assert values["crae_px"] == pytest.approx(1.74843 * width, rel=0.03)


def test_two_vessels_that_touch_or_have_just_forked_are_two():
    z, radius = coordinates(800), 70
    bridged = bar(z, 0, 10, radius, 350) | bar(z, 14, 8, radius, 350) | arc(z, 7, 2, 175, 14)
    forked = bar(z, 0, 12, radius, 2.05 * radius)
    forked |= bar(z - 2.05 * radius, -25, 10, -2, 150) | bar(z - 2.05 * radius, 25, 8, -2, 150)
    for arteries in (bridged, forked):
        values = measure(artery=arteries, disc=ellipse(z, 2 * radius, 2 * radius))
        assert values["crae_px"] == pytest.approx(central_equivalent([10, 8], 0.88), rel=0.03)


def test_zones_see_only_their_own_ring():
    z, radius = coordinates(800), 70
    vessel = bar(z, 20, 6, radius, 3.1 * radius) | bar(z, 200, 12, 3.2 * radius, 5.4 * radius)
    values = measure(vessel=vessel, disc=ellipse(z, 2 * radius, 2 * radius))
    assert values["zone_b_vessel_width_px"] == pytest.approx(6, rel=0.03)
    assert values["zone_b_vessel_density"] == pytest.approx(6 / (5 * math.pi * radius), rel=0.03)
    area = (6 * 1.1 + 12 * 1.8) * radius
    assert values["zone_c_vessel_density"] == pytest.approx(area / (21 * math.pi * radius**2), 0.03)


def test_density_and_coverage_count_the_field_of_view_alone():
    fov = ellipse(Z, 360, 360) & (Z.real < 0)
    vessel = bar(Z, 0, 10, -200, 200)
    values = measure(vessel=vessel, fov=fov, disc=ellipse(Z, 60, 60))
    assert values["vessel_density"] == pytest.approx((vessel & fov).sum() / fov.sum())
    assert values["zone_b_coverage"] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("height", [50, 87, 160, 331])
@pytest.mark.parametrize("shift", [0, 0.3 + 0.4j, 3 - 2.5j])
def test_cup_to_disc_ratios_and_rims(height, shift):
    width = 0.9 * height
    values = measure(
        disc=ellipse(Z, width, height),
        cup=ellipse(Z - shift, 0.5 * width, 0.4 * height),
        fovea=(399, 200),
    )
    assert values["cdr_vertical"] == pytest.approx(0.4, rel=0.03)
    assert values["cdr_horizontal"] == pytest.approx(0.5, rel=0.03)
    assert values["cdr_area"] == pytest.approx(0.2, rel=0.03)
    assert values["rim_superior_px"] == pytest.approx(0.3 * height + shift.imag, abs=0.6)
    assert values["rim_inferior_px"] == pytest.approx(0.3 * height - shift.imag, abs=0.6)
    assert values["rim_nasal_px"] == pytest.approx(0.25 * width + shift.real, abs=0.6)
    assert values["rim_temporal_px"] == pytest.approx(0.25 * width - shift.real, abs=0.6)


def test_a_disc_drawn_as_its_rim_or_with_a_stray_speck_is_the_same_disc():
    disc, cup = np.zeros((2, 100, 100), bool)
    disc[20:70, 20:70], cup[30:50, 30:60] = True, True
    rim = disc & ~cup
    rim[95, 95] = True
    assert measure(disc=rim, cup=cup)["cdr_vertical"] == 0.4


def test_disc_to_fovea_and_microns():
    z = coordinates(400, 300 + 100j)
    values = measure(disc=ellipse(z, 80, 80), fovea=(100, 130), um_per_px=20)
    assert (values["disc_x"], values["disc_y"]) == (300, 100)
    assert values["disc_fovea_distance_um"] == pytest.approx(20 * math.hypot(200, 30))
    assert values["disc_fovea_angle_deg"] == pytest.approx(math.degrees(math.atan(30 / 200)))
    assert values["disc_diameter_um"] == pytest.approx(1600, rel=0.01)


def test_fractal_dimensions():
    y, x = np.ogrid[:512, :512]
    shapes = {1: (y == 77) & (x >= 0), 2: (y >= 0) & (x >= 0), math.log2(3): (x & y) == 0}
    for dimension, mask in shapes.items():
        for placed in (mask, np.pad(mask, ((13, 90), (41, 7)))):
            assert measure(vessel=placed)["vessel_fractal_dimension"] == pytest.approx(dimension)
