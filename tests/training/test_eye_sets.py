"""The labels of arteries, discs and landmarks, on their way into training."""

import math

import numpy as np
import pytest
import torch
from helpers import save

from ocularzoo import InputError
from ocularzoo.datasets import (
    DrishtiDataset,
    LandmarkDataset,
    LoadMultiLabel,
    RefugeDataset,
    RiteDataset,
)
from ocularzoo.imaging.circle import Circle
from ocularzoo.imaging.landmarks import LANDMARK_CLASSES, draw_landmarks, read_landmarks
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.preprocess import Preprocessing
from ocularzoo.imaging.resize import resize
from ocularzoo.models import ForegroundBCELoss, WNet
from ocularzoo.predict.continuity import vote_along_vessels


def test_the_papers_parameter_counts():
    networks = (WNet(num_classes=3), WNet(num_classes=4, widths=(8, 16, 32, 64)))
    assert [sum(p.numel() for p in net.parameters()) for net in networks] == [68_678, 279_464]


@pytest.mark.parametrize("kind", [RiteDataset, RefugeDataset, DrishtiDataset])
def test_splits_share_no_photograph(kind, public_sets):
    train, val, trainval, test = (
        {sample["img_path"] for sample in kind(str(public_sets), split)}
        for split in ("train", "val", "trainval", "test")
    )
    assert all([train, val, test])
    assert train | val == trainval
    assert len(train | val | test) == len(train) + len(val) + len(test)


def test_hrfs_green_is_a_crossing_only_where_an_artery_meets_a_vein(tmp_path):
    colours = np.zeros((300, 300, 3), np.uint8)
    colours[100:104, :], colours[:, 50:54] = (255, 0, 0), (0, 0, 255)
    colours[100:104, 50:54] = colours[200:203, 150:290] = (0, 255, 0)
    sample = {"seg_map_path": str(save(tmp_path / "av.png", colours)), "ori_shape": (300, 300)}
    labels = LoadMultiLabel()(sample | {"classes": ("artery", "vein"), "doubtful_overlap": True})
    assert labels["gt_seg_map"][101, 51].tolist() == [1, 1]
    assert labels["gt_seg_map"][201, 200].tolist() == [IGNORE, IGNORE]


def test_the_foreground_loss_skips_background_and_weighs_by_coverage():
    target = torch.tensor([[0, 0.5, 1, IGNORE], [0, 0, 1, IGNORE]]).view(1, 2, 1, 4)
    logits = torch.tensor([[9.0, 0, 50, 9], [9, 0, 50, 9]]).view(1, 2, 1, 4)
    assert ForegroundBCELoss()(logits, target) == pytest.approx(math.log(2) / 3)
    assert ForegroundBCELoss(overlap_weight=3)(logits, target) == pytest.approx(math.log(2) / 7)


def test_a_vote_mends_a_wrong_stretch_and_keeps_a_crossing():
    vessels = np.zeros((100, 200), bool)
    vessels[48:53, :] = vessels[:, 158:163] = True
    artery, vein = np.full((100, 200), 0.05, np.float32), np.full((100, 200), 0.95, np.float32)
    artery[46:55], vein[46:55, :157], vein[46:55, 164:] = 0.95, 0.05, 0.05
    artery[46:55, 60:75], vein[46:55, 60:75] = 0.3, 0.7
    voted = vote_along_vessels({"artery": artery, "vein": vein}, vessels)
    assert (voted["artery"][50] > 0.5).all()
    assert np.flatnonzero(voted["vein"][50] > 0.5).tolist() == list(range(157, 164))


def test_drawn_landmarks_are_read_back_whatever_the_padding_holds():
    rgb = np.full((300, 500, 3), 99, np.uint8)
    _, placement = Preprocessing(128, fundus=False)(rgb)
    spots = draw_landmarks(np.array([380.0, 140]), np.array([200.0, 165]), rgb.shape)
    target = placement.target
    canvases = placement.onto_canvas(resize(np.float32(spots), target.width, target.height), 1)
    found = read_landmarks(
        dict(zip(LANDMARK_CLASSES, canvases.transpose(2, 0, 1), strict=True)), placement, 0.5
    )
    assert found.laterality == "R"
    assert (found.disc.x, found.disc.y) == pytest.approx((380, 140), abs=1)
    assert (found.fovea.x, found.fovea.y) == pytest.approx((200, 165), abs=1)


@pytest.mark.parametrize("x", [12, 150, 295])
def test_a_window_centres_the_disc_even_at_the_edge(x):
    disc = np.hypot(*np.mgrid[-90:110, -x : 300 - x]) < 20
    rgb = np.repeat(disc[..., None] * np.uint8(255), 3, axis=2)
    canvas, placement = Preprocessing(96, disc_window=2)(rgb, disc=Circle(x, 90, 20))
    assert np.count_nonzero(canvas[:, 48, 0] > 127) == pytest.approx(48, abs=2)
    restored = placement.restore(np.float32(canvas[..., 0] / 255), 0.5)
    assert np.count_nonzero(restored != disc) < 0.02 * disc.sum()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("image,split,disc_x,disc_y,fovea_x\na.jpg,test,1,2,3", "no column is headed 'fovea_y'"),
        ("image,split,disc_x,disc_y,fovea_x,fovea_y\na.jpg,test,1,2,,4", "row 2 has ''"),
        ("image,split,disc_x,disc_y,fovea_x,fovea_y\na.jpg,train,1,2,3,4", "no row of the split"),
        ("image,split,disc_x,disc_y,fovea_x,fovea_y\na.jpg,tset,1,2,3,4", "the split 'tset'"),
    ],
)
def test_a_faulty_table_of_centres_is_named(tmp_path, table, cause):
    (tmp_path / "centres.csv").write_text(table)
    with pytest.raises(InputError, match=cause):
        LandmarkDataset("centres.csv", "test", str(tmp_path))
