"""Start Accelerate: with DeepSpeed ZeRO-2 under a launcher, and else as one plain process."""

import os
import warnings

import torch
from accelerate import Accelerator, DeepSpeedPlugin, InitProcessGroupKwargs
from accelerate.utils import check_cuda_p2p_ib_support

from ocularzoo.engine.distributed import start_ranks
from ocularzoo.installation import require_extra

_BUCKET_ELEMENTS = 5 * 10**7  # DeepSpeed's own are 2 GB each, and larger than all that is trained


def start_accelerator(launcher: str) -> Accelerator:
    """DeepSpeed works in float32 on what is trained; the model itself computes in bfloat16."""
    on_gpu = torch.cuda.is_available()
    if not on_gpu:
        os.environ["DS_ACCELERATOR"] = "cpu"
    elif not check_cuda_p2p_ib_support():  # Accelerate then insists on what its launcher sets
        os.environ.setdefault("NCCL_P2P_DISABLE", "1")
        os.environ.setdefault("NCCL_IB_DISABLE", "1")
    if launcher == "none":
        return Accelerator(mixed_precision="no", cpu=not on_gpu)
    require_extra("eyexin", "deepspeed")
    start_ranks(launcher)
    warnings.filterwarnings("ignore", "`torch.distributed.all_gather_into")  # as DeepSpeed calls it
    if not on_gpu:
        import deepspeed

        # It would compile a shared-memory kernel that only its inference uses.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
    zero = {
        "stage": 2,
        "reduce_bucket_size": _BUCKET_ELEMENTS,
        "allgather_bucket_size": _BUCKET_ELEMENTS,
    }
    settings = {"zero_optimization": zero, "gradient_accumulation_steps": "auto"}
    return Accelerator(
        mixed_precision="no",
        deepspeed_plugin=DeepSpeedPlugin(settings),
        # Unless it is told, each CPU rank believes that it is alone.
        kwargs_handlers=[InitProcessGroupKwargs(backend="nccl" if on_gpu else "gloo")],
    )
