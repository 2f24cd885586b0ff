"""mmengine's runner with CPU ranks, safe checkpoints, exact resuming and zoo names."""

import os
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from mmengine.dist import barrier, is_main_process, master_only
from mmengine.model import MMDistributedDataParallel, revert_sync_batchnorm
from mmengine.registry import RUNNERS
from mmengine.runner import CheckpointLoader, Runner
from torch import nn

from ocularzoo.allocator import keep_freed_memory
from ocularzoo.engine.building import config_faults
from ocularzoo.engine.checkpoint import load_weights, read_checkpoint
from ocularzoo.engine.distributed import ShareBuffersHook, bare_model, start_ranks
from ocularzoo.engine.divergence import DivergenceHook
from ocularzoo.engine.feature_cache import FeatureCacheHook
from ocularzoo.engine.loss_history import LossHistoryHook
from ocularzoo.engine.patient_hooks import TrainingStatisticsHook
from ocularzoo.engine.pretrained import RequirePretrainedHook
from ocularzoo.engine.resuming import CatchUpValidationHook, resume_from, resume_point
from ocularzoo.engine.run_record import RunRecordHook, save_config
from ocularzoo.engine.seeding import SeedEachStepHook, with_seeded_samples
from ocularzoo.engine.work_dir import latest_checkpoint, set_aside_earlier_run
from ocularzoo.errors import OcularZooError
from ocularzoo.storage import atomic_path, exclusive_folder
from ocularzoo.threads import default_workers
from ocularzoo.zoo.index import weights_path

_STARTED: Counter[str] = Counter()  # this process's runs, by their second
_MOST_LOADERS = 4  # each has its own CacheInMemory


def _with_workers(loader: dict[str, Any]) -> dict[str, Any]:
    """A GPU would wait for data that the training process loads; a CPU has no core to spare."""
    if "num_workers" in loader or not torch.cuda.is_available():
        return loader
    workers = min(default_workers() // torch.cuda.device_count(), _MOST_LOADERS)
    return {"persistent_workers": workers > 0, **loader, "num_workers": workers}


@RUNNERS.register_module()
class ZooRunner(Runner):
    """Takes any mmengine config. `load_from` is strict, and may be the name of a zoo model."""

    optim_wrapper: Any
    _train_dataloader: Any
    _timestamp: str

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        # mmengine falls back to unrestricted pickle, also for a backbone's `init_cfg`.
        CheckpointLoader.register_scheme("", read_checkpoint, force=True)
        os.environ["TORCH_FORCE_WEIGHTS_ONLY_LOAD"] = "1"
        start_ranks(self.launcher)
        super().setup_env(env_cfg)
        # mmengine finds a run's log, curves and best score by this, even an earlier run's.
        _STARTED[self._timestamp] += 1
        if (count := _STARTED[self._timestamp]) > 1:
            self._timestamp += f"_{count}"

    def dump_config(self) -> None:
        # Not over another's: this may be a test, or a run that will be refused the folder.
        save_config(self, replace=False)

    def wrap_model(self, model_wrapper_cfg: dict[str, Any] | None, model: nn.Module) -> nn.Module:
        if self.distributed and not torch.cuda.is_available():
            model = MMDistributedDataParallel(
                module=revert_sync_batchnorm(model),
                broadcast_buffers=False,
                find_unused_parameters=self.cfg.get("find_unused_parameters", False),
            )
            return model
        model = super().wrap_model(model_wrapper_cfg, model)
        return model

    def register_default_hooks(self, hooks: dict[str, Any] | None = None) -> None:
        hooks = dict(hooks or {})
        checkpoint = hooks.get("checkpoint", {"type": "CheckpointHook", "interval": 1})
        if isinstance(checkpoint, dict) and checkpoint["type"] == "CheckpointHook":
            hooks["checkpoint"] = {**checkpoint, "type": "SafeCheckpointHook"}
        super().register_default_hooks(hooks)
        for hook in (
            ShareBuffersHook(),
            DivergenceHook(),
            SeedEachStepHook(),
            RequirePretrainedHook(),
            FeatureCacheHook(),
            LossHistoryHook(),
            TrainingStatisticsHook(),
            RunRecordHook(),
        ):
            self.register_hook(hook)
        self.register_hook(CatchUpValidationHook(), priority="LOWEST")

    def build_train_loop(self, loop: Any) -> Any:
        if isinstance(self._train_dataloader, dict):
            self._train_dataloader = with_seeded_samples(_with_workers(self._train_dataloader))
        with config_faults("train_cfg and train_dataloader"):
            built = super().build_train_loop(loop)
        if getattr(built, "val_interval", 1) < 1:
            raise OcularZooError("train_cfg.val_interval must be at least 1")
        return built

    def build_val_loop(self, loop: Any) -> Any:
        with config_faults("val_cfg, val_dataloader and val_evaluator"):
            return super().build_val_loop(loop)

    def build_test_loop(self, loop: Any) -> Any:
        with config_faults("test_cfg, test_dataloader and test_evaluator"):
            return super().build_test_loop(loop)

    def build_param_scheduler(self, scheduler: Any) -> Any:
        with config_faults("param_scheduler"):
            return super().build_param_scheduler(scheduler)

    def build_optim_wrapper(self, optim_wrapper: Any) -> Any:
        wants_amp = (
            isinstance(optim_wrapper, dict) and optim_wrapper.get("type") == "AmpOptimWrapper"
        )
        if wants_amp and not torch.cuda.is_available():
            optim_wrapper = {**optim_wrapper, "type": "CpuAmpOptimWrapper"}
        elif wants_amp and torch.cuda.is_bf16_supported(including_emulation=False):
            optim_wrapper = {"dtype": "bfloat16", **optim_wrapper}  # DINOv3 can overflow float16
        with config_faults("optim_wrapper"):
            return super().build_optim_wrapper(optim_wrapper)

    def train(self) -> nn.Module:
        keep_freed_memory()
        with ExitStack() as held:
            if is_main_process():
                held.enter_context(exclusive_folder(Path(self.work_dir)))
            model: nn.Module = super().train()
        return model

    def _init_model_weights(self) -> None:
        # Loading is strict, so starting weights would be fetched only to be replaced.
        resumes = isinstance(self._resume, str) or (
            self._resume and latest_checkpoint(Path(self.work_dir))
        )
        if not resumes and self._load_from is None:
            super()._init_model_weights()

    def load_or_resume(self) -> None:
        if self._has_loaded:
            return
        work_dir = Path(self.work_dir)
        training = self.optim_wrapper is not None and not isinstance(self.optim_wrapper, dict)
        latest = latest_checkpoint(work_dir)
        start = (
            resume_point(latest, work_dir, self._resume, self._load_from)
            if training and self._resume
            else None
        )
        continues = bool(start and latest and start.samefile(latest))
        if start is not None:
            resume_from(self, start)
        elif self._load_from is not None:
            self.load_checkpoint(self._load_from)
        barrier()
        if training and not continues and is_main_process():
            set_aside_earlier_run(work_dir, self.logger, keep=start)
        barrier()

    def load_checkpoint(self, filename: str, map_location: Any = "cpu", **_: Any) -> dict[str, Any]:
        if "://" in filename:
            checkpoint = CheckpointLoader.load_checkpoint(filename, map_location)
            checkpoint = checkpoint if "state_dict" in checkpoint else {"state_dict": checkpoint}
            checkpoint.get("meta", {}).pop("config", None)
        else:
            checkpoint = read_checkpoint(weights_path(filename), map_location)
        self.call_hook("after_load_checkpoint", checkpoint=checkpoint)
        load_weights(bare_model(self), checkpoint["state_dict"], filename)
        self._has_loaded = True
        self.logger.info(f"Loaded {filename}")
        return dict(checkpoint)

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **options: Any) -> None:
        with atomic_path(Path(out_dir, filename)) as partial:
            super().save_checkpoint(out_dir, partial.name, *args, **options)
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
