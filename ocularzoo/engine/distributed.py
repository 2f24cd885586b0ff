"""Distributed training on CPU ranks; mmengine's own start assumes a GPU."""

import os
import subprocess
from typing import Any

import torch
import torch.distributed
from mmengine.dist import broadcast, is_distributed
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner

from ocularzoo.errors import OcularZooError


def start_ranks(launcher: str) -> None:
    """Join a gloo group if there is no GPU. With GPUs, mmengine starts NCCL afterwards."""
    if launcher == "none" or is_distributed():
        return
    if launcher == "slurm":
        _adopt_slurm_variables()
    if "RANK" not in os.environ:
        raise OcularZooError(
            f"--launcher {launcher} needs RANK set; start it with torchrun or dist_train.sh"
        )
    if not torch.cuda.is_available():
        torch.distributed.init_process_group("gloo")
    elif int(os.environ["LOCAL_RANK"]) >= torch.cuda.device_count():
        raise OcularZooError(
            f"This machine has {torch.cuda.device_count()} GPUs, fewer than its ranks. "
            "Start fewer, or set CUDA_VISIBLE_DEVICES='' to train on the CPU."
        )


def _adopt_slurm_variables() -> None:
    if "SLURM_PROCID" not in os.environ:
        raise OcularZooError("--launcher slurm works only under srun, as slurm_train.sh starts it")
    for ours, theirs in (("RANK", "PROCID"), ("WORLD_SIZE", "NTASKS"), ("LOCAL_RANK", "LOCALID")):
        os.environ[ours] = os.environ[f"SLURM_{theirs}"]
    # By the job's number, since jobs may share a node.
    os.environ.setdefault("MASTER_PORT", str(20000 + int(os.getenv("SLURM_JOB_ID", "0")) % 10000))
    if "MASTER_ADDR" not in os.environ:
        command = ["scontrol", "show", "hostname", os.environ["SLURM_NODELIST"]]
        os.environ["MASTER_ADDR"] = subprocess.check_output(command, text=True).split()[0]


def bare_model(runner: Runner) -> Any:
    """Without the wrapper that several ranks give it."""
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


class ShareBuffersHook(Hook):
    """Gives every rank the batch-norm statistics of rank 0, whose weights are the ones saved."""

    def before_val(self, runner: Runner) -> None:
        for buffer in runner.model.buffers():
            broadcast(buffer)

    after_train = before_val
