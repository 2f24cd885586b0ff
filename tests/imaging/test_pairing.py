import pytest

from ocularzoo import InputError
from ocularzoo.imaging.pairing import pair_masks


def pair(root, images, masks, classes=("vessel",)):
    for folder, names in (("images", images), ("masks", masks)):
        for name in names:
            (root / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (root / folder / name).touch()

    def relative(found):
        is_list = isinstance(found, list)
        return (
            list(map(relative, found)) if is_list else found.relative_to(root / "masks").as_posix()
        )

    pairs = pair_masks(root / "images", root / "masks", classes)
    return {p.relative_to(root / "images").as_posix(): relative(m) for p, m in pairs.items()}


def test_each_photograph_finds_its_own_mask(tmp_path):
    expected = {
        "患者 01/左眼.v2.JPG": "患者 01/左眼.v2.png",
        "p.1.jpg": "p.1.png",
        "p.2.jpg": "P.2_mask.gif",
        "a/x.jpg": "a/x.png",
        "b/x.jpg": "b/x.npy",
        "x.jpg": "x.jpg.png",
        "x.png": "x.png.png",
    }
    assert pair(tmp_path, [*expected, "._x.jpg", "Thumbs.db"], expected.values()) == expected


def test_one_file_per_class(tmp_path):
    masks = ["artery/x.png", "vein/x.png", "y_artery.png", "y_vein.png"]
    found = pair(tmp_path, ["x.jpg", "y.jpg"], masks, ["artery", "vein"])
    assert found == {"x.jpg": masks[:2], "y.jpg": masks[2:]}


@pytest.mark.parametrize(
    ("images", "masks", "cause"),
    [
        (["x.jpg", "y.jpg"], ["x.png"], r"y\.jpg has no mask"),
        (["x.jpg"], ["x_artery.png"], r"x\.jpg has no mask for vein"),
        (["x.jpg"], ["x.png", "x_gt.png"], r"x\.jpg has several masks"),
        (["x.jpg", "x.tif"], ["x.png"], r"could be the mask of .*x\.jpg or .*x\.tif"),
        (["x.jpg"], [], "masks is not a folder"),
    ],
)
def test_a_missing_or_ambiguous_mask_names_the_files(tmp_path, images, masks, cause):
    with pytest.raises(InputError, match=cause):
        pair(tmp_path, images, masks, ["artery", "vein"])
