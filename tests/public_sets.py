"""Drawings under the file names of the public sets, and in a user's folders."""

from itertools import product
from pathlib import Path

import numpy as np
from helpers import save

from ocularzoo.imaging.synthetic import draw_fundus
from ocularzoo.imaging.synthetic_eye import SCLERA_CLASSES, draw_outer_eye


def draw_public_sets(root):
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
        colours = np.dstack([masks["artery"], masks["artery"] & False, masks["vein"]]) * np.uint8(
            255
        )
        folder, stem = Path(files[0]).parts[0], Path(files[0]).stem
        artery_vein = {
            "DRIVE": f"RITE/{stem.partition('_')[2]}/av/{stem}.png",
            "HRF": f"HRF/HRF_AV_GT/{stem}_AVmanual.png",
        }
        save(root / artery_vein.get(folder, f"{folder}/av/{stem}.png"), colours)
    _draw_disc_sets(root)
    _draw_sclera_sets(root)
    _draw_idrid(root / "IDRiD/A. Segmentation")
    _draw_patient_sets(root)
    _draw_reports(root / "CSDI")
    return root


def _draw_reports(root):
    rows = ["image,group,cataract_score,report_en"]
    for number in range(24):
        save(root / f"images/{number}.jpg", draw_fundus(number, 64)[0])
        rows.append(f'images/{number}.jpg,{number // 2},{number / 2},"Haze, of {number / 2}."')
    (root / "annotations.csv").write_text("\n".join(rows))


def _draw_patient_sets(root):
    odir = ["ID,Left-Fundus,Right-Fundus,Left-Diagnostic Keywords,Right-Diagnostic Keywords,"]
    odir[0] += "N,D,G,C,A,H,M,O"
    eyepacs, own = ["image,level"], ["file,label"]
    for number in range(12):
        ill = number % 2 == 0
        keywords = "cataract" if ill else "lens dust，normal fundus"
        labels = "0,0,0,1,0,0,0,0" if ill else "1,0,0,0,0,0,0,0"
        files = f"{number}_left.jpg,{number}_right.jpg"
        odir += [f"{number},{files},{keywords},normal fundus,{labels}"] * 2
        for side, grade in (("left", number % 5), ("right", number % 2)):
            rgb, name = draw_fundus(2 * number + (side == "left"), 64)[0], f"{number}_{side}"
            if name != "0_right":
                save(root / f"ODIR-5K/preprocessed_images/{name}.jpg", rgb)
            save(root / f"EyePACS/train/{name}.jpeg", rgb)
            eyepacs.append(f"{name},{grade}")
            own.append(f"EyePACS/train/{name}.jpeg,{'scar' if grade > 2 else 'normal'}")
    for name, rows in (
        ("ODIR-5K/full_df", odir),
        ("EyePACS/trainLabels", eyepacs),
        ("labels", own),
    ):
        (root / f"{name}.csv").write_text("\n".join(rows), encoding="utf-8")


def _draw_sclera_sets(root):
    for seed in range(2):
        rgb, masks = draw_outer_eye(seed, 64)
        labels = np.dstack([masks[name] for name in SCLERA_CLASSES]).astype(np.uint8)
        for subset, part in product(("Clinical", "Wild"), ("train", "val", "test")):
            save(root / f"ML-SASD/{subset}/positive/{part}/image/{seed}.jpg", rgb)
            for kind, mask in (("positive", labels), ("negative", masks["glare"])):
                folder = root / f"ML-SASD/{subset}/{kind}/{part}/mask"
                folder.mkdir(parents=True, exist_ok=True)
                np.save(folder / f"{seed}.npy", mask)
    rgb, masks = draw_outer_eye(0, 64)
    for stem in ("1L_l_1", "1L_l_2"):
        save(root / f"SBVPI/1/{stem}.jpg", rgb)
        save(root / f"SBVPI/1/{stem}_sclera.png", masks["sclera"])
    save(root / "SBVPI/1/1L_l_1_vessels.png", masks["vessel"])
    labels = np.select([masks["iris"], masks["sclera"]], [2, 1]).astype(np.uint8)
    labels[masks["iris"] & (rgb.max(axis=2) < 25)] = 3
    for kind, stem in (("rendered", "130"), *(("real", f"r{n}") for n in (0, 110, 130))):
        save(root / f"EyeParts/{kind}/images/{stem}.jpg", rgb)
        save(root / f"EyeParts/{kind}/masks/{stem}.png", labels)


def _draw_idrid(root):
    folders = ("1. Microaneurysms", "2. Haemorrhages", "3. Hard Exudates", "4. Soft Exudates")
    for number, half in enumerate(["a. Training Set"] * 3 + ["b. Testing Set"], start=1):
        stem = f"IDRiD_{number:02}"
        save(root / f"1. Original Images/{half}/{stem}.jpg", draw_fundus(number, 64)[0])
        for index, code in enumerate(("MA", "HE", "EX", "SE")):
            red = np.zeros((64, 64, 3), np.uint8)
            red[30:33, 12 * index + 10 : 12 * index + 13, 0] = 255
            if (number, code) != (2, "HE"):
                masks = root / "2. All Segmentation Groundtruths" / half / folders[index]
                save(masks / f"{stem}_{code}.tif", red)


def _draw_disc_sets(root):
    rgb, _ = draw_fundus(0, 64)
    distance = np.hypot(*np.mgrid[-32:32, -20:44])
    disc, cup = distance < 9, distance < 4
    for part, stems in (
        ("train", ["g0001", "n0001"]),
        ("val", ["V0001", "V0002"]),
        ("test", ["T0001"]),
    ):
        for stem in stems:
            save(root / f"REFUGE/{part}/images/{stem}.jpg", rgb)
            labels = np.select([cup, disc], [0, 128], 255).astype(np.uint8)
            save(root / f"REFUGE/{part}/masks/{stem}.bmp", labels)
    for number, half in enumerate(("Training", "Training", "Test")):
        stem, folder = f"drishtiGS_{number:03}", root / "Drishti-GS" / half
        save(folder / f"Images/{stem}.png", rgb)
        for name, mask in (("OD", disc), ("cup", cup)):
            agreement = np.where(mask, 191, 64 * (distance < 12)).astype(np.uint8)
            save(folder / f"GT/{stem}/SoftMap/{stem}_{name}segSoftmap.png", agreement)
    save(root / "IDRiD-centres/eye.jpg", rgb)
    rows = [f"eye.jpg,{split},20,32,45,34" for split in ("train", "train", "test")]
    header = "image,split,disc_x,disc_y,fovea_x,fovea_y"
    (root / "IDRiD-centres/centres.csv").write_text("\n".join([header, *rows]))
