"""`check-data`, the checks before training, and LabelMe's files."""

import base64
import json

import cv2
import numpy as np
import pytest
from helpers import ROOT, read_results, save

from ocularzoo.errors import InputError
from ocularzoo.imaging.mask_png import encode_mask
from ocularzoo.imaging.masks import read_masks
from ocularzoo.imaging.patients import person_of
from ocularzoo.imaging.synthetic import draw_fundus

OWN_FOLDER = ROOT / "configs/wnet/wnet-wide_patches_own-folder-1280.py"


def write_pair(folder, name, seed):
    rgb, masks = draw_fundus(seed, 128)
    save(folder / f"images/{name}.png", rgb)
    save(folder / f"masks/{name}.png", masks["vessel"])
    return rgb


def problems_in(out):
    return [
        (row["level"], row["kind"], row["message"]) for row in read_results(out, "problems.csv")
    ]


def test_every_fault_is_found_in_one_run(cli, tmp_path):
    rgb, *_ = (write_pair(tmp_path, name, seed) for seed, name in enumerate("abcdefgh"))
    (tmp_path / "images/b.png").write_bytes(b"no picture")
    (tmp_path / "masks/c.png").unlink()
    save(tmp_path / "masks/d.png", np.eye(64, dtype=bool))
    save(
        tmp_path / "masks/e.png",
        np.arange(128, dtype=np.uint8).repeat(128).reshape(128, 128) // 50 * 60,
    )
    save(tmp_path / "masks/f.png", np.zeros((128, 128), bool))
    save(tmp_path / "images/g.png", rgb)
    save(tmp_path / "images/h.png", cv2.GaussianBlur(rgb, (3, 3), 0.5) // 5 * 4)
    folders = ("--images", tmp_path / "images", "--masks", tmp_path / "masks")
    status, printed = cli("check-data", *folders, "--out", tmp_path / "out")
    expected = [
        "c.png has no mask",
        "b.png: the file is damaged",
        "is 64 x 64",
        "e.png: a binary mask",
    ]
    expected += ["f.png has nothing marked", "g.png is a duplicate", "h.png is a near-duplicate"]
    found = problems_in(tmp_path / "out")
    assert all(part in row[2] for part, row in zip(expected, found, strict=True)), found
    assert (status, [row[0] for row in found]) == (1, ["fault"] * 4 + ["note"] * 3)
    assert "foreground  all    3 of 7" in printed
    assert cv2.imread(tmp_path / "out/contact_sheet.jpg")[40:150, :128].max() > 100


def test_a_leak_between_splits_is_found_and_stops_training(cli, tmp_path):
    for seed, name in enumerate(("train/1_left", "train/2", "val/1_right", "test/3")):
        split, stem = name.split("/")
        write_pair(tmp_path / split, stem, seed)
    write_pair(tmp_path / "test", "4", 1)
    assert cli("check-data", OWN_FOLDER, "--data-root", tmp_path, "--out", tmp_path / "out")[0] == 1
    found = problems_in(tmp_path / "out")
    assert [row[:2] for row in found] == [("fault", "shared patient"), ("fault", "duplicate")]
    status, printed = cli(
        "train", OWN_FOLDER, "--data-root", tmp_path, "--work-dir", tmp_path / "run"
    )
    assert (status, "1_right.png in val" in printed, (tmp_path / "run").exists()) == (
        2,
        True,
        False,
    )


def test_a_table_of_labels(cli, tmp_path):
    for seed in range(3):
        write_pair(tmp_path, seed, seed)
    rows = [
        "images/0.png;P1;train;scar",
        "images/1.png;p1;test;Normal",
        "images/2.png;P2;train;scar",
    ]
    (tmp_path / "t.csv").write_text("\n".join(["File;Patient;Split;Label", *rows]))
    cli("check-data", tmp_path / "t.csv", "--out", tmp_path / "out")
    faults = [row[1:] for row in problems_in(tmp_path / "out") if row[0] == "fault"]
    assert [kind for kind, _ in faults] == ["shared patient", "empty class"]
    assert faults[1][1] == "No photograph in train has normal"


def test_a_tables_faults_name_the_row_as_a_spreadsheet_counts(cli, tmp_path):
    for seed in range(2):
        write_pair(tmp_path, seed, seed)
    rows = [
        "Our study",
        "",
        "file,mask,patient",
        "images/0.png,masks/0.png,",
        "",
        "images/1.png,,2",
    ]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    cli("check-data", tmp_path / "t.csv", "--out", tmp_path / "out")
    unnamed, unmasked = (message for _, _, message in problems_in(tmp_path / "out"))
    assert unnamed.endswith(f"names no patient for {tmp_path / 'images/0.png'}")
    assert "row 6 of t.csv names no file" in unmasked


@pytest.mark.parametrize(
    "name",
    ["wnet-drive", "configs/landmarks/wnet-deep_views_three-sets-256.py", "binext", "eyexin-small"],
)
def test_a_config_of_each_kind(cli, public_sets, tmp_path, name):
    options = ["--cfg-options", "splitting.folds=3", "splitting.val_every=2"] * (name == "binext")
    options += ["--cfg-options", "data.splitting.folds=3", "data.splitting.val_every=2"] * (
        "eyexin" in name
    )
    status, printed = cli(
        "check-data", name, "--data-root", public_sets, "--out", tmp_path, *options
    )
    assert status in (0, 1), printed
    assert "unreadable" not in [row[1] for row in problems_in(tmp_path)]
    assert cv2.imread(tmp_path / "contact_sheet.jpg").shape[0] > 256


@pytest.mark.parametrize(
    ("first", "second", "are_one"),
    [
        ("P1_OD_macula", "p1_OS_disc", True),
        ("12_left", "12_right_2", True),
        ("p1/left_1", "p1/right_2", True),
        ("left/7", "right/7", True),
        ("IMG_left_1", "IMG_left_2", False),
        ("a/12_left", "b/12_left", False),
    ],
)
def test_names_that_are_one_persons(tmp_path, first, second, are_one):
    people = {person_of(tmp_path / f"{name}.jpg", tmp_path) for name in (first, second)}
    assert len(people - {None}) == (1 if are_one else 2)


def test_a_stray_mask_and_a_mistyped_folder(cli, tmp_path):
    write_pair(tmp_path, "a", 0)
    (tmp_path / "masks/dataset.json").write_text("[]")
    command = ("check-data", "--out", tmp_path / "out", "--images", tmp_path / "images", "--masks")
    status, printed = cli(*command, tmp_path / "masks")
    assert (status, "dataset.json is the mask of no photograph" in printed) == (0, True)
    assert cli(*command, tmp_path / "maskz")[0] == 2
    (tmp_path / "masks/gone.png").symlink_to("nowhere")
    assert "gone.png is the mask of no photograph" in cli(*command, tmp_path / "masks")[1]


@pytest.mark.parametrize(
    "command",
    ["check-data --out", "validate vessels --out", "finetune vessels --name x --work-dir"],
)
def test_no_output_goes_among_the_data(cli, tmp_path, command):
    write_pair(tmp_path, "a", 0)
    folders = ("--images", tmp_path / "images", "--masks", tmp_path / "masks")
    status, printed = cli(*command.split(), out := tmp_path / "images/out", *folders)
    assert (status, "lies among the data" in printed, out.exists()) == (2, True, False)


def test_a_wrong_data_root_shows_the_layout(cli, tmp_path):
    status, printed = cli("check-data", "wnet-drive", "--data-root", tmp_path)
    assert (status, "training/1st_manual/21_manual1.gif" in printed) == (2, True)


def labelme(path, *shapes):
    listed = [dict(zip(("label", "shape_type", "points", "mask"), s, strict=False)) for s in shapes]
    path.write_text(
        json.dumps({"imageWidth": 60, "imageHeight": 40, "shapes": listed}), "utf-8-sig"
    )
    return path


def test_labelme_shapes_may_overlap_erase_and_ignore(tmp_path):
    patch = base64.b64encode(encode_mask(np.eye(3, dtype=bool))).decode()
    path = labelme(
        tmp_path / "x.json",
        ("Hard exudate", "rectangle", [[19, 9], [10, 5]]),
        ("blood", "polygon", [[15, 5], [24, 5], [24, 9], [15, 9]]),
        ("_background_", "rectangle", [[10, 5], [10, 9]]),
        ("__ignore__", "circle", [[45, 25], [45, 35]]),
        ("blood", "mask", [[0, 30], [2, 32]], patch),
    )
    labels = read_masks(path, ["hard_exudate", "blood"])
    assert (labels == 1).sum(axis=(0, 1)).tolist() == [45, 53]
    assert (labels == 1).all(axis=2).sum() == 25
    assert (labels[..., 0] == 255).sum() == pytest.approx(np.pi * 10.5**2, rel=0.03)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (("scar", "polygon", [[1, 1], [5, 5], [1, 5]]), "'scar' is none of blood"),
        (("blood", "linestrip", [[1, 1], [5, 5]]), "has no area"),
        (("blood", "circle", [[1, 1], [1e12, 5]]), "far outside"),
        (("blood", "polygon", "none"), "not LabelMe's JSON"),
    ],
)
def test_a_wrong_shape_names_its_file(tmp_path, shape, message):
    with pytest.raises(InputError, match=f"x.json: .*{message}"):
        read_masks(labelme(tmp_path / "x.json", shape), ["blood"])
