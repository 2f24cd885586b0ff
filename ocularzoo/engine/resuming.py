"""Choose the checkpoint to resume from, and carry on from it."""

import warnings
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner

from ocularzoo.engine.building import config_faults
from ocularzoo.engine.checkpoint import read_checkpoint
from ocularzoo.errors import OcularZooError, WeightsError


def resume_point(
    latest: Path | None, work_dir: Path, resume: bool | str, load_from: str | None
) -> Path | None:
    """mmengine always resumes from `load_from`, which would restart a fine-tuning run each time."""
    if isinstance(resume, str):
        if "optimizer" not in read_checkpoint(resume):
            raise WeightsError(f"{resume} has no optimiser state; use it as load_from")
        return Path(resume)
    start = Path(load_from or "")
    eligible = start.is_file() and (latest is None or start.parent.samefile(work_dir))
    return start if eligible and "optimizer" in read_checkpoint(start) else latest


def require_steps_left(path: Path, step: int, last: int) -> None:
    if step >= last:
        raise OcularZooError(
            f"{path} is already at step {step} of {last}, so there is nothing to resume. Lengthen "
            "the run, or leave --resume out and start from it with load_from."
        )


def optimiser_name(runner: Runner) -> str:
    return type(getattr(runner.optim_wrapper, "optimizer", runner.optim_wrapper)).__name__


def require_same_setting(path: Path, name: str, saved: object, now: object) -> None:
    if saved != now:
        raise OcularZooError(
            f"{path} was saved with {name} = {saved}, and now it is {now}. Restore that, or leave "
            f"--resume out and start from it with --cfg-options load_from={path}"
        )


def resume_from(runner: Runner, path: Path) -> None:
    """Resume; if the run's length has changed, on the schedule of the new length."""
    checkpoint = read_checkpoint(path)
    if "message_hub" not in checkpoint:
        raise WeightsError(f"{path} is from another kind of run, which this config cannot resume")
    meta, optimiser = checkpoint["meta"], optimiser_name(runner)
    require_same_setting(path, "optimizer", meta.get("optimizer", optimiser), optimiser)
    if not path.parent.samefile(runner.work_dir):
        require_steps_left(path, meta["iter"], runner.max_iters)
    same_length = checkpoint["message_hub"]["runtime_info"].get("max_iters") == runner.max_iters
    if same_length or not isinstance(runner.param_schedulers, list):
        _resume(runner, path, schedule=True)
        return
    # The saved schedule has ended, perhaps at a learning rate of zero.
    with warnings.catch_warnings(action="ignore"):  # about stepping before the optimiser
        for step in range(max(meta["iter"], meta["epoch"])):
            for scheduler in runner.param_schedulers:
                if step < meta["epoch" if scheduler.by_epoch else "iter"]:
                    scheduler.step()
    settings = [_without_parameters(group) for group in runner.optim_wrapper.param_groups]
    _resume(runner, path, schedule=False)
    for group, values in zip(runner.optim_wrapper.param_groups, settings, strict=True):
        group.update(values)


def _resume(runner: Runner, path: Path, *, schedule: bool) -> None:
    # mmengine would read the file onto the GPU, and leave Adam's step counts there.
    with config_faults(f"that the config is the one that saved {path}"):
        runner.resume(str(path), resume_param_scheduler=schedule, map_location="cpu")


def _without_parameters(group: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in group.items() if key != "params"}


class CatchUpValidationHook(Hook):
    """A checkpoint is saved just before validation, so a kill can fall between the two."""

    def before_train(self, runner: Runner) -> None:
        loop = runner.train_loop
        step, last = runner.iter, runner.max_iters
        if isinstance(loop, EpochBasedTrainLoop):
            step, last = runner.epoch, runner.max_epochs
        due = step >= max(loop.val_begin, 1) and (step % loop.val_interval == 0 or step == last)
        done = str(runner.iter) in runner.message_hub.get_info("scores_by_step", {})
        if due and not done and runner.val_loop is not None:
            runner.val_loop.run()
