"""mmengine's checkpoint hook, made safe against a kill."""

from pathlib import Path
from typing import Any

from mmengine.hooks import CheckpointHook
from mmengine.registry import HOOKS
from mmengine.runner import Runner

from ocularzoo.engine.checkpoint import FORMAT, FORMAT_KEY, drop_log_history
from ocularzoo.engine.patient_hooks import CalibratingValLoop
from ocularzoo.engine.resuming import optimiser_name
from ocularzoo.errors import OcularZooError


class _LateRemoval:
    """A file backend whose removals wait for `flush`."""

    def __init__(self, backend: Any) -> None:
        self.backend = backend
        self.doomed: list[str] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self.backend, name)

    def remove(self, path: str) -> None:
        self.doomed.append(path)

    def flush(self) -> None:
        while self.doomed:
            self.backend.remove(self.doomed.pop())


@HOOKS.register_module()
class SafeCheckpointHook(CheckpointHook):
    """Deletes an old checkpoint after its successor is saved, where mmengine does so before."""

    file_backend: Any
    last_ckpt: str | None

    def before_train(self, runner: Runner) -> None:
        # These paths come from the resumed checkpoint and will be deleted. A copied run must
        # not reach back into the original's folder.
        if self.out_dir is None:
            for key, path in list(runner.message_hub.runtime_info.items()):
                if key.startswith("best_ckpt"):
                    here = Path(runner.work_dir, Path(path).name).with_suffix(".pth")
                    runner.message_hub.update_info(key, str(here))
                    if not here.is_file():  # a score without its checkpoint would block the next
                        runner.message_hub.pop_info(key.replace("best_ckpt", "best_score"))
        super().before_train(runner)
        self.file_backend = _LateRemoval(self.file_backend)
        if runner.iter > 0:
            # With this set, a new best score is also recorded in the checkpoint to resume from.
            self.last_ckpt = runner.message_hub.get_info("last_ckpt")

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        drop_log_history(checkpoint)
        checkpoint[FORMAT_KEY] = FORMAT
        checkpoint["meta"]["optimizer"] = optimiser_name(runner)

    def after_train_iter(self, runner: Runner, *args: Any, **options: Any) -> None:
        super().after_train_iter(runner, *args, **options)
        self.file_backend.flush()

    def after_train_epoch(self, runner: Runner) -> None:
        super().after_train_epoch(runner)
        self.file_backend.flush()

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        wanted = set(self.key_indicators if self.save_best and metrics else ()) - {"auto"}
        if unknown := wanted - metrics.keys():
            raise OcularZooError(
                f"Validation gives no {min(unknown)!r} for save_best, but {', '.join(metrics)}"
            )
        super().after_val_epoch(runner, metrics)
        step = runner.epoch if self.by_epoch else runner.iter
        is_current = Path(self.last_ckpt or "").name == self.filename_tmpl.format(step)
        if is_current and isinstance(runner.val_loop, CalibratingValLoop):  # it changed the model
            self._save_checkpoint_with_step(
                runner, step, {"epoch": runner.epoch, "iter": runner.iter}
            )
        self.file_backend.flush()
