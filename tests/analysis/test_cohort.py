"""`ocularzoo analyze` on folders: every file accounted for, and nothing lost or done twice."""

import math
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import read_results, run, save, save_dicom
from PIL import Image

import ocularzoo
from ocularzoo.imaging.fov import find_field_of_view
from ocularzoo.workflows.analysis.examining import Examiner
from ocularzoo.workflows.analysis.rows import COLUMNS


@pytest.fixture
def examined(monkeypatch):
    """Grows by one for each photograph that the models see."""
    calls, original = [], Examiner.__call__

    def counted(self, *arguments):
        calls.append(1)
        return original(self, *arguments)

    monkeypatch.setattr(Examiner, "__call__", counted)
    return calls


def by_name(out):
    return {row["file"].rpartition("/")[2]: row for row in read_results(out)}


def test_a_folder_gives_a_row_per_file_and_one_per_patient(cli, retina, tmp_path):
    photos, out = tmp_path / "photos", tmp_path / "out"
    save(photos / "12_left.png", retina)
    save(photos / "12_right.png", retina[:, ::-1])
    save(photos / "13_OD.png", retina)
    (photos / "14_left.jpg").write_bytes(b"no picture")
    status, printed = cli("analyze", photos, "--out", out)
    assert status == 1
    assert "2 ok, 1 flagged, 1 failed" in printed

    rows = by_name(out)
    assert list(rows["12_left.png"]) == [*COLUMNS, "format_version"]
    assert rows["13_OD.png"]["flags"] == "laterality"
    assert rows["13_OD.png"]["avr"] == rows["12_left.png"]["avr"] != ""
    assert rows["14_left.jpg"]["avr"] == rows["12_left.png"]["crae_um"] == ""
    masks = {
        name: np.asarray(Image.open(out / rows["12_left.png"][f"mask_{name}"]))
        for name in ("artery", "vein", "disc", "cup")
    }
    again = ocularzoo.measure(**masks, fov=find_field_of_view(retina).mask())
    for name in ("avr", "cdr_vertical"):
        assert again[name] == pytest.approx(float(rows["12_left.png"][name]), rel=0.02)

    both, one, none = read_results(out, "patients.csv")
    assert (both["patient"], both["status"], both["glaucoma_risk"]) == ("12", "ok", "no")
    assert abs(float(both["cdr_vertical_asymmetry"])) < 0.03
    assert (one["status"], one["glaucoma_risk"], none["status"]) == ("flagged", "", "failed")
    explained = {(row["table"], row["column"]) for row in read_results(out, "columns.csv")}
    assert explained >= {("patients.csv", name) for name in both}
    assert explained >= {("results.csv", name) for name in rows["12_left.png"]}
    assert ocularzoo.load("disc-cup").entry.weights.sha256 in (out / "methods.txt").read_text()


def test_a_repeat_recomputes_only_what_changed_and_deletes_nothing(cli, retina, tmp_path, examined):
    photos, out = tmp_path / "photos", tmp_path / "out"
    for name in "ab":
        save(photos / f"{name}.png", retina)
    cli("analyze", photos, "--out", out)
    table, files = (out / "results.csv").read_bytes(), set(out.rglob("*"))
    cli("analyze", photos, "--out", out)
    assert (len(examined), (out / "results.csv").read_bytes()) == (2, table)
    assert set(out.rglob("*")) == files

    cli("analyze", photos, "--out", out, "--um-per-px", "20")
    row = by_name(out)["a.png"]
    assert len(examined) == 2
    assert float(row["crae_um"]) == pytest.approx(20 * float(row["crae_px"]), rel=1e-4)
    assert table in [path.read_bytes() for path in out.glob("earlier/results-*")]

    save(photos / "b.png", retina[:, ::-1])
    cli("analyze", photos / "b.png", "--out", out)
    assert len(examined) == 3
    assert [row["laterality"] for row in read_results(out)] == ["L", "R"]
    assert set(out.rglob("*")) > files


def test_a_corrected_mask_is_measured_and_kept(cli, retina, tmp_path, examined):
    photo, out = save(tmp_path / "eye.png", retina), tmp_path / "out"
    cli("analyze", photo, "--out", out)
    (before,) = read_results(out)
    cup, disc = out / before["mask_cup"], Image.open(out / before["mask_disc"])

    disc.resize((300, 300)).save(cup)
    assert cli("analyze", photo, "--out", out)[0] == 1
    assert "cup mask is 300 x 300, but the photograph is 600" in read_results(out)[0]["reason"]

    disc.convert("RGBA").save(cup)
    edited = cup.read_bytes()
    for flags, runs in (([], 1), ([], 0), (["--tta"], 1)):
        examined.clear()
        assert cli("analyze", photo, "--out", out, *flags)[0] == 0
        assert len(examined) == runs
        (after,) = read_results(out)
        assert (after["corrected"], after["mask_cup"]) == ("cup", before["mask_cup"])
        assert float(after["cdr_vertical"]) > 0.98
        assert after["overlay"] != before["overlay"]
    assert cup.read_bytes() == edited
    assert read_results(out, "patients.csv")[0]["glaucoma_risk"] == "yes"

    cup.unlink()
    cli("analyze", photo, "--out", out)
    assert read_results(out) == [before]


@pytest.mark.slow
def test_a_moved_study_keeps_its_rows_and_corrections(cli, retina, tmp_path, examined):
    old, new = tmp_path / "old", tmp_path / "new"
    photo = save(old / "photos/12_left.png", retina)
    cli("analyze", photo, "--out", old / "out")
    (first,) = read_results(old / "out")
    cli("analyze", photo, "--out", old / "out", "--tta")
    Image.open(old / "out" / first["mask_disc"]).save(old / "out" / first["mask_cup"])
    cli("analyze", photo, "--out", old / "out")
    assert read_results(old / "out")[0]["corrected"] == "cup"

    old.rename(new)
    photo = (new / "photos/12_left.png").rename(new / "photos/13_left.png")
    examined.clear()
    for _ in range(2):
        cli("analyze", photo, "--out", new / "out")
        (row,) = read_results(new / "out")
        assert (row["file"], row["patient"], row["corrected"]) == (str(photo), "13", "cup")
    assert not examined
    assert cli("predict", "vessels", photo, "--out", new / "out")[0] == 2
    assert read_results(new / "out") == [row]


def test_dicom_gives_scale_side_and_pairs_but_no_patient_tag(cli, retina, tmp_path):
    photos, out = tmp_path / "photos", tmp_path / "out"
    photos.mkdir()
    save_dicom(photos / "IM1.dcm", retina, ImageLaterality="L", PixelSpacing=[0.02, 0.02])
    save_dicom(photos / "IM2.dcm", retina[:, ::-1].copy(), PixelSpacing=[20, 20])
    save_dicom(photos / "IM3.dcm", retina, ImageLaterality="R", PatientID="OTHER")
    _, printed = cli("analyze", photos, "--out", out)
    first, second, third = read_results(out)
    assert (first["status"], first["scale_source"], first["um_per_px"]) == ("ok", "DICOM", "20")
    assert (second["flags"], third["flags"]) == ("scale", "laterality")
    assert [row["patient"] for row in read_results(out, "patients.csv")] == ["IM1", "IM3"]
    written = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert b"CONFIDENTIAL" not in written.upper() + printed.upper().encode()


def test_a_manifest_names_patients_sides_and_scales(cli, retina, tmp_path):
    save(tmp_path / "a.png", retina)
    save(tmp_path / "b.png", retina[:, ::-1])
    table, out = tmp_path / "list.csv", tmp_path / "out"
    table.write_text("File;Patient ID;Eye;um_per_px\na.png;=007;OS;20,5\nb.png;=007;right;\n")
    assert cli("analyze", table, "--out", out, "--um-per-px", "disc")[0] == 0
    given, estimated = read_results(out)
    assert (given["um_per_px"], given["scale_source"]) == ("20.5", "table")
    assert "estimate" in estimated["scale_source"]
    assert float(estimated["disc_diameter_um"]) == pytest.approx(1800)
    assert [row["patient"] for row in read_results(out, "patients.csv")] == ["'=007"]

    table.write_text("file,patient,which\na.png,NA,L\nb.png,NA,R\n")
    assert "no column headed eye or um_per_px" in cli("analyze", table, "--out", out)[1]
    assert [row["patient"] for row in read_results(out, "patients.csv")] == ["a", "b"]

    table.write_text("file,eye\na.png,1\n")
    status, printed = cli("analyze", table, "--out", out)
    assert status == 2
    assert "write L, R, OS or OD" in printed


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--um-per-px", "nan"], "microns per pixel"),
        (["--workers", "0"], "1 or more"),
        (["--model", "disc-cup=vessels"], "cannot stand in"),
        (["--model", "cups=disc-cup"], "no role"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(cli, retina, tmp_path, flags, cause):
    status, printed = cli(
        "analyze", save(tmp_path / "a.png", retina), "--out", tmp_path / "o", *flags
    )
    assert (status, cause in printed, (tmp_path / "o").exists()) == (2, True, False)


def test_python_returns_numbers_and_nan(retina, tmp_path):
    photo = save(tmp_path / "eye.png", retina)
    row, missing = ocularzoo.analyze([photo, tmp_path / "gone.png"], progress=False)
    assert (row["status"], missing["status"], row["mask_disc"]) == ("ok", "failed", "")
    assert math.isnan(row["crae_um"])
    assert math.isnan(missing["avr"])
    (swapped,) = ocularzoo.analyze(
        str(photo), tmp_path / "out", models={"vessels": "wnet-drive"}, um_per_px=np.float32(20)
    )
    assert swapped["um_per_px"] == 20
    assert swapped["artery_density"] != row["artery_density"]
    assert swapped["cdr_vertical"] == row["cdr_vertical"]
    assert (tmp_path / "out" / swapped["mask_disc"]).is_file()


def test_a_killed_run_resumes_and_a_warm_one_needs_no_torch(cli, retina, tmp_path, examined):
    photos, out = tmp_path / "photos", tmp_path / "out"
    for number in range(10):
        save(photos / f"{number}.jpg", retina)
    cli("analyze", photos / "0.jpg", "--out", tmp_path / "warm")
    call = ["analyze", photos, "--out", out, "--device", "cpu"]
    with subprocess.Popen([sys.executable, "-m", "ocularzoo", *call]) as process:
        journal = out / ".journal.jsonl"
        while process.poll() is None and not (
            journal.exists() and journal.read_bytes().count(b"\n") > 1
        ):
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    saved = journal.read_bytes().count(b"\n")
    examined.clear()
    assert cli(*call)[0] == 0
    assert (len(examined), len(read_results(out))) == (10 - saved, 10)
    imports = run(sys.executable, "-X", "importtime", "-m", "ocularzoo", *call)
    assert " scipy\n" in imports
    assert " torch\n" not in imports


@pytest.mark.slow
def test_a_dask_cluster_gives_the_local_results(cli, retina, tmp_path, examined):
    from distributed import LocalCluster

    photos = tmp_path / "photos"
    for number in range(4):
        save(photos / f"{number}.png", retina[number:])
    (photos / "broken.png").write_bytes(b"no picture")
    cli("analyze", photos, "--out", tmp_path / "local")
    examined.clear()
    with LocalCluster(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as cluster:
        address = cluster.scheduler_address
        assert cli("analyze", photos, "--out", tmp_path / "dask", "--dask", address)[0] == 1
    assert not examined
    for local, remote in zip(*(read_results(tmp_path / o) for o in ("local", "dask")), strict=True):
        assert (remote["status"], remote["reason"]) == (local["status"], local["reason"])
        assert float(remote["avr"] or 0) == pytest.approx(float(local["avr"] or 0), rel=1e-3)
