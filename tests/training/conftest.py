import pytest
from helpers import save

from ocularzoo.imaging.synthetic import draw_fundus


@pytest.fixture(scope="session")
def public_sets(tmp_path_factory):
    """Drawings under the file names of DRIVE, CHASE-DB1 and HRF, and in a user's folders."""
    root = tmp_path_factory.mktemp("data")
    names = [
        (
            f"DRIVE/{half}/images/{n:02}_{half}.tif",
            f"DRIVE/{half}/1st_manual/{n:02}_manual1.gif",
            f"DRIVE/{half}/mask/{n:02}_{half}_mask.gif",
        )
        for half, numbers in (("test", range(1, 21)), ("training", range(21, 41)))
        for n in numbers
    ]
    names += [
        (f"CHASE_DB1/Image_{n:02}{eye}.jpg", f"CHASE_DB1/Image_{n:02}{eye}_1stHO.png")
        for n in range(1, 15)
        for eye in "LR"
    ]
    names += [
        (f"HRF/images/{name}.{suffix}", f"HRF/manual1/{name}.tif", f"HRF/mask/{name}_mask.tif")
        for group, suffix in (("h", "jpg"), ("g", "jpg"), ("dr", "JPG"))
        for name in (f"{n:02}_{group}" for n in range(1, 16))
    ]
    names += [
        (f"{split}/images/{n}.jpg", f"{split}/masks/{n}.png")
        for split in ("train", "val", "test")
        for n in range(2)
    ]
    for seed, files in enumerate(names):
        rgb, masks = draw_fundus(seed, 64)
        for name, pixels in zip(files, (rgb, masks["vessel"], rgb.any(axis=2)), strict=False):
            save(root / name, pixels)
    return root
