"""The real loop, alone and under ZeRO-2 on two ranks."""

import json
import shutil
from dataclasses import replace

import pytest
import torch
from helpers import ROOT, free_port, read_results, run, save
from hypothesis import given
from hypothesis import strategies as st
from tiny_vlms import picture

from ocularzoo.engine.checkpoint import read_checkpoint
from ocularzoo.eyexin import Qwen25VLHost
from ocularzoo.eyexin.settings import Optimiser
from ocularzoo.eyexin.training.batches import Batches
from ocularzoo.eyexin.training.stepping import Stepper
from ocularzoo.workflows.training import load_config, train

QUICKSTART = ROOT / "configs/eyexin/quickstart.py"
SHORT = {
    "data.count": 24,
    "data.per_class": 8,
    "train_cfg.max_iters": 4,
    "train_cfg.micro_batch": 2,
    "train_cfg.checkpoint_interval": 2,
    "train_cfg.gradient_checkpointing": True,
    "train_cfg.log_interval": 1,
    "train_cfg.expert_dropout": 0.25,
    "optimizer.lr": 1e-3,
    "evaluation.max_new_tokens": 4,
}
OPTIONS = ["--cfg-options", *(f"{key}={value}" for key, value in SHORT.items())]
WATCHER = """
import os, pathlib
from ocularzoo.eyexin.training import run
from ocularzoo.eyexin.training.loop import Trainer

unwatched = Trainer._sample

def watched(self, question, seed):
    with pathlib.Path(self.work_dir, f"rank{os.environ['RANK']}.txt").open("a") as file:
        print(question.id, file=file)
    return unwatched(self, question, seed)

Trainer._sample = watched
run.cpu_has_bfloat16 = lambda: True
"""


def alone(work_dir, resume=False, **changes):
    config = load_config(str(QUICKSTART), work_dir=work_dir, overrides=SHORT | changes)
    return train(config, resume=resume)


def on_two_ranks(work_dir, *arguments, script=("dist_train.sh",), changes=()):
    work_dir.mkdir(exist_ok=True)
    (work_dir / "watcher.py").write_text(WATCHER)
    config = work_dir / "watched.py"
    config.write_text(f"_base_ = {str(QUICKSTART)!r}\ncustom_imports = dict(imports='watcher')\n")
    env = {"PORT": free_port(), "PYTHONPATH": str(work_dir), "CUDA_VISIBLE_DEVICES": ""}
    command = [ROOT / "tools" / script[0], config, *script[1:], 2, "--work-dir", work_dir]
    run(*command, *arguments, *OPTIONS, *changes, env=env)


def weights(work_dir, step=4):
    return read_checkpoint(work_dir / f"iter_{step}.pth")["state_dict"]


def record(work_dir):
    return json.loads((work_dir / "run.json").read_text())


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    return alone(tmp_path_factory.mktemp("one"), **{"train_cfg.micro_batch": 8})


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    work_dir = tmp_path_factory.mktemp("two")
    on_two_ranks(work_dir)
    return work_dir


def test_two_ranks_run_zero_2_on_different_samples(two):
    found = record(two)
    assert (found["world_size"], found["zero_stage"], found["backend"]) == (2, 2, "gloo")
    assert found["versions"]["deepspeed"]
    first, second = ((two / f"rank{rank}.txt").read_text().split()[:12] for rank in range(2))
    assert len({*first, *second}) == 24  # an epoch
    shards = read_checkpoint(two / "iter_4.pth")["optimizer"]
    sizes = [sum(state["exp_avg"].numel() for state in shard.values()) for shard in shards]
    trained = sum(t.numel() for t in weights(two).values() if t.is_floating_point())
    assert sizes == pytest.approx([trained / 2] * 2, rel=0.01)


def test_two_ranks_agree_with_one_process_at_the_same_global_batch(one, two):
    assert (record(one.work_dir)["world_size"], record(one.work_dir)["zero_stage"]) == (1, None)
    single, sharded, halfway = weights(one.work_dir), weights(two), weights(two, 2)
    for name in single.keys() - {"base_digest"}:
        moved = (sharded[name] - halfway[name]).norm()
        # A bias of attention's keys has no gradient but rounding noise, which Adam blows up.
        assert (single[name] - sharded[name]).norm() < moved / 50 or "qkv.bias" in name, name
    assert record(one.work_dir)["validation"] == record(two)["validation"]


@pytest.mark.slow
def test_in_bfloat16_and_unclipped_the_gradients_have_the_same_size(tmp_path, monkeypatch):
    """Adam and clipping would both hide a wrong scale."""
    changes = {"train_cfg.bf16": True, "optimizer.clip_norm": 0, "train_cfg.max_iters": 2}
    monkeypatch.setattr("ocularzoo.eyexin.training.run.cpu_has_bfloat16", lambda: True)
    assert alone(tmp_path / "one", **changes).model.host.model.dtype == torch.bfloat16
    on_two_ranks(tmp_path / "two", changes=[f"{key}={value}" for key, value in changes.items()])
    assert any("bfloat16" in log.read_text() for log in (tmp_path / "two").glob("*.log"))
    one, two = (
        sum(state["exp_avg_sq"].sum().item() for shard in shards for state in shard.values())
        for name in ("one", "two")
        for shards in [read_checkpoint(tmp_path / name / "iter_2.pth")["optimizer"]]
    )
    assert one > 0.01  # two clipped steps give 0.002
    assert two == pytest.approx(one, rel=0.05)


@pytest.mark.slow
def test_two_ranks_resume_exactly(two, tmp_path):
    shutil.copy(two / "iter_2.pth", tmp_path)
    on_two_ranks(tmp_path, "--resume")
    assert len((tmp_path / "rank0.txt").read_text().split()) == 8
    torch.testing.assert_close(weights(tmp_path), weights(two), rtol=0, atol=0)


@pytest.mark.slow
def test_two_ranks_test_as_one_does(cli, two, tmp_path):
    on_two_ranks(tmp_path / "two", script=("dist_test.sh", two / "iter_4.pth"))
    assert cli("test", QUICKSTART, two / "iter_4.pth", "--work-dir", tmp_path, *OPTIONS)[0] == 0
    assert read_results(tmp_path / "two", "answers.csv") == read_results(tmp_path, "answers.csv")


@pytest.mark.cuda
@pytest.mark.parametrize("ranks", [0, 1, 2], ids=["plain", "zero-2-alone", "zero-2"])
def test_gpus_train_resume_and_test_in_bfloat16(cli, tmp_path, ranks):
    if ranks > torch.cuda.device_count():
        pytest.skip("needs two GPUs")
    shared = ["--work-dir", tmp_path, *OPTIONS, "train_cfg.bf16=True"]
    for steps in (2, 4):
        arguments = ["--resume", *shared, f"train_cfg.max_iters={steps}"]
        if ranks:
            run(ROOT / "tools/dist_train.sh", QUICKSTART, ranks, *arguments)
        else:
            assert cli("train", QUICKSTART, *arguments)[0] == 0
    found = record(tmp_path)
    assert (found["device"], found["zero_stage"]) == ("cuda", 2 if ranks else None)
    assert list(found["validation"])[-1] == "4"
    assert cli("test", QUICKSTART, tmp_path / "iter_4.pth", *shared)[0] == 0


def test_one_process_resumes_exactly_after_an_interruption(one, tmp_path, monkeypatch):
    step, calls = Stepper.__call__, []

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return step(*arguments)

    monkeypatch.setattr(Stepper, "__call__", interrupted)
    with pytest.raises(KeyboardInterrupt):
        alone(tmp_path, **{"train_cfg.micro_batch": 8})
    assert not record(tmp_path)["finished"]
    alone(tmp_path, resume=True, **{"train_cfg.micro_batch": 8})
    assert len(calls) == 6
    assert record(tmp_path)["finished"]
    torch.testing.assert_close(weights(tmp_path), weights(one.work_dir), rtol=0, atol=0)


def test_a_checkpoint_holds_what_is_trained_and_nothing_else(one, two):
    trained = {name: p for name, p in one.model.named_parameters() if p.requires_grad}
    assert weights(two).keys() == {*trained, "base_digest"}
    assert {name.split(".")[0] for name in trained} == {"host", "expert", "fusion", "injection"}
    with_moments = 3 * sum(p.nbytes for p in trained.values())
    assert with_moments < (two / "iter_4.pth").stat().st_size < 1.05 * with_moments
    assert list(record(two)["gammas"].values()) == weights(two)["injection.gammas"].tanh().tolist()


def test_the_cache_spares_the_general_stream_and_changes_nothing(one, tmp_path, monkeypatch):
    compute, calls = Qwen25VLHost.features, []
    monkeypatch.setattr(Qwen25VLHost, "features", lambda *a: calls.append(1) or compute(*a))
    trainer = alone(tmp_path / "cached")
    assert len(calls) == len({q.image for q in (*trainer.questions, *trainer.held_out)})
    assert not (tmp_path / "cached/feature_cache").exists()
    alone(tmp_path / "plain", **{"train_cfg.cache_gb": 0})
    torch.testing.assert_close(weights(tmp_path / "plain"), weights(tmp_path / "cached"))


def test_dropout_changes_with_the_step_and_reaches_the_fusion(one):
    first, later = (one.samples(step) for step in (0, 3))
    gains = torch.stack([sample.view.gains for sample in (*first, *later)])
    assert len(gains.unique(dim=0)) == len(gains)
    assert gains.mean().item() == pytest.approx(1, abs=0.1)
    dropped, whole = one.model.see([first[0].view, replace(first[0].view, gains=None)])
    assert not torch.allclose(dropped.fused, whole.fused)


def test_a_second_run_loses_nothing_and_the_best_checkpoint_is_kept(tmp_path):
    alone(tmp_path)
    changes = {"train_cfg.save_best": "closed/F1", "train_cfg.val_interval": 1}
    scores = alone(tmp_path, **changes, **{"train_cfg.checkpoint_interval": 1}).validation
    assert len(list(tmp_path.glob("earlier_run_*/iter_*.pth"))) == 2
    best = max(scores, key=lambda step: scores[step]["closed/F1"])
    assert {p.name for p in tmp_path.glob("*.pth")} == {
        "iter_3.pth",
        "iter_4.pth",
        f"best_{best}.pth",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train_cfg.max_itres=3"], "train_cfg has no 'max_itres'"),
        (["train_cfg.global_batch=0"], "a whole number from 1"),
        (["optimizer.lr=fast"], "give a number"),
        (["optimizer.lr_mult.gama=2"], "names 'gama'"),
        (["train_dataloader.batch_size=2"], "does not read train_dataloader"),
        (["optimiser.lr=1"], "does not read optimiser"),
        (["optimizer.warmup=100"], "to below 1"),
        (["train_cfg.bf16=no"], "True or False"),
        (["data.cuont=3"], "cuont"),
        (["optimizer.lr=1e30", "optimizer.clip_norm=0"], "Lower optimizer.lr"),
    ],
)
def test_a_wrong_setting_is_named(cli, tmp_path, arguments, message):
    status, output = cli("train", QUICKSTART, "--work-dir", tmp_path, *OPTIONS, *arguments)
    assert (status, message in output) == (2, True), output


def test_another_layout_or_split_is_refused(cli, one, two, tmp_path):
    shared = (QUICKSTART, "--work-dir", tmp_path, *OPTIONS)
    for change, step, message in (
        ("optimizer.lr_mult.gammas=10", 2, "with lr_mult"),
        ("data.per_class=9", 2, "with questions"),
        ("optimizer.lr=0.1", 4, "nothing to resume"),
    ):
        assert (
            message
            in cli("train", *shared, change, "--resume", one.work_dir / f"iter_{step}.pth")[1]
        )
    status, output = cli("train", *shared, "--resume", two / "iter_2.pth")
    assert (status, "world_size = 2, and now it is 1" in output) == (2, True)
    assert cli("train", *shared, f"load_from={two / 'iter_2.pth'}")[0] == 0
    status, output = cli(
        "test", QUICKSTART, two / "iter_4.pth", *shared[1:], "data.splitting.seed=1"
    )
    assert (status, "another split" in output) == (2, True)


def test_bad_photographs_and_long_rows_stop_a_run_before_it_starts(cli, tmp_path):
    save(tmp_path / "good.png", picture(64, 64))
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:80])
    row = {"image": "good.png", "question": "Why?", "answer": "no"}
    config = tmp_path / "own.py"
    config.write_text(
        f"_base_ = {str(QUICKSTART)!r}\n"
        "data = dict(_delete_=True, type='QuestionFile', data_root='x')\n"
    )
    for change, message in (
        ({"image": "cut.png"}, "truncated"),
        ({"image": "absent.png"}, "does not exist"),
        ({"answer": "the " * 3000}, "max_tokens of 2048"),
        ({"answer": "\ud800"}, "not UTF-8"),
    ):
        (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, [row, row | change])))
        status, output = cli("train", config, "--data-root", tmp_path, "--work-dir", tmp_path / "w")
        assert (status, "train.jsonl, line 2: " in output, message in output) == (2, True, True)
    assert not (tmp_path / "w").exists()


@given(st.integers(1, 50), st.integers(1, 4), st.integers(1, 6), st.integers(1, 4))
def test_any_number_of_ranks_share_the_same_batches(count, ranks, share, most):
    alone, shared = (Batches(count, ranks * share, most, n, 0) for n in (1, ranks))
    assert shared.micro_batch * shared.accumulation == share
    assert shared.micro_batch <= most
    for step in range(2 * alone.per_epoch):
        taken = [index for rank in range(ranks) for index in shared.indices(step, rank)]
        assert sorted(taken) == sorted(alone.indices(step, 0))
    assert {i for step in range(alone.per_epoch) for i in alone.indices(step, 0)} == {*range(count)}


def test_the_schedule_warms_up_and_follows_a_cosine():
    rates = [Optimiser(warmup=0.02).rate_at(step, 100) for step in range(100)]
    assert rates[:3] == [0.5, 1, 1]
    assert rates[51] == pytest.approx(0.5)
    assert 0 < rates[-1] < 0.001


def test_photographs_that_an_earlier_run_learnt_are_never_scored(cli, tmp_path):
    alone(tmp_path / "first", **{"train_cfg.max_iters": 1})
    resplit = {"load_from": str(tmp_path / "first/iter_1.pth"), "data.splitting.seed": 5}
    alone(tmp_path / "second", **resplit, **{"train_cfg.max_iters": 1})
    checkpoint, options = tmp_path / "second/iter_1.pth", (*OPTIONS, "data.splitting.seed=5")
    status, printed = cli("test", QUICKSTART, checkpoint, "--work-dir", tmp_path, *options)
    assert (status, "or one that it started from" in printed) == (2, True)


@pytest.mark.parametrize(
    "option",
    [
        "data.splitting.fols=3",
        "optimizer.lr_mult=10",
        "data.per_class=0",
        "randomness.seed=-1",
        "model.expert.size=8",
    ],
)
def test_a_senseless_setting_stops_the_run_before_it_starts(cli, tmp_path, option):
    assert cli("train", QUICKSTART, "--work-dir", tmp_path / "run", *OPTIONS, option)[0] == 2
    assert not (tmp_path / "run").exists()
