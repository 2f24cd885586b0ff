"""`check-data`, `finetune` and `validate`."""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ocularzoo.cli.runs import add_device_argument, positive_number, print_columns, print_tally
from ocularzoo.cli.training import add_config_options, config_of
from ocularzoo.errors import OcularZooError
from ocularzoo.installation import require_openmmlab

if TYPE_CHECKING:
    from ocularzoo.workflows.own_data.labelled import Sample

_PROBLEMS_SHOWN = 20


def add_commands(commands: Any) -> None:
    check = commands.add_parser("check-data", help="find what is wrong with labelled data")
    check.add_argument("config", nargs="?", help="a config, a zoo model's name, or a table")
    add_config_options(check)
    _add_data_arguments(check, required=False)
    check.add_argument(
        "--out", type=Path, default=Path("data-check"), metavar="DIR", help="default: data-check"
    )
    check.set_defaults(run=_check, work_dir=None, launcher="none")

    tune = commands.add_parser("finetune", help="adapt a zoo model to your data, and add it")
    tune.add_argument("model", metavar="NAME", help="the segmenter or classifier to start from")
    _add_data_arguments(tune, required=False)
    tune.add_argument("--name", required=True, metavar="NEW", help="what to call the result")
    tune.add_argument(
        "--minutes", type=positive_number, default=5, metavar="N", help="in all; default: 5"
    )
    tune.add_argument("--work-dir", type=Path, metavar="DIR", help="default: work_dirs/NEW")
    tune.set_defaults(run=_finetune)

    validate = commands.add_parser("validate", help="score a segmenter against your masks")
    validate.add_argument("model", metavar="NAME", help="a segmenter in the zoo")
    validate.add_argument("other", nargs="?", metavar="OTHER", help="a second one, to compare with")
    _add_data_arguments(validate, required=True)
    validate.add_argument("--by", metavar="COLUMN", help="also for each value in this column")
    validate.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the results")
    validate.add_argument("--tta", action="store_true", help="average four flips")
    add_device_argument(validate)
    validate.set_defaults(run=_validate)


def _add_data_arguments(parser: argparse.ArgumentParser, required: bool) -> None:
    add = parser.add_argument
    add("--images", type=Path, required=required, metavar="DIR", help="the photographs")
    add(
        "--masks",
        type=Path,
        required=required,
        metavar="DIR",
        help="label images, a folder per class, or LabelMe's JSON",
    )
    add("--table", type=Path, metavar="FILE", help="by file: the patient, split or labels")
    add(
        "--classes",
        type=lambda text: [name.strip() for name in text.split(",")],
        default=[],
        metavar="A,B",
        help="in the order of a label image's values 1, 2, ...",
    )


def _samples(options: argparse.Namespace) -> tuple[list[Sample], list[str]]:
    from ocularzoo.imaging.tables import TABLE_SUFFIXES
    from ocularzoo.workflows.own_data.classes import choose_classes
    from ocularzoo.workflows.own_data.labelled import read_folders, read_table, require_outside

    source, images, masks = options.config or options.table, options.images, options.masks
    if images and masks and not options.config:
        require_outside(options.out, images, masks)
        classes = choose_classes(images, masks, options.classes)
        return read_folders(images, masks, classes, options.table)
    if images or masks or not source or (options.config and options.table):
        raise OcularZooError("Give a config, or a table, or --images with --masks")
    if Path(source).suffix.lower() in TABLE_SUFFIXES:
        return read_table(Path(source), options.classes)
    config = config_of(options)
    from ocularzoo.workflows.own_data.config_samples import config_samples

    return config_samples(config)


def _check(options: argparse.Namespace) -> int:
    from ocularzoo.workflows.own_data.checking import (
        CONTACT_SHEET,
        PROBLEMS,
        orphans,
        write_findings,
    )
    from ocularzoo.workflows.own_data.classes import UNNAMED
    from ocularzoo.workflows.own_data.inspecting import MOST_THUMBNAILS, inspect
    from ocularzoo.workflows.own_data.labelled import census

    samples, unpaired = _samples(options)
    if not (samples or unpaired):
        raise OcularZooError("There are no photographs to check")
    findings = inspect(samples, unpaired, most_pictured=MOST_THUMBNAILS, progress=True)
    if options.masks:
        findings.problems += orphans(options.images, options.masks, samples)
    write_findings(findings, options.out)
    print(census(samples))
    rows = [("CLASS", "SPLIT", "PHOTOGRAPHS", "AREA")]
    for (name, split), balance in sorted(findings.balance.items()):
        count = findings.counts[split]
        area = f"{balance.area / count:.2%}" if balance.area else ""
        rows.append((name, split or "all", f"{balance.photographs} of {count}", area))
    print_columns(rows)
    problems = sorted(findings.problems, key=lambda problem: not problem.is_fault)
    for is_fault, _, message in problems[:_PROBLEMS_SHOWN]:
        print(f"{'fault' if is_fault else 'note'}: {message}")
    if samples and not options.classes and list(samples[0].classes) == [UNNAMED]:
        print("The masks were read as one class. If they hold several, name them with --classes.")
    faults = sum(problem.is_fault for problem in problems)
    print(f"{faults} fault(s) and {len(problems) - faults} note(s): {options.out / PROBLEMS}")
    print(f"Overlays: {options.out / CONTACT_SHEET}")
    return 1 if faults else 0


def _finetune(options: argparse.Namespace) -> None:
    began = time.monotonic()
    require_openmmlab()
    from ocularzoo.workflows.own_data.finetuning import CONFIG, Data, finetune

    data = Data(options.images, options.masks, options.table, options.classes)
    work_dir = options.work_dir or Path("work_dirs", options.name)
    entry, done = finetune(options.model, options.name, data, options.minutes, work_dir, began)
    before = "none (new classes)" if done.before is None else f"{done.before:.4f}"
    print(f"{done.metric} on {done.held_out} held-out photographs:")
    print(f"  before: {before}\n  after {done.steps} steps: {done.after:.4f}")
    if not done.improved:
        print(f"Nothing beat the starting weights, so {options.name} keeps them.")
    print(f"Added {options.name} in {entry.folder}\nConfig: {work_dir / CONFIG}")


def _validate(options: argparse.Namespace) -> int:
    from ocularzoo.workflows.validation.page import shown
    from ocularzoo.workflows.validation.validating import REPORT, validate

    names = list(filter(None, (options.model, options.other)))
    settings = {
        name: getattr(options, name) for name in ("table", "by", "classes", "tta", "device")
    }
    figures, notes, tally = validate(names, options.images, options.masks, options.out, **settings)
    rows = [("GROUP", "OF", "FIGURE", "MODEL", "N", "VALUE (95% INTERVAL)")]
    rows += [
        (f.group, f.subject, f.statistic, f.model, str(f.photographs), shown(f.estimate))
        for f in figures
        if "limit" not in f.statistic
    ]
    print_columns(rows)
    print(" ".join(notes))
    status = print_tally(tally, options.out)
    print(f"Report: {options.out / REPORT}")
    return status
