"""Datasets and transforms."""

import numpy as np
import pytest
from helpers import dice, save, save_turned
from hypothesis import given
from hypothesis import strategies as st
from mmengine.registry import init_default_scope

from ocularzoo import InputError
from ocularzoo.datasets import (
    ChaseVesselDataset,
    DriveVesselDataset,
    FolderDataset,
    HRFVesselDataset,
    RandomWarp,
)
from ocularzoo.imaging.legends import IGNORE

LOAD = [{"type": "LoadPhoto"}, {"type": "LoadMultiLabel"}]
PACK = [{"type": "PackMultiLabelInputs"}]


@pytest.fixture(autouse=True)
def _scope():
    init_default_scope("mmseg")


def two_squares():
    """An image whose red and green channels are its two overlapping masks."""
    masks = np.zeros((60, 90, 2), np.uint8)
    masks[10:40, 10:50, 0] = masks[25:55, 35:80, 1] = 1
    return np.dstack([masks * 255, np.zeros((60, 90), np.uint8)]), masks


@pytest.mark.parametrize("classes", [["a"], ["a", "b"]])
def test_overlap_survives_mmsegs_own_transforms(tmp_path, classes):
    rgb, masks = two_squares()
    save(tmp_path / "images/x.png", rgb)
    for index, name in enumerate(classes):
        save(tmp_path / f"masks/{name}/x.png", masks[..., index] * 255)
    stock = [
        {"type": "RandomFlip", "prob": 1.0},
        {"type": "Resize", "scale": (180, 120)},
        {"type": "RandomCrop", "crop_size": (100, 150)},
        {"type": "Pad", "size": (160, 128)},
    ]
    packed = FolderDataset(classes, tmp_path, pipeline=LOAD + stock + PACK)[0]
    labels = packed["data_samples"].gt_sem_seg.data.numpy()
    assert labels.shape == (len(classes), 128, 160)
    assert (labels[:, 100:] == IGNORE).all()
    assert (labels == 1).all(axis=0).sum() >= 30 * 30
    for index, channel in enumerate(labels):
        assert dice(channel == 1, packed["inputs"][2 - index].numpy() > 127) > 0.99


@given(seed=st.integers(0, 10**6), patch_px=st.sampled_from([None, 32, 128]))
def test_a_warp_moves_image_and_masks_alike_and_ignores_the_outside(seed, patch_px):
    np.random.seed(seed)
    rgb, masks = two_squares()
    rgb[..., 2] = 255
    warp = RandomWarp(patch_px, degrees=180, zoom=(0.6, 1.6), shift=0.2, mirror=True)
    results = warp({"img": rgb, "gt_seg_map": masks, "seg_fields": ["gt_seg_map"]})
    image, labels = results["img"], results["gt_seg_map"]
    known = labels[..., 0] != IGNORE
    assert known.any()
    assert (image[..., 2][known] >= 254).all()
    assert np.abs(labels[known] - image[known][:, :2] / 255).max() < 0.04


def test_a_patch_inside_the_image_has_no_invented_border():
    np.random.seed(0)
    labels = np.full((400, 400, 1), IGNORE, np.uint8)
    labels[60:340, 60:340] = 0
    sample = {"img": np.full((400, 400, 3), 9, np.uint8), "gt_seg_map": labels}
    warp = RandomWarp(32, degrees=180, zoom=(0.5, 2))
    assert all((warp(dict(sample))["img"] == 9).all() for _ in range(200))


@pytest.mark.parametrize("turns", [0, 1])
def test_an_exif_photograph_meets_its_mask_upright(tmp_path, turns):
    rgb, masks = two_squares()
    save_turned(tmp_path / "images/x.jpg", rgb)
    save(tmp_path / "masks/x.png", np.rot90(masks[..., 0], turns))
    sample = FolderDataset(["a"], tmp_path, pipeline=LOAD)[0]
    assert np.array_equal(sample["gt_seg_map"][..., 0], masks[..., 0])
    assert dice(sample["img"][..., 2] > 127, masks[..., 0] == 1) > 0.97


def test_a_mask_of_another_size_names_both_files(tmp_path):
    rgb, masks = two_squares()
    save(tmp_path / "images/x.jpg", rgb)
    save(tmp_path / "masks/x.png", masks[:50, :, 0])
    with pytest.raises(InputError, match=r"x\.png, of .*x\.jpg: the mask is 90 x 50, but .* 60"):
        FolderDataset(["a"], tmp_path, pipeline=LOAD)[0]


@pytest.mark.parametrize(
    ("dataset", "sizes"),
    [
        (DriveVesselDataset, (16, 4, 20)),
        (ChaseVesselDataset, (6, 2, 20)),
        (HRFVesselDataset, (12, 3, 30)),
    ],
)
def test_public_sets_split_as_usual_and_never_overlap(public_sets, dataset, sizes):
    splits = [
        {sample["img_path"] for sample in dataset(public_sets, split).load_data_list()}
        for split in ("train", "val", "test")
    ]
    assert tuple(map(len, splits)) == sizes
    assert len(set.union(*splits)) == sum(sizes) == len(dataset(public_sets, "trainval")) + sizes[2]


def test_pixels_outside_the_official_field_are_ignored(public_sets):
    labels = DriveVesselDataset(public_sets / "DRIVE", "test", pipeline=LOAD)[0]["gt_seg_map"]
    assert labels[0, 0] == IGNORE
    assert set(np.unique(labels)) == {0, 1, IGNORE}


def test_a_wrong_data_root_shows_what_was_expected(tmp_path):
    with pytest.raises(InputError, match=r"training/images/21_training.* is missing.*--data-root"):
        DriveVesselDataset(tmp_path, "train")
