"""What must hold for any photograph, mask, table and name."""

import csv
import io
from pathlib import Path, PurePath

import numpy as np
import openpyxl
import pytest
from helpers import save, save_dicom
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from ocularzoo import InputError
from ocularzoo.imaging.eye_pairs import group_by_patient
from ocularzoo.imaging.gazes import GAZES, read_names
from ocularzoo.imaging.masks import read_masks
from ocularzoo.imaging.pairing import match_masks
from ocularzoo.imaging.patients import person_of
from ocularzoo.imaging.photo import read_identity, read_photo
from ocularzoo.imaging.tables import read_rows

SIDES = st.sampled_from(
    [("left", "right"), ("L", "R"), ("OS", "OD"), ("LE", "RE"), ("左眼", "右眼")]
)
PEOPLE = st.lists(
    st.from_regex(r"(P|患者 |case\.)?[0-9]{1,3}", fullmatch=True),
    min_size=1,
    max_size=5,
    unique=True,
)
CELLS = st.text('a1,;|"\t\n é眼', min_size=1, max_size=6).map(str.strip).filter(bool)


def noise(seed, *shape, below=256):
    return np.random.default_rng(seed).integers(below, size=shape, dtype=np.uint8)


@given(
    shape=st.tuples(st.integers(16, 23), st.integers(16, 23)),
    is_grey=st.booleans(),
    bits=st.integers(8, 15),
    brightest=st.integers(1, 256),
)
def test_dicom_keeps_its_brightness_at_any_depth(tmp_path_factory, shape, is_grey, bits, brightest):
    pixels = noise(bits, *shape, *([] if is_grey else [3]), below=brightest)
    path = tmp_path_factory.mktemp("dicom") / "x"
    save_dicom(path, pixels.astype(np.uint16) << bits - 8, BitsStored=bits, HighBit=bits - 1)
    assert (read_photo(path).rgb == np.atleast_3d(pixels)).all()


@given(
    index=arrays(np.uint8, (5, 7), elements=st.integers(0, 3)),
    form=st.sampled_from(["grey", "16-bit", "RGB", "palette", "npy", "files"]),
)
def test_a_label_image_means_the_same_in_every_form(tmp_path_factory, index, form):
    folder, index = tmp_path_factory.mktemp("mask"), np.pad(index, 1)
    expected = index[..., None] == [1, 2, 3]
    if form == "files":
        source = [save(folder / f"{i}.png", expected[..., i].copy()) for i in range(3)]
    elif form == "npy":
        np.save(source := folder / "x.npy", expected)
    else:
        palette = Image.fromarray(index)
        palette.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0])
        forms = {"grey": index, "16-bit": index.astype(np.uint16), "RGB": np.dstack([index] * 3)}
        source = save(folder / "x.png", forms.get(form, palette))
    assert np.array_equal(read_masks(source, ["a", "b", "c"]), expected)


def write_table(path, rows, separator):
    if separator is None:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path := path.with_suffix(".xlsx"))
    else:
        csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
        path.write_bytes(text.getvalue().encode("utf-8-sig"))
    return path


@given(
    rows=st.lists(st.just(()) | st.tuples(CELLS, CELLS), max_size=5),
    above=st.lists(st.sampled_from([(), ("Study, site B",)]), max_size=3),
    separator=st.sampled_from([*",;\t|", None]),
)
def test_any_table_gives_its_cells_and_their_row_numbers(tmp_path_factory, rows, above, separator):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    table = write_table(path, [*above, ("Note", "FILE"), *rows], separator)
    assert read_rows(table, {"file": ["file"], "note": ["note"]}) == {
        line: {"note": row[0], "file": row[1]}
        for line, row in enumerate(rows, start=len(above) + 2)
        if row
    }


@pytest.fixture(scope="module")
def sound_files(tmp_path_factory):
    folder, mask = tmp_path_factory.mktemp("sound"), np.eye(16, k=3, dtype=bool)
    np.save(folder / "x.npy", mask)
    preview = {"save_all": True, "append_images": [Image.new("L", (4, 4))]}
    dicom = save_dicom(folder / "x.dcm", noise(0, 16, 16), Laterality="L", PixelSpacing=[1, 1])
    readers = {
        folder / "x.npy": lambda path: read_masks(path, ["a"]),
        save(folder / "x.tif", mask, **preview): lambda path: read_masks(path, ["a"]),
        dicom: lambda path: (read_identity(path), read_photo(path)),
        write_table(folder / "x", [["file"], ["a"]], None): (
            lambda path: read_rows(path, {"file": ["file"]})
        ),
    }
    return [(path, path.read_bytes(), read) for path, read in readers.items()]


@pytest.mark.filterwarnings("ignore")
def test_damage_anywhere_gives_a_result_or_an_input_error(sound_files):
    random = np.random.default_rng(0)
    for path, content, read in sound_files:
        refused = 0
        for _ in range(120):
            damaged = np.frombuffer(content, np.uint8).copy()
            damaged[random.integers(len(content), size=3)] = random.integers(256, size=3)
            path.write_bytes(damaged.tobytes())
            try:
                read(path)
            except InputError:
                refused += 1
        assert refused


@given(
    names=st.lists(
        st.from_regex(r"([ab]/)?[xé眼 1]{1,2}(\.v2)?", fullmatch=True), min_size=1, unique=True
    ),
    ending=st.sampled_from([".png", "_mask.GIF", "_vessel.png", ".JPG.png"]),
    lacking=st.sets(st.integers(1, 5)),
)
def test_a_photograph_gets_its_own_mask_or_none(tmp_path_factory, names, ending, lacking):
    root = tmp_path_factory.mktemp("pairs")
    files = {root / f"images/{n}.JPG": root / f"masks/{n.upper()}{ending}" for n in names}
    expected = {photo: mask for i, (photo, mask) in enumerate(files.items()) if i not in lacking}
    for path in (*files, *expected.values()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    pairs, faults = match_masks(root / "images", root / "masks", ["vessel"])
    assert {photo: np.ravel(mask).item() for photo, mask in pairs.items()} == expected
    assert len(faults) == len(files) - len(expected)


@given(
    people=PEOPLE,
    sides=SIDES,
    layout=st.sampled_from(["{0}_{1}.jpg", "{0} ({1}).JPG", "{0}/{1}.png", "{1}/{0}.jpg"]),
    random=st.randoms(),
)
def test_two_eyes_pair_with_each_other_and_nobody_else(people, sides, layout, random):
    root = Path("/study")
    expected = {tuple(root / layout.format(name, side) for side in sides) for name in people}
    paths = [path for pair in sorted(expected) for path in pair]
    random.shuffle(paths)
    groups = group_by_patient({path: {} for path in paths})
    assert {group.stated_pair() for group in groups} == expected
    assert len({group.label for group in groups}) == len(people)
    assert all(person_of(left, root) == person_of(right, root) for left, right in expected)
    assert len({person_of(left, root) for left, _ in expected} - {None}) == len(people)


@given(
    people=PEOPLE,
    sides=SIDES,
    layout=st.sampled_from(["{0}_{1}_{2}", "{0}/{1}/{2}", "{0}-{2}-{1}", "{1}/{0}_{2}"]),
)
def test_every_gaze_goes_to_its_subject_and_eye(people, sides, layout):
    expected = {
        PurePath(f"{layout.format(name, word, gaze)}.jpg"): (name, eye, gaze)
        for name in people
        for eye, word in zip("LR", sides, strict=True)
        for gaze in GAZES
    }
    assert read_names(list(expected)) == list(expected.values())
