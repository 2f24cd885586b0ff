"""ML-SASD, SBVPI and IDRiD, in the layouts of their downloads."""

import shutil

import numpy as np
import pytest
from tiny_models import build_dataset

from ocularzoo.errors import InputError
from ocularzoo.imaging.legends import IGNORE
from ocularzoo.imaging.synthetic_eye import SCLERA_CLASSES, draw_outer_eye

LOAD = [{"type": "LoadPhoto"}, {"type": "LoadMultiLabel"}]
PACK = {"type": "PackMultiLabelInputs"}


def dataset(kind, root, split="test", pipeline=LOAD, **options):
    return build_dataset(type=kind, data_root=str(root), split=split, pipeline=pipeline, **options)


def test_mix_is_both_subsets_and_any_of_the_folders_is_a_root(public_sets):
    assert len(dataset("MLSASDDataset", public_sets)) == 4
    assert len(dataset("MLSASDDataset", public_sets / "ML-SASD", subset="Wild")) == 2
    assert len(dataset("MLSASDDataset", public_sets / "ML-SASD/Wild", subset="Wild")) == 2


def test_a_folder_of_unknown_subset_is_not_taken_for_one(public_sets, tmp_path):
    shutil.copytree(public_sets / "ML-SASD/Wild", tmp_path / "ML-SASD")
    assert len(dataset("MLSASDDataset", tmp_path)) == 2
    with pytest.raises(InputError, match="Clinical/positive is missing"):
        dataset("MLSASDDataset", tmp_path, subset="Clinical")


def test_channels_are_remapped_and_glare_follows_the_geometry(public_sets):
    _, masks = draw_outer_eye(1, 64)
    assert masks["glare"].any()
    stretch = {"type": "PreparePhoto", "size": 128, "fundus": False, "stretch": True}
    pipeline = [*LOAD, stretch, {"type": "RandomFlip", "prob": 1.0}, PACK]
    swapped = [SCLERA_CLASSES[i] for i in (0, 2, 1)]
    sample = dataset("MLSASDDataset", public_sets, pipeline=pipeline, channels=swapped)[1]
    found = [*sample["data_samples"].gt_sem_seg.data, *sample["data_samples"].gt_glare.data]
    for name, channel in zip([*swapped, "glare"], found, strict=True):
        np.testing.assert_array_equal(channel, np.kron(masks[name], np.ones((2, 2)))[:, ::-1])


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("positive/test/mask/0.npy", "0.jpg has no mask in .*positive"),
        ("negative/test/mask/0.npy", "0.jpg has no mask in .*negative"),
        ("positive/val", "no checkpoint is chosen on test images"),
    ],
)
def test_what_is_missing_is_never_taken_for_background(public_sets, tmp_path, path, message):
    root = shutil.copytree(public_sets / "ML-SASD/Wild", tmp_path / "set")
    (root / path).rename(tmp_path / "gone")
    with pytest.raises(InputError, match=message):
        dataset("MLSASDDataset", root, "val" if "val" in path else "test")


def test_a_flat_mask_is_not_copied_to_every_class(public_sets, tmp_path):
    root = shutil.copytree(public_sets / "ML-SASD/Wild", tmp_path / "set")
    np.save(root / "positive/test/mask/0.npy", np.ones((64, 64)))
    with pytest.raises(InputError, match="expected the shape HxWx3"):
        dataset("MLSASDDataset", root)[0]


def test_sbvpi_labels_vessels_alone(public_sets):
    (sample,) = dataset("SBVPIDataset", public_sets)
    np.testing.assert_array_equal(sample["gt_seg_map"][..., 0], draw_outer_eye(0, 64)[1]["vessel"])
    assert (sample["gt_seg_map"][..., 1:] == IGNORE).all()


def test_idrid_has_no_mask_for_an_absent_lesion_but_needs_every_folder(public_sets, tmp_path):
    train, val = (dataset("IDRiDDataset", public_sets, split) for split in ("train", "val"))
    assert (len(train), len(val)) == (2, 1)
    assert train[0]["gt_seg_map"].any(axis=(0, 1)).tolist() == [True, False, True, True]
    root = shutil.copytree(public_sets / "IDRiD", tmp_path / "IDRiD")
    shutil.rmtree(next(root.glob("**/a. Training Set/4. Soft Exudates")))
    with pytest.raises(InputError, match=r"_SE\.\* is missing"):
        dataset("IDRiDDataset", root, "train")


def test_patches_on_labels_hold_a_lesion(public_sets):
    warp = {"type": "RandomWarp", "patch_px": 16, "degrees": 180, "on_labels": 1}
    patches = dataset("IDRiDDataset", public_sets, pipeline=[*LOAD, {"type": "FindLabels"}, warp])
    for _ in range(30):
        labels = patches[0]["gt_seg_map"]
        assert ((labels > 0) & (labels != IGNORE)).any()


def test_drawn_anomalies_overlap_lie_in_the_sclera_and_persist_under_glare():
    drawings = [draw_outer_eye(seed, 128) for seed in range(60)]
    stacks = {name: np.stack([masks[name] for _, masks in drawings]) for name in drawings[0][1]}
    for name in SCLERA_CLASSES:
        assert not (stacks[name] & ~stacks["sclera"]).any()
        assert (stacks[name] & stacks["glare"]).any()
    assert (stacks["vessel"] & stacks["blood_spot"]).any()
    np.testing.assert_array_equal(draw_outer_eye(3, 128)[0], drawings[3][0])
