import sys
import zipfile

from helpers import QUICKSTART, ROOT, read_results, run, save

COMMAND = (sys.executable, "-m", "ocularzoo")


def test_the_wheel_holds_all_that_it_needs(tmp_path, retina, home):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 50e6
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        files = (path for path in (ROOT / "ocularzoo").rglob("*.*") if path.suffix != ".pyc")
        assert {path.relative_to(ROOT).as_posix() for path in files} <= set(archive.namelist())
    elsewhere = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path / "site/ocularzoo/configs") in run(*COMMAND, "list", "--json", **elsewhere)
    run(
        *COMMAND,
        "predict",
        "vessels",
        save(tmp_path / "x.png", retina),
        "--out",
        "out",
        **elsewhere,
    )
    assert read_results(tmp_path / "out")[0]["status"] == "ok"
    short = ("--cfg-options", "train_cfg.max_iters=2")
    run(*COMMAND, "train", "configs/wnet/quickstart.py", *short, **elsewhere)
    assert (tmp_path / "work_dirs/quickstart/iter_2.pth").exists()


def test_upstream_openmmlab_beside_ours_gets_the_cure(tmp_path):
    (tmp_path / "mmcv-2.2.0.dist-info").mkdir()
    (tmp_path / "mmcv-2.2.0.dist-info/METADATA").write_text("Name: mmcv\nVersion: 2.2.0\n")
    output = run(*COMMAND, "train", QUICKSTART, env={"PYTHONPATH": str(tmp_path)}, status=2)
    assert "pip uninstall -y mmcv\n" in output


def test_opencv_without_libgl_gets_the_cure(tmp_path):
    (tmp_path / "cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object')")
    for arguments in (["predict", "vessels", "x", "--out", "y"], ["add", "x", "--name", "y"]):
        output = run(*COMMAND, *arguments, env={"PYTHONPATH": str(tmp_path)}, status=2)
        assert "pip install opencv-python-headless" in output


def test_pycocotools_beside_transformers_5_breaks_no_import(tmp_path):
    (tmp_path / "pycocotools-2.0.dist-info").mkdir()
    (tmp_path / "pycocotools-2.0.dist-info/METADATA").write_text("Name: pycocotools\nVersion: 2.0")
    script = "import ocularzoo.models, mmpretrain.registry as r; print(r.MODELS.get('BiNeXt'))"
    assert "BiNeXt" in run(sys.executable, "-c", script, env={"PYTHONPATH": str(tmp_path)})
