"""`train` and `test`, with OpenMMLab's flags, and `questions`."""

import argparse
from pathlib import Path
from typing import Any

from ocularzoo.errors import OcularZooError
from ocularzoo.installation import require_openmmlab


def add_commands(commands: Any) -> None:
    train = commands.add_parser("train", help="train a config")
    _add_shared_arguments(train)
    train.add_argument(
        "--resume",
        nargs="?",
        const="auto",
        metavar="CHECKPOINT",
        help="continue from the work folder's latest checkpoint, or from the one given",
    )
    train.add_argument("--amp", action="store_true", help="train in mixed precision")
    train.set_defaults(run=_train)

    test = commands.add_parser("test", help="score a checkpoint on a config's test data")
    _add_shared_arguments(test)
    test.add_argument("checkpoint", help="a .pth or .safetensors file, or a zoo model's name")
    test.add_argument("--tta", action="store_true", help="average four flips")
    test.add_argument("--show-dir", type=Path, help="draw labels beside predictions here")
    test.add_argument(
        "--controls", action="store_true", help="also put questions with blank and shuffled images"
    )
    test.set_defaults(run=_test)

    questions = commands.add_parser("questions", help="write an EyExIn config's data as JSONL")
    _add_config_arguments(questions)
    questions.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the files")
    questions.set_defaults(run=_questions, work_dir=None, launcher="none")


def _add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or a zoo model's name")
    add_config_options(parser)


def add_config_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data-root", type=Path, help="the folder of the data")
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="change the config, as in train_dataloader.batch_size=8",
    )


def _add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    _add_config_arguments(parser)
    parser.add_argument("--work-dir", type=Path, help="for logs and checkpoints")
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm"], default="none")
    # torch.distributed.launch passes this; the rank itself comes from the environment.
    parser.add_argument("--local_rank", "--local-rank", help=argparse.SUPPRESS)


def config_of(options: argparse.Namespace) -> Any:
    require_openmmlab()
    from mmengine import DictAction

    from ocularzoo.engine.building import config_faults
    from ocularzoo.workflows.training import load_config

    for setting in options.cfg_options:
        if "=" not in setting:
            raise OcularZooError(f"--cfg-options takes KEY=VALUE, not {setting!r}")
    parsed = argparse.Namespace()
    with config_faults("--cfg-options"):
        DictAction([], "overrides")(None, parsed, options.cfg_options)
    return load_config(
        options.config,
        work_dir=options.work_dir,
        data_root=options.data_root,
        overrides=parsed.overrides,
        launcher=options.launcher,
        checkpoint=getattr(options, "checkpoint", None),
    )


def _train(options: argparse.Namespace) -> None:
    config = config_of(options)
    from ocularzoo.workflows.training import train

    train(config, resume=options.resume == "auto" or options.resume or False, amp=options.amp)


def _test(options: argparse.Namespace) -> None:
    config = config_of(options)
    from ocularzoo.workflows.training import evaluate

    evaluate(
        config,
        options.checkpoint,
        tta=options.tta,
        show_dir=options.show_dir,
        controls=options.controls,
    )


def _questions(options: argparse.Namespace) -> None:
    config = config_of(options)
    from ocularzoo.workflows.config_parts import asks_questions
    from ocularzoo.workflows.converting import write_question_files

    if not asks_questions(config):
        raise OcularZooError(f"{options.config} has no questions; the configs of EyExIn do")
    for path, count in write_question_files(config.data.to_dict(), options.out).items():
        print(f"Wrote {count} questions to {path}")
