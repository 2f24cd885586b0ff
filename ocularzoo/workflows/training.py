"""Train and test a config."""

import gc
import json
import math
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar

import ocularzoo.models  # noqa: F401  (registers the plugins, and checks mmengine before it loads)

# isort: split
import torch.distributed
from mmengine import Config
from mmengine.dist import barrier, is_distributed, is_main_process
from mmengine.registry import RUNNERS
from mmengine.runner import Runner

from ocularzoo.engine.building import config_faults
from ocularzoo.engine.distributed import bare_model
from ocularzoo.engine.failures import plain_failures
from ocularzoo.engine.stages import StreamStage, check_final_model, stream_stages
from ocularzoo.engine.work_dir import chosen_checkpoint, set_aside_earlier_run
from ocularzoo.errors import OcularZooError
from ocularzoo.models.zoo_config import read_model_config
from ocularzoo.storage import configs_dir, exclusive_folder, write_atomically
from ocularzoo.workflows.config_parts import LOADERS, asks_questions, parts, steps_of
from ocularzoo.workflows.eye_configs import prepare_testing, prepare_training, reads_two_eyes
from ocularzoo.workflows.own_data.config_samples import check_quickly
from ocularzoo.workflows.teaching import prepare_lessons
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.index import find_entry, is_zoo_name


def load_config(
    name: str,
    *,
    work_dir: Path | None = None,
    data_root: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    launcher: str = "none",
    checkpoint: str | None = None,
) -> Config:
    """Read a config file, a shipped `configs/...` path or the config of a zoo model.

    If the `checkpoint` to test is a zoo model, the config supplies only the data and the metric.
    """
    path = _find_config(name)
    with config_faults(str(path), SyntaxError, NameError, AttributeError, ImportError, OSError):
        config = Config.fromfile(path)
    if checkpoint is not None and is_zoo_name(checkpoint):
        _adopt_model(config, find_entry(checkpoint))
    if "model" not in config:
        raise OcularZooError(f"{path} defines no model")
    if data_root is not None:
        holders = [config.get(key) for key in (*LOADERS, "data")]
        datasets = [part for part in parts(holders) if "data_root" in part]
        if not datasets:
            raise OcularZooError(f"--data-root has no effect: {path.name} reads no data folder")
        for dataset in datasets:
            dataset["data_root"] = str(data_root)
    with config_faults("--cfg-options"):
        config.merge_from_dict(overrides or {})
    config.launcher = launcher
    config.work_dir = str(work_dir or config.get("work_dir") or Path("work_dirs", path.stem))
    return config


def train(config: Config, *, resume: bool | str = False, amp: bool = False) -> Any:
    """Returns the runner, or EyExIn's trainer.

    `resume` is True for the work folder's latest checkpoint, or the path of one.
    """
    config.resume = resume or config.get("resume", False)
    with plain_failures(config.work_dir):
        return (_train_eyexin if asks_questions(config) else _train_with_runner)(config, amp)


def _train_eyexin(config: Config, amp: bool) -> Any:
    from ocularzoo.eyexin.training.loop import Trainer  # an extra

    config.merge_from_dict({"train_cfg.bf16": True} if amp else {})
    trainer = Trainer(config.to_dict())
    trainer.train()
    return trainer


def _train_with_runner(config: Config, amp: bool) -> Runner:
    _require_parts(config, "train_dataloader", "train_cfg", "optim_wrapper")
    if amp:
        config.optim_wrapper.type = "AmpOptimWrapper"
    check_quickly(config)
    prepare_lessons(config)
    if reads_two_eyes(config):
        prepare_training(config)
    stages = stream_stages(config)
    _train_streams(config, [stage for stage in stages if not stage.done])
    runner = _build_runner(config)
    # Kept out of the config, whose saved copy must repeat the whole run.
    for stage in stages:
        backbone = bare_model(runner).backbone
        backbone.checkpoint_paths[stage.stream] = chosen_checkpoint(stage.work_dir)
    runner.train()
    _finish(runner)
    return runner


def _train_streams(config: Config, pending: list[StreamStage]) -> None:
    with ExitStack() as held:
        for stage in pending:
            runner = _build_runner(stage.config)  # which also starts the ranks
            if stage is pending[0]:
                check_final_model(config)
                runner.train_dataloader  # noqa: B018  (a wrong data folder must move nothing)
                if is_main_process():
                    held.enter_context(exclusive_folder(Path(config.work_dir)))
                    # Or --resume would take an earlier run's stages for this one's.
                    fresh = [other.work_dir for other in pending if not other.config.resume]
                    for folder in (*fresh, Path(config.work_dir)):
                        set_aside_earlier_run(folder, runner.logger)
                barrier()
            runner.train()
            runner.visualizer.close()
            barrier()
            del runner
            gc.collect()  # a runner refers to itself, and holds the optimiser's memory


def evaluate(
    config: Config,
    checkpoint: str,
    *,
    tta: bool = False,
    show_dir: Path | None = None,
    controls: bool = False,
) -> dict[str, float]:
    """Score a checkpoint file or zoo model on the test data, and write `metrics.json`."""
    config.load_from = checkpoint
    config.resume = False
    if (tta or show_dir) and (reads_two_eyes(config) or asks_questions(config)):
        raise OcularZooError("--tta and --show-dir are for testing segmenters")
    if controls and not asks_questions(config):
        raise OcularZooError("--controls is for testing models that answer questions")
    with plain_failures(config.work_dir):
        if asks_questions(config):
            return _test_eyexin(config, checkpoint, controls)
        return _test_with_runner(config, checkpoint, tta, show_dir)


def _test_eyexin(config: Config, checkpoint: str, controls: bool) -> dict[str, float]:
    from ocularzoo.eyexin.settings import CONTROLS
    from ocularzoo.eyexin.training.testing import score_checkpoint

    config.merge_from_dict({"evaluation.controls": CONTROLS} if controls else {})
    return score_checkpoint(config.to_dict(), checkpoint)


def _test_with_runner(
    config: Config, checkpoint: str, tta: bool, show_dir: Path | None
) -> dict[str, float]:
    _require_parts(config, "test_dataloader", "test_cfg", "test_evaluator")
    if reads_two_eyes(config):
        prepare_testing(config, checkpoint)
    if tta:
        config.merge_from_dict({"model.test_cfg.tta": True})
    if show_dir is not None:
        drawing = {"type": "MultiLabelVisualizationHook", "draw": True, "out_dir": str(show_dir)}
        config.merge_from_dict({"default_hooks.visualization": {"_delete_": True, **drawing}})
    runner = _build_runner(config)
    metrics: dict[str, float] = runner.test()
    if is_main_process():
        defined = {
            name: None if math.isnan(value) else float(value) for name, value in metrics.items()
        }
        write_atomically(
            Path(runner.work_dir, "metrics.json"), json.dumps(defined, indent=2) + "\n"
        )
    _finish(runner)
    return metrics


class _RunConfig(Config):
    """mmengine formats the config anew for every log and checkpoint, which takes a while."""

    _texts: ClassVar[dict[str, str]] = {}

    @property
    def pretty_text(self) -> str:
        settings = repr(self.to_dict())
        if settings not in self._texts:
            self._texts[settings] = super().pretty_text
        return self._texts[settings]


def _build_runner(config: Config) -> Runner:
    config.setdefault("runner_type", "ZooRunner")
    with config_faults():
        return RUNNERS.build(_RunConfig(config.to_dict(), filename=config.filename))


def _require_parts(config: Config, *keys: str) -> None:
    if missing := [key for key in keys if config.get(key) is None]:
        raise OcularZooError(f"The config has no {', '.join(missing)}")


def _finish(runner: Runner) -> None:
    runner.visualizer.close()
    if is_distributed():
        barrier()
        # The wrapper would keep gloo's threads alive, and one that outlives Python aborts it.
        runner.model = bare_model(runner)
        gc.collect()
        torch.distributed.destroy_process_group()


def _find_config(name: str) -> Path:
    for path in (Path(name), configs_dir().parent / name):
        if path.is_file():
            return path
    if not is_zoo_name(name):
        raise OcularZooError(f"The config {name} does not exist")
    entry = find_entry(name)
    if entry.origin == "user":
        raise OcularZooError(f"{name} holds a network but no recipe; give its config file")
    return entry.config_path


def _adopt_model(config: Config, entry: Entry) -> None:
    """Weights under another preprocessing would load, and score far too low."""
    if (entry.is_two_eye, entry.answers_questions) != (
        reads_two_eyes(config),
        asks_questions(config),
    ):
        raise OcularZooError(f"The config has no data for the task of {entry.name}, {entry.task}")
    config.model = read_model_config(entry)
    if entry.answers_questions:
        config.preprocessing = entry.preprocessing
    if entry.is_two_eye or entry.answers_questions:
        return
    steps = steps_of(config.get("test_dataloader"), "PreparePhoto")
    if not steps:
        raise OcularZooError(f"To test {entry.name}, the test pipeline needs a PreparePhoto step")
    for step in steps:
        step.clear()
        step.update(type="PreparePhoto", **entry.preprocessing)
    config.merge_from_dict({"model.test_cfg.threshold": entry.threshold})
