"""From photographs to reports, as users run it."""

import io
import json
import os
import re

import numpy as np
import pytest
from drawn_gazes import write_gazes, zones_of
from helpers import dice, read_results, save, save_dicom, save_turned, skip_without_downloads
from PIL import Image
from pypdf import PdfReader

import ocularzoo
from ocularzoo.imaging.synthetic_eye import Spot
from ocularzoo.workflows.tao.example import draw_gaze
from ocularzoo.zoo.index import find_entry

HOSTILE = "=1+1 <img src=x onerror=document.title=1></p><script>{{ 7 * 7 }}"
ALL_MASKS = ("blood_spot", "sclera", "iris", "glare")


def with_masks(folder, **options):
    return ocularzoo.tao(folder / "photos", folder / "out", masks=folder / "masks", **options)


@pytest.mark.parametrize("eye", "LR")
def test_a_lesion_is_placed_from_every_gaze_alone(tmp_path, eye):
    # Each gaze bares the sclera on the other side. One subject per gaze.
    sideways = {"L": ("temporal", "nasal"), "R": ("nasal", "temporal")}[eye]
    cases = {
        "centre": (60, sideways[0], "2 o'clock"),
        "up": (180, "inferior", "6 o'clock"),
        "down": (330, "superior", "11 o'clock"),
        "left": (270, sideways[1], "9 o'clock"),
        "right": (120, sideways[0], "4 o'clock"),
    }
    for number, (gaze, (degrees, *_)) in enumerate(cases.items()):
        write_gazes(tmp_path, f"S{number}_{eye}", [Spot("blood_spot", degrees, 1.4)], [gaze])
    for report, (_, *expected) in zip(with_masks(tmp_path), cases.values(), strict=True):
        scores = zones_of(report["eyes"][eye])
        assert [zone for zone, score in scores.items() if score] == expected


def test_the_score_is_the_lesions_share_and_glare_is_filled_in(tmp_path):
    spots, glare = [Spot("blood_spot", 90, 1.5, 0.25)], Spot("glare", 90, 1.5, 0.35)
    write_gazes(tmp_path, spots=[*spots, glare], gazes=["centre"], masks=ALL_MASKS)
    (hidden,) = with_masks(tmp_path)
    assert zones_of(hidden["eyes"]["L"])["temporal"] == 0

    write_gazes(tmp_path, spots=spots, gazes=["right"], masks=ALL_MASKS)
    (report,) = with_masks(tmp_path)
    truths = [draw_gaze("centre", [*spots, glare], 320)[1], draw_gaze("right", spots, 320)[1]]
    clear = sum(np.count_nonzero(truth["sclera"] & ~truth["glare"]) for truth in truths)
    eye = report["eyes"]["L"]
    assert eye["scores"]["blood_spot"] == pytest.approx(truths[1]["blood_spot"].sum() / clear, 0.03)
    assert (
        eye["zones"]["quadrant"][1]["coverage"]
        > hidden["eyes"]["L"]["zones"]["quadrant"][1]["coverage"]
    )
    missing = [v["gaze"] for v in eye["views"] if "missing_gaze" in str(v["checks"])]
    assert missing == ["up", "down", "left"]
    assert len(list((tmp_path / "out/earlier").glob("S1-*"))) == 2


def test_unseen_zones_are_empty_everywhere(tmp_path):
    write_gazes(tmp_path, gazes=["up"], masks=ALL_MASKS, openness=0.8)
    write_gazes(tmp_path, "S1_R", gazes=["up"], masks=ALL_MASKS, openness=0)
    (report,) = with_masks(tmp_path, chart="traditional")
    scores = zones_of(report["eyes"]["L"])
    assert (scores["kidney"], scores["heart"]) == (None, 0)
    assert set(zones_of(report["eyes"]["R"]).values()) == {None}
    assert report["summary"][0] == "Right eye: not assessable."
    cells = {(r["eye"], r["zone"]): r for r in read_results(tmp_path / "out", "scores.csv")}
    assert (cells["L", "kidney"]["score"], cells["L", "heart"]["score"]) == ("", "0.0")
    assert "not clinically validated" in cells["L", "heart"]["warning"]
    assert "not clinically validated" in (tmp_path / "out" / report["page"]).read_text()
    assert "not assessable" in read_results(tmp_path / "out")[1]["reason"]


def test_the_example_finds_its_spots_and_says_what_it_is(cli, tmp_path, page):
    status, printed = cli("tao", "--example", "--out", tmp_path)
    report = json.loads((tmp_path / "reports/EXAMPLE.json").read_bytes())
    assert status == 0
    assert str(tmp_path / report["page"]) in printed
    for side, name, zone in (("R", "blood_spot", "temporal"), ("L", "yellow_black_spot", "nasal")):
        quadrants = report["eyes"][side]["zones"]["quadrant"]
        assert max(quadrants, key=lambda z: z["scores"][name])["name"] == zone
    rows = read_results(tmp_path)
    assert [row["checks"] for row in rows] == ["glare", *[""] * 9]
    assert all("only demonstrate the pipeline" in row["reason"] for row in rows)

    page.goto((tmp_path / report["page"]).rename(tmp_path / "moved.html").as_uri())
    assert page.eval_on_selector_all("img", "all => all.filter(i => i.naturalWidth).length") == 20
    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages]
    assert 2 <= len(sheets) <= 4
    assert all("only demonstrate the pipeline" in " ".join(text.split()) for text in sheets)
    assert "unmeasured on phone photographs" in page.inner_text("body")


def test_a_users_text_stays_text(cli, tmp_path, page):
    write_gazes(tmp_path, gazes=["centre"], spots=[Spot("blood_spot", 90)])
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/<b>.txt").write_text(f"球结膜出血 {HOSTILE}", "utf-8")
    lines = [
        "subject,eye,gaze,path,symptoms",
        f"{HOSTILE},L,centre,photos/S1_L_centre.png,{HOSTILE}",
    ]
    (tmp_path / "m.csv").write_text("\n".join(lines))
    out, options = tmp_path / "out", ("--masks", tmp_path / "masks", "--corpus", tmp_path / "texts")
    assert cli("tao", tmp_path / "m.csv", "--out", out, *options)[0] == 0
    (report,) = (out / "reports").glob("*.html")
    page.goto(report.as_uri())
    assert page.inner_text(".stated") == HOSTILE
    assert page.inner_text("body").count(HOSTILE) == 3
    assert "Blood spot [1]:" in page.inner_text("body")
    assert page.locator("script, img[src=x]").count() == 0
    for table in ("results.csv", "scores.csv"):
        assert read_results(out, table)[0]["subject"] == f"'{HOSTILE}"


def test_bad_files_fail_alone_and_a_second_run_continues(cli, tmp_path):
    photos = write_gazes(tmp_path)
    (photos / "S1_L_down.png").write_bytes(b"")
    (tmp_path / "masks/S1_L_up_blood_spot.png").unlink()
    save(tmp_path / "masks/S1_L_left_blood_spot.png", np.zeros((50, 50), bool))
    save(photos / "IMG_1.png", draw_gaze("up")[0])
    command = ("tao", photos, "--out", photos / "out", "--masks", tmp_path / "masks")
    assert cli(*command)[0] == 1
    reasons = [row["reason"] for row in read_results(photos / "out")]
    expected = ("cannot tell its eye", "^$", "file is empty", "is 50 x 50", "^$", "no mask of its")
    assert all(re.search(*pair) for pair in zip(expected, reasons, strict=True)), reasons

    written = {p: p.stat().st_mtime_ns for p in (photos / "out").glob("*/*")}
    assert cli(*command)[0] == 1
    assert {p: p.stat().st_mtime_ns for p in (photos / "out").glob("*/*")} == written
    status, printed = cli("predict", "eye-parts", photos / "S1_L_up.png", "--out", photos / "out")
    assert (status, "by `tao`" in printed) == (2, True)


def test_a_turned_photograph_gets_upright_masks(tmp_path):
    rgb, truth = draw_gaze("left", [Spot("blood_spot", 270, 1.8, 0.3)], 320)
    save_turned(tmp_path / "photos/OS_left.jpg", rgb[40:280])
    for region in ("sclera", "whole"):
        ocularzoo.tao(
            tmp_path / "photos", tmp_path, anomaly_model="sclera-synthetic", region=region
        )
        (row,) = read_results(tmp_path)
        for name, least in (("sclera", 0.93), ("iris", 0.9), ("blood_spot", 0.7)):
            mask = np.asarray(Image.open(tmp_path / row[f"mask_{name}"])) > 0
            assert dice(mask, truth[name][40:280]) > least


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "none is the default"),
        (("--anomaly-model", "binext"), "no segmenter"),
        (("--anomaly-model", "eye-parts"), "no anomalies"),
        (("--anomaly-model", "hd-dinomoe-paper"), "recipe"),
        (("--masks", "photos"), "another folder"),
        (("--masks", "masks", "--chart", "iridology"), "anatomical, traditional"),
        (("--masks", "masks", "--narrator", "vessels"), "writes no text"),
        (("--masks", "masks", "--symptoms", "itch"), "several subjects"),
    ],
)
def test_a_wrong_call_writes_nothing(cli, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    for name in ("A_L", "B_L"):
        write_gazes(tmp_path, name, gazes=["up"], size_px=64)
    status, printed = cli("tao", "photos", "--out", "out", *options)
    assert (status, message in printed, os.path.lexists("out")) == (2, True, False), printed


@pytest.mark.slow
def test_smolvlm_adds_guarded_prose(tmp_path):
    skip_without_downloads("eyexin-small")
    write_gazes(tmp_path, gazes=["centre"], spots=[Spot("blood_spot", 90)])
    narrator = find_entry("eyexin-small").host
    (report,) = with_masks(tmp_path, narrator=narrator, symptoms="<image> itch")
    written = report["generated"]
    assert (written["model"], written["verified"], written["fault"]) == (narrator, False, None)
    assert written["text"] or written["removed_sentences"]
    given = json.dumps([report["summary"], report["passages"]])
    assert all(number in given for number in re.findall(r"\d+(?:\.\d+)?", written["text"]))
    assert "Generated text, unverified" in (tmp_path / "out" / report["page"]).read_text()


def test_a_corrected_label_leaves_no_report_on_the_wrong_person(tmp_path):
    write_gazes(tmp_path, "S10_L", [Spot("blood_spot", 90, radius=0.02)], ["up"])
    assert "Blood spot [2]: under 0.1%" in with_masks(tmp_path)[0]["summary"][0]
    for path in list(tmp_path.glob("[mp]*/S10_*")):
        path.rename(path.with_name(path.name.replace("S10", "S01")))
    with_masks(tmp_path)
    assert {path.stem for path in (tmp_path / "out/reports").iterdir()} == {"S01"}
    assert {row["subject"] for row in read_results(tmp_path / "out", "scores.csv")} == {"S01"}

    other = write_gazes(tmp_path / "other", "S01_L", gazes=["up"], seed=3)
    with pytest.raises(ocularzoo.OcularZooError, match="from other photographs"):
        ocularzoo.tao(other, tmp_path / "out", masks=tmp_path / "other/masks")


def test_a_dicom_tag_of_the_other_eye_is_flagged(tmp_path):
    rgb, truth = draw_gaze("up", (), 320)
    (tmp_path / "photos").mkdir()
    for name in ("A_OD_up", "B_OS_up"):
        save_dicom(tmp_path / f"photos/{name}.dcm", rgb, ImageLaterality="R")
        save(tmp_path / f"masks/{name}_vessel.png", truth["vessel"])
    ocularzoo.tao(tmp_path / "photos", tmp_path / "out", masks=tmp_path / "masks")
    assert [row["checks"] for row in read_results(tmp_path / "out")] == ["", "laterality"]
    assert "gives the other eye" in (tmp_path / "out/reports/B.html").read_text("utf-8")
