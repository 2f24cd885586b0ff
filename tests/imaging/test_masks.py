import cv2
import numpy as np
import pytest
from helpers import dice, save
from PIL import Image

from ocularzoo import InputError
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.masks import read_masks

y, x = np.mgrid[:80, :100]
DISC = np.hypot(x - 50, y - 40) < 30
CUP = np.hypot(x - 50, y - 40) < 14


def paint(index, colours):
    return np.array(colours, np.uint8)[index.astype(int)]


def with_palette(index, colours):
    image = Image.fromarray(index.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    return image


BINARY = {
    "zero-one.png": paint(DISC, [0, 1]),
    "zero-255.png": paint(DISC, [0, 255]),
    "one-bit.png": DISC,
    "black-on-clear-white.png": paint(DISC, [(255, 255, 255, 0), (0, 0, 0, 255)]),
    "16-bit.png": DISC.astype(np.uint16) * 65535,
    "rgb.tif": paint(DISC, [(0, 0, 0), (255, 255, 255)]),
    "red.tif": paint(DISC, [(0, 0, 0), (255, 0, 0)]),
    "red-opaque.tif": paint(DISC, [(0, 0, 0, 255), (255, 0, 0, 255)]),
    "black-layer.png": paint(DISC, [(0, 0, 0, 0), (0, 0, 0, 255)]),
    "near-black.gif": with_palette(DISC, [(4, 2, 4), (252, 254, 252)]),
    "white-first.png": with_palette(~DISC, [(255, 255, 255), (0, 0, 0)]),
    "dark-red.png": with_palette(DISC, [(0, 0, 0), (128, 0, 0)]),
    "viridis.png": with_palette(DISC, [(68, 1, 84), (253, 231, 37)]),
}


@pytest.mark.parametrize("name", BINARY)
def test_binary_masks_in_every_form(tmp_path, name):
    assert np.array_equal(read_masks(save(tmp_path / name, BINARY[name]), ["disc"])[..., 0], DISC)


def test_soft_edges_from_jpeg_or_resizing(tmp_path):
    white = paint(DISC, [0, 255])
    soft = cv2.GaussianBlur(white, (0, 0), 0.8)
    for path in (save(tmp_path / "x.jpg", white, quality=60), save(tmp_path / "x.png", soft)):
        assert dice(read_masks(path, ["disc"])[..., 0] == 1, DISC) > 0.995


def test_an_empty_mask_is_empty(tmp_path):
    for image in (np.zeros((8, 8), np.uint8), with_palette(np.zeros((8, 8)), [(4, 2, 4)])):
        assert not read_masks(save(tmp_path / "x.png", image), ["vessel"]).any()


@pytest.mark.parametrize("values", [(255, 128, 0), (0, 128, 255), (0, 1, 2)])
def test_the_cup_lies_within_the_disc(tmp_path, values):
    path = save(tmp_path / "x.png", paint(DISC * 1 + CUP, values))
    assert np.array_equal(read_masks(path, ["disc", "cup"]), np.dstack([DISC, CUP]))


@pytest.mark.parametrize("dimming", [1, 2])
def test_artery_vein_colours_overlap_at_crossings(tmp_path, dimming):
    colours = np.array(
        [[(0, 0, 0), (250, 3, 0), (0, 0, 255), (0, 255, 0), (255, 255, 255)]], np.uint8
    )
    labels = read_masks(save(tmp_path / "x.png", colours // dimming), ["artery", "vein"])
    assert labels[0].tolist() == [[0, 0], [1, 0], [0, 1], [1, 1], [IGNORE, IGNORE]]


def test_one_file_per_class_and_npy_keep_the_overlap(tmp_path):
    both = np.dstack([DISC, CUP])
    files = [save(tmp_path / f"{i}.png", both[..., i]) for i in range(2)]
    np.save(tmp_path / "ones.npy", both.astype(np.float32))
    np.save(tmp_path / "white.npy", both.astype(np.uint8) * 255)
    for source in (files, tmp_path / "ones.npy", tmp_path / "white.npy"):
        assert np.array_equal(read_masks(source, ["a", "b"]), both)


def test_a_palette_is_read_by_its_indices(tmp_path):
    image = with_palette(DISC * 1 + CUP, [(0, 0, 0), (128, 0, 0), (0, 128, 0)])
    labels = read_masks(save(tmp_path / "x.png", image), ["a", "b"])
    assert np.array_equal(labels, np.dstack([DISC & ~CUP, CUP]))


def test_255_is_ignored_only_when_a_legend_says_so(tmp_path):
    path = save(tmp_path / "x.png", np.array([[0, 1, 2, 255]], np.uint8))
    with pytest.raises(InputError, match=r"x\.png.*255"):
        read_masks(path, ["a", "b"])
    legend = [(0, []), (1, ["a"]), (2, ["a", "b"]), (255, "ignore")]
    assert read_masks(path, ["a", "b"], legend)[0].tolist() == [[0, 0], [1, 0], [1, 1], [255, 255]]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x.png", (0, 255, 77)),
        ("x.png", (0, 1, 255)),
        ("x.png", (0, 1, 2)),
        ("x.jpg", (0, 128, 255)),
        ("x.png", ((0, 0, 0), (255, 0, 0), (0, 0, 255))),
    ],
)
def test_a_third_value_in_a_binary_mask_names_the_file(tmp_path, name, values):
    with pytest.raises(InputError, match=f"{name}: a binary mask"):
        read_masks(save(tmp_path / name, paint(DISC * 1 + CUP, values)), ["vessel"])


@pytest.mark.parametrize(
    ("pixels", "classes", "cause"),
    [
        (paint(DISC, [255, 0]), ["disc"], "inverted"),
        (paint(DISC, [0, 255]), ["disc", "cup"], "no rim"),
        (paint(DISC, [(255, 255, 255), (255, 0, 0)]), ["artery", "vein"], "background"),
    ],
)
def test_an_ambiguous_mask_asks_for_a_legend(tmp_path, pixels, classes, cause):
    with pytest.raises(InputError, match=f"{cause}.*legend"):
        read_masks(save(tmp_path / "x.png", pixels), classes)


def test_a_legend_reads_dark_on_white_and_is_never_dropped(tmp_path):
    path, legend = save(tmp_path / "x.png", paint(DISC, [255, 0])), [(255, []), (0, ["disc"])]
    assert np.array_equal(read_masks(path, ["disc"], legend)[..., 0], DISC)
    with pytest.raises(InputError, match="one label image"):
        read_masks([path], ["disc"], legend)


def test_class_numbers_do_not_survive_jpeg(tmp_path):
    with pytest.raises(InputError, match="lossy"):
        read_masks(save(tmp_path / "x.jpg", paint(DISC * 1 + CUP, (0, 1, 2))), ["a", "b"])


def test_a_pickled_array_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.array([[{}]], object))
    with pytest.raises(InputError, match="not a plain NumPy array"):
        read_masks(tmp_path / "x.npy", ["a"])


def test_a_stray_cyan_pixel_is_ignored_but_a_cyan_vessel_is_refused(tmp_path):
    colours = np.zeros((40, 40, 3), np.uint8)
    colours[5, 5:30], colours[20, 20] = (255, 0, 0), (0, 255, 255)
    labels = read_masks(save(tmp_path / "x.png", colours), ["artery", "vein"])
    assert labels[20, 20].tolist() == [255, 255]
    colours[20, 5:30] = (0, 255, 255)
    with pytest.raises(InputError, match="unknown"):
        read_masks(save(tmp_path / "x.png", colours), ["artery", "vein"])


@pytest.mark.parametrize("value", [1, 255, 65535])
def test_16_bit_colour_is_not_read_as_empty(tmp_path, value):
    cv2.imwrite(tmp_path / "x.png", np.dstack([DISC] * 3).astype(np.uint16) * value)
    assert np.array_equal(read_masks(tmp_path / "x.png", ["disc"])[..., 0], DISC)


@pytest.mark.parametrize("array", [DISC[:0], DISC.astype(str)])
def test_an_array_without_numbers_names_the_file(tmp_path, array):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(InputError, match=r"x\.npy: expected numbers"):
        read_masks(tmp_path / "x.npy", ["disc"])
