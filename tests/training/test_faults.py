"""What goes wrong around a run: the config, the disk, the folder and the launcher."""

import json
import math
import resource
import shutil
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch
from helpers import QUICKSTART, ROOT, run
from mmengine.runner import IterBasedTrainLoop

from ocularzoo.cli import main
from ocularzoo.engine.checkpoint import read_checkpoint
from ocularzoo.engine.divergence import DivergenceHook
from ocularzoo.engine.feature_cache import feature_caches
from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.evaluation import MultiLabelMetric, PatientMetric, PerImageMetric
from ocularzoo.storage import exclusive_folder, home_folder
from ocularzoo.zoo.index import find_entry

SHORT = [
    *("--cfg-options", "train_cfg.max_iters=2", "train_cfg.val_interval=1"),
    *("default_hooks.checkpoint.interval=1", "train_dataloader.batch_size=2"),
    *("train_dataloader.dataset.count=2", "val_dataloader.dataset.count=1"),
    "test_dataloader.dataset.count=1",
]
EYEXIN = [
    ROOT / "configs/eyexin/quickstart.py",
    *("--cfg-options", "data.count=24", "data.per_class=2", "train_cfg.max_iters=1"),
]


@pytest.fixture(scope="module")
def _finished(tmp_path_factory, _environment):
    work_dir = tmp_path_factory.mktemp("finished")
    assert main(["train", str(QUICKSTART), "--work-dir", str(work_dir), *SHORT]) == 0
    return work_dir


@pytest.fixture
def finished(_finished, tmp_path):
    return shutil.copytree(_finished, tmp_path / "run")


@contextmanager
def files_up_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("a=[1,2", "Check --cfg-options: Imbalanced"),
        ("model.backbone.type=Nope", "Nope is not in the mmseg::model registry"),
        ("train_cfg.max_epochs=2", "argument 'max_epochs'"),
        ("train_cfg.val_interval=0", "val_interval must be at least 1"),
        ("optim_wrapper=None", "has no optim_wrapper"),
        ("param_scheduler.pwoer=1", "Check param_scheduler"),
        ("default_hooks.checkpoint.save_best=mAcc", "no 'mAcc' for save_best, but mDice"),
    ],
)
def test_a_wrong_setting_is_named(cli, tmp_path, option, message):
    status, output = cli("train", QUICKSTART, "--work-dir", tmp_path, *SHORT, option)
    assert (status, message in output) == (2, True), output[-500:]


@pytest.mark.parametrize("line", ["model = dict(", "model = absent"])
def test_a_broken_config_file_is_named_with_its_line(cli, tmp_path, line):
    (tmp_path / "mine.py").write_text(f"\n{line}\n")
    status, output = cli("train", tmp_path / "mine.py")
    assert (status, "mine.py" in output) == (2, True)
    assert "line 2" in output or "mine.py:2" in output


def test_weights_that_diverged_replace_no_checkpoint(cli, finished):
    sound = {path: path.read_bytes() for path in finished.glob("*.pth")}
    changes = ["train_cfg.max_iters=4", "optim_wrapper.optimizer.lr=1e999"]
    status, output = cli("train", QUICKSTART, "--work-dir", finished, "--resume", *SHORT, *changes)
    assert (status, "diverged" in output) == (2, True)
    assert {path: path.read_bytes() for path in finished.glob("*.pth")} == sound


def test_a_loss_may_overflow_now_and_then_but_not_for_good():
    hook, runner = DivergenceHook(), SimpleNamespace(model=torch.nn.Linear(1, 1))
    for loss in [*[math.inf] * 4, 1, *[math.nan] * 4]:
        hook.after_train_iter(runner, 0, outputs={"loss": loss})
    with pytest.raises(OcularZooError, match="last 5 losses"):
        hook.after_train_iter(runner, 0, outputs={"loss": math.inf})


def test_statistics_that_overflow_before_the_weights_reach_no_checkpoint(cli, tmp_path):
    changes = ["train_cfg.max_iters=50", "optim_wrapper.optimizer.lr=300"]
    options = ["--cfg-options", *changes, "default_hooks.checkpoint.interval=2"]
    status, output = cli("train", QUICKSTART, "--work-dir", tmp_path, *options)
    assert (status, "diverged" in output) == (2, True)
    kept = [read_checkpoint(path)["state_dict"] for path in tmp_path.glob("*.pth")]
    assert kept
    assert all(tensor.isfinite().all() for state in kept for tensor in state.values())


@pytest.mark.parametrize(("size", "arguments"), [(3000, [QUICKSTART, *SHORT]), (10**6, EYEXIN)])
def test_a_full_disk_is_named_without_a_traceback(cli, tmp_path, size, arguments):
    if arguments is EYEXIN:  # fills the cache
        from ocularzoo.eyexin import TinyQwenHost

        TinyQwenHost(most_tokens=9)
    with files_up_to(size):
        status, output = cli("train", *arguments, "--work-dir", tmp_path)
    assert (status, f"Make room in {tmp_path}" in output, "Traceback" in output) == (1, True, False)
    assert not [*tmp_path.glob("*.pth"), *tmp_path.glob("*.partial")]


def test_a_loader_process_reports_a_bad_photograph_in_one_line(cli, tmp_path, monkeypatch):
    def truncated(_):
        raise InputError("the file is truncated")

    monkeypatch.setattr("ocularzoo.datasets.transforms.loading.read_photo", truncated)
    workers = "train_dataloader.num_workers=1"
    status, output = cli("train", QUICKSTART, "--work-dir", tmp_path, *SHORT, workers)
    assert (status, "Traceback" in output) == (2, False)
    assert output.endswith(".jpg: the file is truncated\n")


def test_only_a_run_that_starts_replaces_the_saved_config(cli, finished):
    saved = finished / QUICKSTART.name
    saved.write_text(text := f"# My notes\n{saved.read_text()}")
    with exclusive_folder(finished):
        status, output = cli("train", QUICKSTART, "--work-dir", finished, *SHORT)
    assert (status, "Another run" in output) == (2, True)
    assert cli("test", QUICKSTART, finished / "iter_2.pth", "--work-dir", finished, *SHORT)[0] == 0
    assert cli("train", saved, "--work-dir", finished, "--resume")[0] == 0
    assert saved.read_text() == text
    assert cli("train", QUICKSTART, "--work-dir", finished, "--resume", *SHORT)[0] == 0
    assert "My notes" not in saved.read_text()


def test_two_runs_of_one_second_keep_their_own_curves_and_best(cli, tmp_path, monkeypatch):
    stopped = SimpleNamespace(**vars(time) | {"time": lambda: 10**9})
    monkeypatch.setattr("mmengine.runner.runner.time", stopped)
    for name in ("first", "second"):
        assert cli("train", QUICKSTART, "--work-dir", tmp_path / name, *SHORT)[0] == 0
        assert list((tmp_path / name).glob("*/vis_data/events.*"))
        assert list((tmp_path / name).glob("best_*"))


def test_a_checkpoint_that_cannot_be_resumed_says_why(cli, finished):
    torch.save({"state_dict": {}, "optimizer": []}, finished / "other.pth")
    segmenter = [QUICKSTART, *SHORT]
    for arguments, start, message in (
        (segmenter, "", "is a folder"),
        (segmenter, "other.pth", "another kind of run"),
        (EYEXIN, "iter_1.pth", "another kind of run"),
        ([*segmenter, "optim_wrapper.optimizer.type=AdamW"], "iter_1.pth", "optimizer = ConvMuon"),
    ):
        status, output = cli(
            "train", *arguments, "--work-dir", finished, "--resume", finished / start
        )
        assert (status, message in output) == (2, True)


def test_add_quotes_the_scores_of_the_checkpoints_own_run(cli, finished, empty_zoo, monkeypatch):
    step = IterBasedTrainLoop.run_iter

    def interrupted(loop, batch):
        if loop.iter:
            raise KeyboardInterrupt
        step(loop, batch)

    monkeypatch.setattr(IterBasedTrainLoop, "run_iter", interrupted)
    assert cli("train", QUICKSTART, "--work-dir", finished, *SHORT)[0] == 130
    (earlier,) = finished.glob("earlier_run_*/iter_2.pth")
    left_by_a_kill = home_folder("zoo", ".adding-killed")
    for name, checkpoint in (("stopped", finished / "iter_1.pth"), ("earlier", earlier)):
        assert cli("add", finished, "--name", name, "--checkpoint", checkpoint)[0] == 0
        assert find_entry(name).metrics
    assert not left_by_a_kill.exists()


def test_add_refuses_the_record_of_a_newer_release(cli, finished):
    record = finished / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 2}))
    status, output = cli("add", finished, "--name", "newer")
    assert (status, "needs a newer OcularZoo" in output) == (2, True)


def test_a_cache_opens_beside_litter_and_another_runs_writing(tmp_path):
    (tmp_path / "features").mkdir()
    (tmp_path / "features/.renamed.partial").symlink_to("gone")
    (tmp_path / ".DS_Store").touch()
    with feature_caches(["features"], 1, tmp_path, None) as (cache,):
        assert cache.free_bytes == 10**9


@pytest.mark.parametrize("metric", [MultiLabelMetric, PatientMetric, PerImageMetric])
def test_ranks_gather_results_without_the_current_folder(metric):
    assert metric().collect_device == "gpu"


@pytest.mark.slow
def test_the_launcher_needs_no_port_and_adds_nothing_to_a_ranks_message():
    command = [ROOT / "tools/dist_train.sh", "absent.py", 1]
    output = run(*command, status=2, env={"PORT": "", "MASTER_PORT": ""})
    assert "The config absent.py does not exist" in output
    assert "Traceback" not in output
    assert "OneDL" not in output
