"""`ocularzoo predict`."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import read_results, run, save, save_dicom, save_turned
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import ocularzoo
from ocularzoo.storage import exclusive_folder
from ocularzoo.workflows.journal import JOURNAL, Journal

COMMAND = (sys.executable, "-m", "ocularzoo", "predict", "wnet-drive")


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def predict(cli, out):
    return lambda *inputs: cli("predict", "wnet-drive", *inputs, "--out", out)


def mask_of(out, row):
    return np.asarray(Image.open(out / row["mask_vessel"]))


def written(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("masks/*.png")}


def test_masks_are_upright_0_255_and_the_same_as_from_python(predict, photos, out, retina):
    path = save_turned(photos / "x.jpg", retina[60:-60])
    status, output = predict(photos)
    (row,) = read_results(out)
    assert (status, row["file"], row["status"], row["reason"]) == (0, str(path), "ok", "")
    assert "100%" in output
    expected = ocularzoo.load("wnet-drive").predict(path).masks["vessel"]
    assert expected.shape == (480, 600)
    assert np.array_equal(mask_of(out, row), expected * 255)
    assert Image.open(out / row["overlay"]).size == (600, 480)


def test_every_photograph_gets_its_own_row_and_mask(predict, photos, out, retina):
    names = ["患者 01/左眼.v2.JPG", "p.1.jpg", "p.2.jpg", "a/x.jpg", "b/x.jpg", "x.jpg", "x.png"]
    names.append("眼" * 83 + ".png")
    for number, name in enumerate(names):
        save(photos / name, retina[number:])
    for litter in ("._x.jpg", "Thumbs.db", ".DS_Store", "notes.txt"):
        (photos / litter).write_text("litter")
    (photos / "a/loop").symlink_to(photos)
    assert predict(photos, photos / "a/../x.jpg")[0] == 0
    heights = {row["file"]: len(mask_of(out, row)) for row in read_results(out)}
    assert heights == {str(photos / name): 600 - number for number, name in enumerate(names)}


def test_bad_files_fail_alone_and_say_why(predict, photos, out, retina):
    for name in "abcde":
        save(photos / f"{name}.jpg", retina)
    (photos / "b.jpg").write_bytes((photos / "a.jpg").read_bytes()[:9000])
    (photos / "d.jpg").write_bytes(b"")
    (photos / "f.cr2").write_bytes(b"a raw file")
    os.mkfifo(photos / "g.jpg")
    assert predict(photos, photos / "h.jpg")[0] == 1
    rows = read_results(out)
    causes = ["", "truncated", "", "empty", "", "none of JPEG", "regular file", "does not exist"]
    for row, cause in zip(rows, causes, strict=True):
        assert row["status"] == ("failed" if cause else "ok")
        assert cause in row["reason"]
        assert bool(row["mask_vessel"]) != bool(cause)


def test_dicom_gives_the_same_mask_and_leaks_no_tag(predict, photos, out, retina):
    save(photos / "a.png", retina)
    save_dicom(photos / "1.2.840.5", retina)
    output = predict(photos)[1]
    assert np.array_equal(*(mask_of(out, row) for row in read_results(out)))
    everything = output.encode() + b"".join(p.read_bytes() for p in out.rglob("*") if p.is_file())
    assert b"confidential" not in everything.lower()


def test_a_table_names_files_relative_to_itself(predict, photos, out, retina):
    save(photos / "sub/a.png", retina)
    (photos / "list.csv").write_text(
        "\ufeffAge;File\n1;sub\\a.png\n2;lost.png\n3;\n", encoding="utf-8"
    )
    assert predict(photos / "list.csv")[0] == 1
    assert [row["status"] for row in read_results(out)] == ["ok", "failed", "failed"]
    assert "row 4 of list.csv names no file" in read_results(out)[2]["file"]


def test_odd_names_stay_text_and_stay_paths(predict, photos, out, retina, monkeypatch):
    monkeypatch.chdir(photos)
    names = ["=1+1.png", "@<script>.png", 'line\nbreak,".png']
    for name in [*names, os.fsdecode(b"z\xe9.png")]:
        save(photos / name, retina)
    assert predict(".")[0] == 0
    rows = read_results(out)
    assert [Path(row["file"]) for row in rows[:3]] == list(map(Path, names))
    assert len(rows) == 4
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row.values())


def test_a_name_that_the_terminal_cannot_show_is_escaped(photos, out, retina):
    photo = save(photos / "左眼.png", retina)
    output = run(*COMMAND, photo, "--out", out, env={"PYTHONIOENCODING": "ascii"})
    assert "overlays/\\u5de6\\u773c" in output


def test_a_wrong_call_exits_with_2_and_writes_nothing(cli, photos, out):
    for name, source in (("wnet-drive", photos), ("wnet-drive", "nowhere"), ("nothing", photos)):
        assert cli("predict", name, source, "--out", out)[0] == 2
    assert not out.exists()


def test_a_second_run_recomputes_only_what_changed_and_loses_nothing(predict, photos, out, retina):
    for name in "ab":
        save(photos / f"{name}.png", retina)
    predict(photos)
    first_files, first_table = written(out), (out / "results.csv").read_bytes()
    predict(photos)
    assert (written(out), (out / "results.csv").read_bytes()) == (first_files, first_table)
    assert not (out / "earlier").exists()

    save(photos / "b.png", retina[100:])
    predict(photos / "b.png")
    assert [len(mask_of(out, row)) for row in read_results(out)] == [600, 500]
    assert [path.read_bytes() for path in out.glob("earlier/*")] == [first_table]

    predict(photos, "--tta")
    assert {row["model"] for row in read_results(out)} == {"wnet-drive --tta"}
    assert len(written(out)) == 5
    assert first_files.items() <= written(out).items()


def test_one_name_from_two_folders_is_spelt_out(predict, photos, out, retina, monkeypatch):
    for patient in "ab":
        monkeypatch.chdir(save(photos / patient / "x.png", retina).parent)
        predict("x.png")
    assert [row["file"] for row in read_results(out)] == [str(photos / p / "x.png") for p in "ab"]


def test_a_deleted_mask_is_written_again(predict, photos, out, retina):
    save(photos / "a.png", retina)
    predict(photos)
    (mask,) = written(out)
    mask.unlink()
    predict(photos)
    assert mask.exists()


def test_results_inside_the_input_folder_are_not_taken_for_photographs(cli, photos, retina):
    save(photos / "a.png", retina)
    for out in (photos, photos, photos / "out"):
        assert cli("predict", "wnet-drive", photos, "--out", out)[0] == 0
        assert len(read_results(out)) == 1


def test_two_runs_cannot_share_a_folder(predict, photos, out, retina):
    with exclusive_folder(out):
        status, output = predict(save(photos / "a.png", retina))
    assert status == 2
    assert "Another run" in output


def test_a_killed_run_continues(predict, photos, out, retina):
    for number in range(16):
        save(photos / f"{number}.bmp", retina)
    with subprocess.Popen([*COMMAND, photos, "--out", out], stderr=subprocess.DEVNULL) as process:
        while len(written(out)) < 4 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    finished = written(out)
    with (out / ".journal.jsonl").open("a") as journal:
        journal.write('{"format": 1, "inp')
    (out / "masks/.0.partial").write_bytes(b"half a mask")
    assert predict(photos)[0] == 0
    assert not list(out.rglob("*.partial"))
    assert [row["status"] for row in read_results(out)] == ["ok"] * 16
    assert finished.items() <= written(out).items()


def test_a_disk_that_takes_no_more_keeps_what_is_finished(predict, photos, out, retina):
    predict(save(photos / "a.png", retina))
    save(photos / "b.png", retina)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    output = run(*COMMAND, photos, "--out", out, status=1, preexec_fn=limit)
    assert "Cannot write" in output
    assert "Traceback" not in output
    assert len(read_results(out)) == 1
    assert predict(photos)[0] == 0
    assert len(read_results(out)) == 2
    assert not list(out.rglob("*.partial"))


@pytest.mark.slow
def test_a_cache_that_takes_no_more_is_named(home, photos, out, retina):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    output = run(*COMMAND, save(photos / "a.png", retina), "--out", out, status=2, preexec_fn=limit)
    assert f"{home}/cache/graphs: File too large. Set OCULARZOO_HOME" in output
    assert not list((home / "cache/graphs").iterdir())


@given(st.lists(st.tuples(st.sampled_from("abc"), st.text()), min_size=1), st.data())
def test_a_journal_cut_at_any_byte_keeps_every_whole_line(tmp_path_factory, rows, data):
    folder = tmp_path_factory.mktemp("journal")
    for name, text in rows:
        Journal(folder).append({"input": name, "row": text})
    whole = (folder / JOURNAL).read_bytes()
    end = data.draw(st.integers(0, len(whole)))
    (folder / JOURNAL).write_bytes(whole[:end])
    Journal(folder).append({"input": "later", "row": ""})
    # A line that lacks only its line break is whole.
    expected = dict([*rows[: whole[: end + 1].count(b"\n")], ("later", "")])
    journal = Journal(folder)
    assert {found["input"]: found["row"] for found in journal.read(journal.inputs())} == expected


WATCHED = """
import sys
def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "os.fork", "urllib.Request"):
        print("NETWORK", event)
        raise PermissionError(event)
sys.addaudithook(refuse_network)
from ocularzoo.cli import main
status = main(sys.argv[1:])
print("LOADED", *(name for name, module in sys.modules.items() if module))
sys.exit(status)
"""


def test_warm_commands_load_no_torch_and_send_nothing(predict, photos, out, retina):
    predict(save(photos / "a.png", retina))
    again = ["predict", "wnet-drive", photos, "--out", out / "again", "--device", "cpu"]
    for arguments, unwanted in ((again, set()), (["list"], {"numpy"})):
        output = run(sys.executable, "-c", WATCHED, *arguments, env={"CI": ""})
        loaded = set(output.partition("LOADED")[2].split())
        assert "ocularzoo.cli" in loaded
        assert not loaded & {"torch", "mmengine", "mmseg", "openvino_telemetry", *unwanted}
        assert "NETWORK" not in output
