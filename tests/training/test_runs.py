"""Whole runs through the real runner and the real launch scripts."""

import json
import multiprocessing
import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import probe
import pytest
import torch
from helpers import QUICKSTART, ROOT, free_port, run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ocularzoo.engine.runner import _with_workers
from ocularzoo.engine.work_dir import best_checkpoint
from ocularzoo.storage import exclusive_folder

SHORT = [
    *("--cfg-options", "train_cfg.max_iters=4", "train_cfg.val_interval=2"),
    *("default_hooks.checkpoint.interval=2", "train_dataloader.batch_size=2"),
    *("train_dataloader.dataset.count=8", "val_dataloader.dataset.count=3"),
]


def weights(path):
    return torch.load(path, weights_only=True)["state_dict"]


def assert_same_weights(first, second):
    torch.testing.assert_close(dict(first), dict(second), rtol=0, atol=0)


def record(work_dir):
    return json.loads((work_dir / "run.json").read_text())


def test_the_quickstart_learns_and_keeps_its_best_checkpoint(quickstart_run):
    facts = record(quickstart_run)
    dice = {int(step): scores["mDice"] for step, scores in facts["validation"].items()}
    assert max(dice.values()) > max(0.8, dice[min(dice)] + 0.05)
    assert [path.name for path in quickstart_run.glob("best_*")] == [
        f"best_mDice_iter_{max(dice, key=dice.get)}.pth"
    ]
    assert (facts["world_size"], facts["seed"], facts["finished"]) == (1, 0, True)
    assert torch.__version__.startswith(facts["versions"]["torch"])


def test_tensorboard_has_the_curves(quickstart_run):
    (events,) = quickstart_run.glob("*/vis_data/events.*")
    curves = EventAccumulator(str(events)).Reload()
    assert curves.Scalars("loss")[-1].value < curves.Scalars("loss")[0].value / 2
    assert curves.Scalars("mDice")


def test_testing_writes_scores_and_pictures(cli, quickstart_run, tmp_path):
    checkpoint = best_checkpoint(quickstart_run)
    flags = ["--work-dir", tmp_path, "--tta", "--show-dir", tmp_path / "pictures"]
    assert cli("test", QUICKSTART, checkpoint, *flags)[0] == 0
    assert json.loads((tmp_path / "metrics.json").read_text())["mDice"] > 0.8
    assert len(list((tmp_path / "pictures").iterdir())) == 4


def test_mixed_precision_trains(cli, tmp_path):
    status, output = cli("train", QUICKSTART, "--work-dir", tmp_path, "--amp", *SHORT)
    assert status == 0
    assert "AmpOptimWrapper" in output
    assert all(tensor.isfinite().all() for tensor in weights(tmp_path / "iter_4.pth").values())


@pytest.mark.parametrize("workers", [0, 2])
def test_four_steps_equal_two_and_a_resume_and_two(cli, tmp_path, workers):
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    options = [*SHORT, f"train_dataloader.num_workers={workers}"]
    cli("train", QUICKSTART, "--work-dir", whole, *options)
    cli("train", QUICKSTART, "--work-dir", resumed, "--resume", whole / "iter_2.pth", *options)
    assert_same_weights(weights(whole / "iter_4.pth"), weights(resumed / "iter_4.pth"))
    assert best_checkpoint(whole), "resuming elsewhere must leave the original run alone"


@pytest.mark.slow
def test_a_longer_run_continues_on_the_longer_schedule(cli, tmp_path):
    def train(folder, steps, *flags):
        options = [*SHORT, f"train_cfg.max_iters={steps}", f"param_scheduler.end={steps}"]
        assert cli("train", QUICKSTART, "--work-dir", tmp_path / folder, *flags, *options)[0] == 0

    train("whole", 8)
    train("grown", 4)
    train("grown", 8, "--resume")
    whole, grown = (torch.load(tmp_path / folder / "iter_6.pth") for folder in ("whole", "grown"))
    rates = [content["optimizer"]["param_groups"][0]["lr"] for content in (whole, grown)]
    assert rates[0] == rates[1] > 1e-3


def test_a_gpu_gets_loader_processes_unless_the_config_sets_them(monkeypatch):
    assert _with_workers({"num_workers": 0}) == {"num_workers": 0}
    monkeypatch.setattr("ocularzoo.engine.runner.default_workers", lambda: 12)
    for gpus, workers in ((0, 0), (1, 4), (4, 3), (16, 0)):
        monkeypatch.setattr(torch.cuda, "is_available", lambda gpus=gpus: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda gpus=gpus: gpus)
        assert _with_workers({}).get("num_workers", 0) == workers


def test_a_stock_single_label_loss_is_refused(cli, tmp_path):
    loss = "model.decode_head.loss_decode.type=CrossEntropyLoss"
    status, output = cli("train", QUICKSTART, "--work-dir", tmp_path, *SHORT, loss)
    assert status == 2
    assert "expects one class per pixel" in output


@pytest.mark.slow
def test_a_kill_after_any_step_of_saving_loses_nothing(tmp_path):
    # Forks of a server that has done the imports; autograd cannot be forked from this process.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["ocularzoo.workflows.training", "torch._dynamo"])

    def attempt(name, kill_at, *flags):
        arguments = ["train", str(QUICKSTART), "--work-dir", str(tmp_path / name), *flags, *SHORT]
        arguments.append("default_hooks.checkpoint.max_keep_ckpts=1")
        child = processes.Process(target=probe.run_until_killed, args=(arguments, kill_at))
        child.start()
        child.join()
        return child.exitcode

    assert attempt("whole", 0) == 0
    operation = 1
    while (status := attempt(str(operation), operation)) == -signal.SIGKILL:
        work_dir = tmp_path / str(operation)
        assert list(work_dir.glob("iter_*.pth"))
        assert attempt(str(operation), 0, "--resume") == 0
        assert_same_weights(
            weights(work_dir / "iter_4.pth"), weights(tmp_path / "whole/iter_4.pth")
        )
        assert best_checkpoint(work_dir).name == best_checkpoint(tmp_path / "whole").name
        assert record(work_dir)["validation"] == record(tmp_path / "whole")["validation"]
        operation += 1
    assert status == 0
    assert operation > 8


@pytest.mark.parametrize("resume", [False, True])
def test_a_new_run_keeps_the_earlier_checkpoints(cli, quickstart_run, tmp_path, resume):
    work_dir = shutil.copytree(quickstart_run, tmp_path / "run")
    earlier = {path.name: path.read_bytes() for path in work_dir.glob("*.pth")}
    flags = ["--resume", work_dir / "iter_175.pth"] if resume else []
    steps = f"train_cfg.max_iters={177 if resume else 2}"
    assert cli("train", QUICKSTART, "--work-dir", work_dir, *flags, *SHORT, steps)[0] == 0
    assert best_checkpoint(work_dir)
    assert {p.name: p.read_bytes() for p in work_dir.glob("earlier_run_*/*.pth")} == earlier


def test_two_runs_cannot_share_a_folder(cli, tmp_path):
    with exclusive_folder(tmp_path):
        status, output = cli("train", QUICKSTART, "--work-dir", tmp_path, *SHORT)
    assert status == 2
    assert "Another run" in output


@pytest.mark.slow
def test_a_users_config_with_stock_parts_and_overlapping_classes(tmp_path):
    (tmp_path / "mine.py").write_text(f"""
_base_ = [{str(QUICKSTART)!r}]
runner_type = "Runner"
model = dict(
    backbone=dict(_delete_=True, type="ResNet", depth=18, stem_channels=8, base_channels=8),
    decode_head=dict(
        _delete_=True, type="FCNHead", in_channels=8, in_index=0, channels=8, num_classes=2,
        loss_decode=[dict(type="MultiLabelBCELoss"), dict(type="MultiLabelDiceLoss")],
    ),
    auxiliary_head=None,
)
train_dataloader = val_dataloader = dict(dataset=dict(classes=["artery", "vein"]))
train_cfg = dict(max_iters=2)
work_dir = {str(tmp_path)!r}
""")
    stock = (
        "import sys; from mmengine import Config; from mmengine.runner import Runner\n"
        "Runner.from_cfg(Config.fromfile(sys.argv[1])).train()"
    )
    output = run(sys.executable, "-c", stock, tmp_path / "mine.py")
    assert "Dice.artery" in output
    assert "decode.loss_dice" in output


@pytest.fixture
def ranks(tmp_path):
    """Arguments and an environment for probed runs on CPU ranks."""
    config = tmp_path / "probed.py"
    config.write_text(
        f"_base_ = [{str(QUICKSTART)!r}]\n"
        "custom_imports = dict(imports=['ocularzoo.models', 'probe'])\n"
        "custom_hooks = [dict(type='ProbeHook')]\n"
    )
    environment = {"PYTHONPATH": str(Path(__file__).parent), "CUDA_VISIBLE_DEVICES": ""}
    return config, environment | {"PORT": free_port(), "OMP_NUM_THREADS": "1"}


def assert_two_ranks_cooperated(work_dir, backend="gloo"):
    first, second = (torch.load(work_dir / f"rank{rank}.pt", "cpu") for rank in range(2))
    one_epoch = [{path for step in rank["seen"][:2] for path in step} for rank in (first, second)]
    assert len(one_epoch[0]) == len(one_epoch[1]) == 4
    assert not one_epoch[0] & one_epoch[1]
    assert_same_weights(first["weights"], second["weights"])
    assert (record(work_dir)["world_size"], record(work_dir)["backend"]) == (2, backend)


def test_two_cpu_ranks_train_resume_and_test(ranks, cli, tmp_path):
    config, env = ranks
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    script = ROOT / "tools/dist_train.sh"
    run(script, config, 2, "--work-dir", whole, *SHORT, env=env)
    assert_two_ranks_cooperated(whole)

    resumed.mkdir()
    shutil.copy(whole / "iter_2.pth", resumed)
    run(script, config, 2, "--work-dir", resumed, "--resume", *SHORT, env=env)
    assert_same_weights(weights(whole / "iter_4.pth"), weights(resumed / "iter_4.pth"))

    odd = ["--cfg-options", "test_dataloader.dataset.count=3"]
    checkpoint = whole / "iter_4.pth"
    run(ROOT / "tools/dist_test.sh", QUICKSTART, checkpoint, 2, "--work-dir", whole, *odd, env=env)
    cli("test", QUICKSTART, checkpoint, "--work-dir", resumed, *odd)
    two, one = (json.loads((folder / "metrics.json").read_text()) for folder in (whole, resumed))
    assert two == pytest.approx(one, abs=1e-3)


@pytest.mark.slow
def test_two_nodes(ranks, tmp_path):
    config, env = ranks

    def node(number):
        variables = {"NNODES": "2", "NODE_RANK": number, "MASTER_ADDR": "127.0.0.1"}
        script = ROOT / "tools/dist_train.sh"
        (tmp_path / number).mkdir()
        place = {"env": env | variables, "cwd": tmp_path / number}
        run(script, config, 1, "--work-dir", tmp_path, *SHORT, **place)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(node, "01"))
    assert_two_ranks_cooperated(tmp_path)


@pytest.mark.slow
def test_slurm(ranks, tmp_path):
    config, env = ranks
    stand_ins = {
        "scontrol": "echo 127.0.0.1",
        "srun": """echo "$@"; while [[ $1 == --* ]]; do shift; done
            export SLURM_NTASKS=2 SLURM_NODELIST=here
            SLURM_PROCID=1 SLURM_LOCALID=1 "$@" &
            SLURM_PROCID=0 SLURM_LOCALID=0 "$@" && wait $!""",
    }
    for name, body in stand_ins.items():
        (tmp_path / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (tmp_path / name).chmod(0o755)
    env |= {"PATH": f"{tmp_path}:{os.environ['PATH']}", "GPUS": "2", "MASTER_PORT": free_port()}
    script = ROOT / "tools/slurm_train.sh"
    output = run(script, "short", "job", config, "--work-dir", tmp_path, *SHORT, env=env)
    assert "--partition=short --job-name=job --ntasks=2" in output
    assert_two_ranks_cooperated(tmp_path)


@pytest.mark.cuda
def test_one_gpu_trains_and_resumes_in_mixed_precision(cli, tmp_path):
    for steps in (2, 4):
        flags = [
            "--work-dir",
            tmp_path,
            "--amp",
            "--resume",
            *SHORT,
            f"train_cfg.max_iters={steps}",
        ]
        assert cli("train", QUICKSTART, *flags)[0] == 0
    assert (record(tmp_path)["device"], record(tmp_path)["iterations"]) == ("cuda", 4)


@pytest.mark.cuda
def test_one_gpu_rank_trains_and_tests_over_nccl(tmp_path):
    shared = ["--work-dir", tmp_path, *SHORT, "train_cfg.max_iters=4"]
    run(ROOT / "tools/dist_train.sh", QUICKSTART, 1, "--amp", *shared)
    assert (record(tmp_path)["device"], record(tmp_path)["finished"]) == ("cuda", True)
    run(ROOT / "tools/dist_test.sh", QUICKSTART, tmp_path / "iter_4.pth", 1, *shared)
    assert (tmp_path / "metrics.json").is_file()


@pytest.mark.cuda
@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_gpu_ranks(ranks, tmp_path):
    config, env = ranks
    del env["CUDA_VISIBLE_DEVICES"]
    run(ROOT / "tools/dist_train.sh", config, 2, "--work-dir", tmp_path, "--amp", *SHORT, env=env)
    assert_two_ranks_cooperated(tmp_path, "nccl")


@pytest.mark.cuda
def test_binext_trains_resumes_and_tests_on_a_gpu(cli, tmp_path):
    config = ROOT / "configs/binext/quickstart.py"
    shared = ["--work-dir", tmp_path, "--cfg-options", "patients.count=24"]
    for epochs in (1, 2):
        length = f"train_cfg.max_epochs={epochs}"
        assert cli("train", config, "--amp", "--resume", *shared, length)[0] == 0
    assert (record(tmp_path)["device"], len(record(tmp_path)["validation"])) == ("cuda", 2)
    assert cli("test", config, tmp_path / "epoch_2.pth", *shared)[0] == 0
