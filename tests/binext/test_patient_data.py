import copy
import csv
import shutil

import cv2
import numpy as np
import openpyxl
import pytest
from helpers import save
from hypothesis import given
from hypothesis import strategies as st

from ocularzoo import datasets
from ocularzoo.datasets.patients.odir import eye_classes
from ocularzoo.datasets.patients.splitting import split_patients
from ocularzoo.errors import InputError
from ocularzoo.imaging.eye_form import EyeForm, decode_picture
from ocularzoo.imaging.fov import find_field_of_view
from ocularzoo.imaging.patients import identify_patients, person_of
from ocularzoo.imaging.resize import resize


def summary(dataset):
    infos = map(dataset.get_data_info, range(len(dataset)))
    return {
        info["patient"]: ([p and p.name for p in info["photos"]], info["labels"].tolist())
        for info in infos
    }


@pytest.mark.parametrize(
    ("keywords", "classes"),
    [
        ("normal fundus", "N"),
        ("lens dust，normal fundus", "N"),
        ("Low image quality.", "N"),
        (" Moderate non proliferative retinopathy，laser spot", "DO"),
        ("hypertensive retinopathy,suspected diabetic retinopathy", "DH"),
        ("dry age-related macular degeneration, glaucoma,cataract", "ACG"),
        ("myopic maculopathy", "M"),
        ("白内障,高血压视网膜病变", "CH"),
    ],
)
def test_keywords_give_an_eyes_classes(keywords, classes):
    assert eye_classes(keywords) == set(classes)


def test_the_official_workbook_and_kaggles_table_give_the_same_patients(public_sets, tmp_path):
    root = shutil.copytree(public_sets / "ODIR-5K", tmp_path / "ODIR-5K")
    with (root / "full_df.csv").open(encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    kaggle = {split: summary(datasets.ODIRDataset(tmp_path, split)) for split in ("train", "test")}
    (root / "full_df.csv").unlink()
    book = openpyxl.Workbook()
    for row in [header, *rows[::-2]]:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    (root / "Training Set/Annotation").mkdir(parents=True)
    book.save(root / "Training Set/Annotation/training annotation (English).xlsx")
    (root / "preprocessed_images").rename(root / "Training Set/Images")
    for split, expected in kaggle.items():
        assert summary(datasets.ODIRDataset(root, split)) == expected
    everyone = summary(datasets.ODIRDataset(root, "all"))
    cataract, normal = np.eye(8, dtype=int)[[3, 0]].tolist()
    assert everyone["0"] == (["0_left.jpg", None], [cataract, normal, cataract])
    with pytest.raises(InputError, match="Unpack ODIR-5K"):
        datasets.ODIRDataset(tmp_path / "elsewhere", "train")


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_folds_are_stratified_and_keep_each_person_in_one_part(seed, folds):
    random = np.random.default_rng(seed)
    labels = random.random((200, 4)) < (0.4, 0.3, 0.2, 0.05)
    photos = [[number, f"own {number}"] for number in range(200)]
    photos[7][0], labels[7] = 150, labels[150]  # one person under two IDs
    parts = np.stack([split_patients(labels, photos, folds, k, seed=seed) for k in range(folds)])
    assert ((parts == "test").sum(axis=0) == 1).all()
    assert (parts[:, 7] == parts[:, 150]).all()
    assert np.ptp((parts == "test")[:, labels[:, 3]].sum(axis=1)) <= 3
    assert (parts == "val").sum(axis=1) == pytest.approx((parts != "test").sum(axis=1) / 8, abs=2)
    assert (parts[0] == split_patients(labels, photos, folds, seed=seed)).all()
    assert (parts[0] != split_patients(labels, photos, folds, seed=seed + 1)).any()


def test_eyepacs_grades_build_on_each_other(public_sets):
    left, right, patient = summary(datasets.EyePACSDataset(public_sets, split="all"))["3"][1]
    assert (left, right, patient) == ([1, 1, 1, 0], [1, 0, 0, 0], [1, 1, 1, 0])


@pytest.fixture
def own_table(tmp_path):
    for name in ("a_left", "a_right", "b_OD", "x", "y"):
        save(tmp_path / f"{name}.png", np.zeros((16, 16, 3), np.uint8))

    def read(text, **options):
        (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
        dataset = datasets.PatientTableDataset(tmp_path, split="all", **options)
        return list(dataset.metainfo["classes"]), summary(dataset)

    return read


def test_a_users_table_gives_labels_by_eye_or_by_patient(own_table):
    named = own_table('file,label\na_right.png,"Scar; drusen"\na_left.png,normal\nb_OD.png,Normal')
    assert named[0] == ["drusen", "normal", "Scar"]
    assert named[1] == {
        "a": (["a_left.png", "a_right.png"], [[0, 1, 0], [1, 0, 1], [1, 0, 1]]),
        "b": ([None, "b_OD.png"], [[-1, -1, -1], [0, 1, 0], [0, 1, 0]]),
    }
    flags = "Patient ID;Eye;File;scar\n7;OD;x.png;yes\n7;OS;y.png;0"
    assert own_table(flags, classes=["scar"])[1] == {"7": (["y.png", "x.png"], [[0], [1], [1]])}
    pairs = "id,left,right,scar\n7,y.png,x.png,1.0"
    assert own_table(pairs, classes=["scar"])[1] == {"7": (["y.png", "x.png"], [[-1], [-1], [1]])}


@pytest.mark.parametrize(
    ("text", "classes", "cause"),
    [
        ("file,id,label\nx.png,7,scar\ny.png,7,scar", [], "Add a column headed `patient`"),
        ("file,label\nx.png,", [], "x.png: the label is empty"),
        ("file,label\nz.png,scar", [], "z.png, which does not exist"),
        ("file,label\nx.png,scar\nx.png,normal", [], "x.png twice"),
        ("file,label\nx.png,=1+1", [], "classes must be"),
        ("file,scar\nx.png,2", ["scar"], "expected 0 or 1"),
        ("file,scar\nx.png,1", ["scar", "hole"], "no column is headed 'hole'"),
        ("file,patient,label\nx.png,7,scar\ny.png,7,scar", [], r"x\.png, .*y\.png"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(own_table, text, classes, cause):
    with pytest.raises(InputError, match=cause):
        own_table(text, classes=classes)


def test_a_persons_visits_stay_in_one_part(tmp_path):
    rows = ["file,patient,visit,eye,label"]
    for number in range(60):
        save(tmp_path / f"{number}.png", np.full((16, 16), number, np.uint8))
        rows.append(f"{number}.png,P{number // 3},{number % 3},L,scar")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    for split in ("train", "test"):
        visits = list(summary(datasets.PatientTableDataset(tmp_path, split=split)))
        assert len(visits) == 3 * len({name.split()[0] for name in visits}) > 0


@pytest.mark.parametrize("ids", [("12", "\uff11\uff12"), ("Zo\xeb", "Zoe\u0308")])
def test_an_id_typed_in_two_forms_is_one_person(tmp_path, ids):
    rows = ["file,patient,eye,label"]
    for number, (typed, side) in enumerate(zip(ids, "LR", strict=True)):
        save(tmp_path / f"{number}.png", np.full((16, 16), number, np.uint8))
        rows.append(f"{number}.png,{typed},{side},scar")
    (tmp_path / "labels.csv").write_text("\n".join(rows), encoding="utf-8")
    patients = summary(datasets.PatientTableDataset(tmp_path, split="all"))
    assert {name: photos for name, (photos, _) in patients.items()} == {ids[0]: ["0.png", "1.png"]}


@pytest.mark.parametrize(("other", "people"), [("\uff11\uff12", 1), ("1\xb2", 2)])
def test_names_pair_across_widths_but_not_across_superscripts(tmp_path, other, people):
    paths = [tmp_path / "12_left.jpg", tmp_path / f"{other}_right.jpg"]
    assert len({person_of(path, tmp_path) for path in paths}) == people
    assert len(set(identify_patients(dict.fromkeys(paths)).values())) == people


@pytest.fixture
def sample():
    layers = np.zeros((2, 64, 64, 4), np.uint8)
    layers[0, 14:30, 20:30] = layers[1, 30:44, 36:46] = (200, 200, 200, 0b10101)
    return {
        "layers": layers,
        "biomarkers": np.arange(34.0).reshape(2, 17),
        "present": np.array([True, False]),
        "photos": ["left", None],
        "labels": np.arange(6).reshape(3, 2),
    }


def test_a_swap_moves_everything_and_two_undo_each_other(sample):
    swap = datasets.RandomEyeSwap(prob=1)
    once = swap(sample)
    for key, value in sample.items():
        assert np.array_equal(once[key][0], value[1])
        assert np.array_equal(swap(once)[key], value)
    assert np.array_equal(once["labels"][2], sample["labels"][2])


@pytest.mark.parametrize(
    "transform",
    [
        datasets.RandomEyeFlip(prob=1),
        datasets.RandomEyeFlip(vertical=True, prob=1),
        datasets.RandomEyeAffine(degrees=90, stretch=0.1),
        datasets.RandomEyeColour(),
        datasets.RandomEyeBlur(sigma_px=2, prob=1),
        datasets.RandomEyeErasing(area=0.9, prob=1),
    ],
    ids=lambda transform: type(transform).__name__,
)
def test_masks_stay_on_their_picture(sample, transform):
    np.random.seed(1)
    swapped = datasets.RandomEyeSwap(prob=1)(sample)
    layers = transform(copy.deepcopy(swapped) | {"layers": sample["layers"].copy()[::-1]})["layers"]
    assert not np.array_equal(layers, swapped["layers"])
    assert set(np.unique(layers[..., 3])) <= {0, 0b10101}
    assert ((layers[..., 1] > 90) != (layers[..., 3] > 0)).sum() < 25


def test_a_photograph_and_its_small_copy_get_one_form(retina):
    form = EyeForm(256, jpeg_quality=75)

    def formed(rgb):
        return decode_picture(form.encode(rgb, find_field_of_view(rgb))).astype(int)

    small = formed(retina)
    large = np.pad(resize(retina, 1800, 1800, enlarge=cv2.INTER_CUBIC), ((90,), (500,), (0,)))
    white = np.where(find_field_of_view(large).mask()[..., None], large, np.uint8(255))
    assert np.abs(formed(small.astype(np.uint8)) - small).mean() < 0.5
    for other in (large, white):
        assert np.median(np.abs(formed(other) - small)[50:200, 50:200]) <= 3
        assert formed(other)[:20, :20].max() < 3
