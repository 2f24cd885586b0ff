"""The report, in a real browser."""

import numpy as np
from helpers import save

from ocularzoo.workflows.analysis.report import Digest, render_report
from ocularzoo.workflows.analysis.rows import COLUMNS

HOSTILE = "<img src=x onerror=document.title=1><!--%DATA%<script>.png"


def test_the_report_stands_alone_and_shows_the_worst_first(cli, retina, tmp_path, page):
    save(tmp_path / "photos/good.png", retina)
    save(tmp_path / "photos" / HOSTILE, retina // 14)
    (tmp_path / "photos/empty.jpg").touch()
    cli("analyze", tmp_path / "photos", "--out", tmp_path / "out")
    page.goto((tmp_path / "out/report.html").rename(tmp_path / "moved.html").as_uri())

    assert page.inner_text("#summary") == "3 photographs: 1 ok, 1 flagged, 1 failed"
    names = [text.rpartition("/")[2] for text in page.locator("#gallery b").all_inner_texts()]
    assert names == ["empty.jpg", HOSTILE, "good.png"]
    assert page.title() == "Fundus analysis"
    assert (
        page.eval_on_selector_all("#gallery img", "all => all.map(i => i.naturalWidth)")
        == [512] * 2
    )
    assert page.locator("#histograms svg").count() == 8
    page.check("#every")
    assert page.locator("#histograms svg").count() > 80
    page.select_option("#filter", "exposure")
    assert page.inner_text("#position") == "1 to 1 of 1"
    assert "SHA-256" in page.inner_text("#methods-text")


def test_fifty_thousand_rows_are_paged_sorted_and_searched(tmp_path, page):
    blank = dict.fromkeys(COLUMNS)
    rows = (
        blank | {"file": f"eye{number}.jpg", "status": "ok", "quality": quality, "avr": number}
        for number, quality in enumerate(np.random.default_rng(0).random(50_000).tolist())
    )
    (tmp_path / "report.html").write_text(render_report(Digest(rows), tmp_path, ""), "utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("*").count() < 3000
    page.click("#next")
    assert page.inner_text("#position") == "25 to 48 of 50,000"
    page.select_option("#order", "avr -1")
    assert page.locator("#gallery b").first.inner_text() == "eye49999.jpg"
    page.fill("#search", "EYE4242.")
    assert page.locator("#gallery b").all_inner_texts() == ["eye4242.jpg"]
