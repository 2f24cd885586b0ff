"""The running app, in a real browser and through gradio_client. One server serves all of these."""

import csv
import io
import json
import os
import re
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pillow_heif
import pytest
import yaml
from gradio_client import Client, handle_file
from helpers import (
    ROOT,
    free_port,
    read_results,
    save,
    save_dicom,
    save_turned,
    skip_without_downloads,
)
from PIL import Image
from playwright.sync_api import expect

import ocularzoo
from ocularzoo.imaging.synthetic import draw_fundus
from ocularzoo.workflows.tao.example import draw_gaze
from ocularzoo.zoo.index import find_entry

HOSTILE = "${7*7}{{7*7}}<img src=x onerror=document.title=1>"
SLOW = {"timeout": 240_000}


@contextmanager
def serving(folder, *options, **variables):
    (folder / "tmp").mkdir()
    (folder / "home").mkdir()
    (folder / "home/cache").symlink_to(Path(os.environ["OCULARZOO_HOME"], "cache"))
    variables |= {"TMPDIR": str(folder / "tmp"), "OCULARZOO_HOME": str(folder / "home")}
    command = [sys.executable, ROOT / "demo/app.py", "--port", free_port(), *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | variables
    ) as process:
        try:
            url = process.stdout.readline().split()[-1]
            yield SimpleNamespace(url=url, folder=folder, process=process)
        finally:
            process.terminate()
            process.communicate()


@pytest.fixture(scope="module")
def demo(tmp_path_factory, _environment):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "secret.txt").write_text("secret")
    with serving(folder, GRADIO_ALLOWED_PATHS=str(folder)) as running:
        yield running


def connect(demo, folder, **options):
    return Client(
        demo.url, verbose=False, analytics_enabled=False, download_files=folder, **options
    )


def open_tab(page, demo, title):
    page.goto(demo.url)
    page.get_by_role("tab", name=title, exact=True).click()
    return page.locator("[role=tabpanel]:visible")


def upload(tab, *paths, box=0):
    inputs = tab.locator("input[type=file]")
    with tab.page.expect_response(re.compile("/run/predict|/queue/join")):
        inputs.nth(box).set_input_files(paths)


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def result_of(tab, button):
    press(tab, button)
    outcome = tab.locator(".outcome:not(.busy)").last
    expect(outcome).to_be_visible(**SLOW)
    return outcome


def download(tab, name):
    with tab.page.expect_download() as started:
        press(tab, name)
    return Path(started.value.path()).read_bytes()


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def masks_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: np.asarray(Image.open(archive.open(name))) > 0 for name in archive.namelist()}


def choose(tab, label, model):
    tab.get_by_label(label, exact=True).click()
    tab.get_by_role("option", name=f"{model}:").click()


def test_segmenting(page, demo, tmp_path, retina):
    tab = open_tab(page, demo, "Segment")
    expect(page.locator("header")).to_contain_text("Not a medical device")
    (tmp_path / "broken.jpg").write_bytes(b"no picture")
    upload(tab, tmp_path / "broken.jpg")
    expect(result_of(tab, "Segment")).to_contain_text("broken.jpg: the file is damaged")

    tab.get_by_label("Clear").first.click()
    upload(tab, save(tmp_path / "eye.png", retina))
    expect(result_of(tab, "Segment")).to_have_text("Done.")
    (mask,) = masks_of(download(tab, "Download masks")).values()
    assert np.array_equal(mask, ocularzoo.load("vessels")(retina).masks["vessel"])

    after = tab.locator("img").last
    first = after.get_attribute("src")
    tab.get_by_label("number input for Threshold").fill("0.9")
    expect(after).not_to_have_attribute("src", first)
    page.wait_for_timeout(300)
    (strict,) = masks_of(download(tab, "Download masks")).values()
    assert 0 < strict.sum() < 0.9 * mask.sum()

    choose(tab, "Model", "sclera-synthetic")
    expect(tab.locator(".outcome")).to_have_count(0)
    expect(result_of(tab, "Example")).to_contain_text("only shows the pipeline")
    expect(tab.locator("table.bars")).to_contain_text("stream 1")
    first = after.get_attribute("src")
    tab.get_by_label("vessel", exact=True).uncheck()
    expect(after).not_to_have_attribute("src", first)


def test_measuring_gives_the_numbers_of_the_command(page, demo, tmp_path, retina, cli):
    photos = tmp_path / "photos"
    save_turned(photos / "1_left.jpg", retina[20:580])
    save(photos / "2.tiff", retina)
    save_dicom(photos / "3.dcm", retina, PixelSpacing=[0.02, 0.02])
    pillow_heif.from_pillow(Image.fromarray(retina)).save(photos / "4.heic")
    (photos / "5.png").write_bytes(b"no picture")
    tab = open_tab(page, demo, "Measure")
    upload(tab, *sorted(photos.iterdir()))
    expect(result_of(tab, "Measure").locator("..")).to_contain_text("Of 5 photographs")
    found = rows_of(download(tab, "Download CSV"))
    assert [row["file"] for row in found] == sorted(path.name for path in photos.iterdir())
    report = download(tab, "Download report")
    assert (b"Fundus analysis" in report, b"ocularzoo-demo-" in report) == (True, False)

    cli("analyze", photos, "--out", tmp_path / "out")
    for row, expected in zip(found, read_results(tmp_path / "out"), strict=True):
        same = [c for c in expected if not c.startswith(("file", "mask_", "overlay"))]
        assert [row[c] for c in same] == [expected[c] for c in same]
    tab.get_by_label("Photograph", exact=True).click()
    tab.get_by_role("option", name="3.dcm").click()
    expect(tab.locator("table.plain")).to_contain_text(f"{float(found[2]['crae_um']):.4g}\xa0µm")


def test_diagnosing_with_one_eye(page, demo, tmp_path, retina):
    skip_without_downloads("binext")
    tab = open_tab(page, demo, "Diagnose")
    upload(tab, save(tmp_path / "eye.png", retina))
    expect(result_of(tab, "Diagnose")).to_contain_text("the right eye is missing")
    (row,) = rows_of(download(tab, "Download CSV"))
    expect(tab.locator("tr", has_text="normal")).to_contain_text(f"{float(row['p_N']):.1%}")
    assert float(row["p_N"]) > 0.5
    picture = tab.locator("img").first
    plain = picture.get_attribute("src")
    tab.get_by_label("normal", exact=True).check()
    expect(picture).not_to_have_attribute("src", plain, **SLOW)


def test_asking(page, demo, tmp_path, retina):
    skip_without_downloads("eyexin-small")
    tab = open_tab(page, demo, "Ask")
    upload(tab, save(tmp_path / "eye.png", retina))
    expect(result_of(tab, "Ask")).to_contain_text("unverified")
    expect(tab.get_by_test_id("bot")).to_contain_text("The fundus")
    expect(tab.locator("img")).to_be_visible(**SLOW)
    tab.get_by_label("Question").fill(f"={HOSTILE}")
    tab.get_by_label("Options").fill(f"normal\n{HOSTILE}")
    press(tab, "Ask")
    expect(tab.locator("table.bars")).to_contain_text(HOSTILE, **SLOW)
    expect(tab.get_by_test_id("user").last).to_have_text(f"={HOSTILE}")
    assert tab.get_by_test_id("user").locator("img").count() == 0
    first, second = rows_of(download(tab, "Download answers"))
    assert (first["status"], second["question"]) == ("flagged", f"'={HOSTILE}")
    assert page.title() == "OcularZoo"


def test_tao_from_an_upload_a_webcam_and_a_dicom(page, demo, tmp_path):
    tab = open_tab(page, demo, "Sclera (TAO)")
    upload(tab.locator("#slot-R-up"), save(tmp_path / "x.png", draw_gaze("down")[0]))
    expect(tab.locator("#advice-R-up")).to_contain_text("The iris is not where", **SLOW)
    webcam = tab.locator("#slot-R-down")
    webcam.get_by_label("Capture from camera").click()
    webcam.get_by_role("button", name="Click to Access Webcam").click()
    page.wait_for_function("document.querySelector('#slot-R-down video')?.videoWidth > 0")
    assert "flip" not in webcam.locator("video").get_attribute("class")
    webcam.get_by_label("capture photo").click()
    expect(tab.locator("#advice-R-down")).to_contain_text("Take care")
    with page.expect_file_chooser() as chooser:
        tab.locator("#other-R-left").click()
    chooser.value.set_files(save_dicom(tmp_path / "IM1.dcm", draw_gaze("left")[0]))
    expect(tab.locator("#advice-R-left")).to_have_text("Usable.")

    press(tab, "Write report")
    expect(tab.locator(".failed")).to_contain_text("Choose a model first")
    choose(tab, "Anomaly model", "sclera-synthetic")
    tab.get_by_label("Stated symptoms").fill(HOSTILE)
    press(tab, "Write report")
    report = tab.frame_locator("iframe")
    expect(report.locator(".stated")).to_have_text(HOSTILE, **SLOW)
    expect(report.get_by_label("Heatmap of vessel")).to_be_visible()
    views = json.loads(download(tab, "Download JSON"))["eyes"]["R"]["views"]
    assert [view["file"] for view in views] == [
        None,
        "R_up.png",
        views[2]["file"],
        "R_left.dcm",
        None,
    ]
    assert b"only demonstrate the pipeline" in download(tab, "Download report")


def test_tao_never_mixes_subjects_or_keeps_an_emptied_slot(page, demo, tmp_path):
    def add(*names):
        files = [
            save(tmp_path / f"{n}.png", draw_gaze(n.split("_")[-1], (), 320)[0]) for n in names
        ]
        upload(tab, *files, box=-1)
        expect(tab.get_by_label("Subject")).to_have_value(names[0][:3], **SLOW)

    tab = open_tab(page, demo, "Sclera (TAO)")
    press(tab, "Example")
    expect(tab.frame_locator("iframe").locator("h1")).to_contain_text("EXAMPLE", **SLOW)
    add("ANN_OS_up")
    expect(tab.locator("iframe")).to_have_count(0)
    add("BOB_OD_up", "BOB_OD_left")
    tab.locator("#slot-R-up").get_by_label("Remove Image").click()
    expect(tab.locator(".outcome")).to_have_count(1)
    press(tab, "Write report")
    expect(tab.frame_locator("iframe").locator("h1")).to_contain_text("BOB")
    eyes = json.loads(download(tab, "Download JSON"))["eyes"]
    assert [v["file"] for eye in eyes.values() for v in eye["views"] if v["file"]] == ["R_left.png"]
    tab.get_by_label("Subject").press("X")
    expect(tab.locator("iframe")).to_have_count(0)


@pytest.mark.slow
def test_work_that_the_example_overtakes_shows_nothing(page, demo, tmp_path, retina):
    tab = open_tab(page, demo, "Measure")
    upload(tab, *(save(tmp_path / f"{number}.png", retina) for number in range(4)))
    press(tab, "Measure")
    expect(tab.locator(".busy")).to_be_visible()
    press(tab, "Example")
    expect(tab.locator(".outcome.ok")).to_be_visible(**SLOW)
    page.wait_for_timeout(2000)
    assert [row["file"] for row in rows_of(download(tab, "Download CSV"))] == ["sample.jpg"]


def test_the_zoo_is_there_at_once_and_shows_what_is_added(page, demo):
    assert "ocularzoo train eyexin-7b --data-root DIR" in httpx.get(demo.url).text
    original, folder = find_entry("wnet-drive"), demo.folder / "home/zoo/mine"
    row = {name: getattr(original, name) for name in ("task", "status", "classes", "preprocessing")}
    row |= {"name": "mine", "summary": HOSTILE, "config": f"package:wnet/{original.config}"}
    folder.mkdir(parents=True)
    content = {"format": 1, "models": [row | {"weights": vars(original.weights)}]}
    (folder / "metafile.yml").write_text(yaml.safe_dump(content))
    page.set_viewport_size({"width": 900, "height": 800})
    tab = open_tab(page, demo, "Zoo")
    expect(tab.locator("summary", has_text="mine")).to_contain_text(HOSTILE)
    tab.locator("summary", has_text="disc-cup").first.click()
    expect(tab.get_by_text("Orlando et al.").first).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    expect(tab).to_be_in_viewport()
    assert tab.bounding_box()["width"] < 390
    page.goto(demo.url)
    choose(page.locator("[role=tabpanel]:visible"), "Model", "mine")


def test_four_users_at_once_each_get_their_own(demo, tmp_path):
    photos = [save(tmp_path / f"{n}/eye.png", draw_fundus(n, 200 + n)[0]) for n in range(4)]

    def segment(photo):
        outputs = connect(demo, photo.parent).predict(
            handle_file(photo), "vessels", api_name="/segment"
        )
        return masks_of(Path(outputs[3]["value"]).read_bytes())["eye_vessel.png"]

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(segment, photos))
    model = ocularzoo.load("vessels")
    assert all(
        np.array_equal(m, model(p).masks["vessel"]) for m, p in zip(found, photos, strict=True)
    )


def test_no_request_reaches_a_file_or_an_address_of_the_server(demo, tmp_path, retina):
    secret, photo = demo.folder / "secret.txt", save(demo.folder / "private.png", retina)
    api = f"{demo.url}gradio_api"
    assert httpx.get(f"{api}/file={secret}").status_code == 403
    assert httpx.get(f"{api}/file={demo.url}config").text == "Not allowed"
    assert httpx.get(demo.url, headers={"Host": "rebound.example"}).status_code == 403
    assert "default-src 'self'" in httpx.get(demo.url).headers["content-security-policy"]
    assert httpx.get(f"{demo.url}config").json()["analytics_enabled"] is False

    def segment(path, model="vessels"):
        data = [{"path": path, "meta": {"_type": "gradio.FileData"}}, model]
        event = httpx.post(f"{api}/call/segment", json={"data": data}).json()["event_id"]
        return httpx.get(f"{api}/call/segment/{event}", timeout=60).text

    assert "event: error" in segment(str(photo))
    assert "fetches no address" in segment(f"{demo.url}favicon.ico")
    (tmp_path / "list.csv").write_text(f"file\n{photo}")
    status, *_ = connect(demo, tmp_path).predict(
        [handle_file(tmp_path / "list.csv")], "", api_name="/analyze"
    )
    assert "list.csv is no photograph" in status


def test_login_the_size_limit_and_expiry(tmp_path):
    options = ("--login", "ann", "--keep-minutes", "0.03", "--upload-mb", "0.1")
    with (
        serving(tmp_path, *options, OCULARZOO_PASSWORD="sesame") as demo,
        httpx.Client(base_url=demo.url) as visitor,
    ):

        def send(size):
            return visitor.post("gradio_api/upload", files={"files": ("x.png", b"x" * size)})

        assert send(10).status_code == 401
        assert visitor.post("login", data={"username": "ann", "password": "no"}).is_error
        visitor.post("login", data={"username": "ann", "password": "sesame"})
        assert send(200_000).status_code == 413
        uploaded = Path(*send(10).json())
        assert uploaded.is_relative_to(tmp_path / "tmp")
        assert uploaded.exists()
        deadline = time.monotonic() + 30
        while uploaded.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        assert not uploaded.exists()
        assert Path(*send(11).json()).exists()
    assert (demo.process.returncode, list(tmp_path.glob("tmp/ocularzoo*"))) == (0, [])
