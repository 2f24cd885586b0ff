"""`list`, `info`, `pull`, `add` and `export`."""

import argparse
import json
from pathlib import Path
from typing import Any

import ocularzoo
from ocularzoo.cli.runs import print_columns

_NAME_HELP = "a model from `ocularzoo list`"


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("list", help="list the models")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=_list)

    parser = commands.add_parser("info", help="show a model's card")
    parser.add_argument("name", help=_NAME_HELP)
    parser.set_defaults(run=_info)

    parser = commands.add_parser("pull", help="fetch and verify a model's weights")
    parser.add_argument("name", help=_NAME_HELP)
    parser.set_defaults(run=_pull)

    parser = commands.add_parser("add", help="add a finished training run to your own zoo")
    parser.add_argument("work_dir", type=Path, help="the run's folder")
    parser.add_argument("--name", required=True, help="what to call the model")
    parser.add_argument("--checkpoint", type=Path, help="default: the best on validation")
    parser.set_defaults(run=_add)

    parser = commands.add_parser("export", help="write a model as ONNX")
    parser.add_argument("name", help=_NAME_HELP)
    parser.add_argument("--out", type=Path, help="a .onnx file or a folder; default: NAME.onnx")
    parser.set_defaults(run=_export)


def _list(options: argparse.Namespace) -> None:
    models = ocularzoo.list_models()
    if options.json:
        print(json.dumps(models, indent=2))
        return
    columns = ("name", "task", "status", "summary")
    rows = [[column.upper() for column in columns]] + [[m[c] for c in columns] for m in models]
    print_columns(rows)


def _info(options: argparse.Namespace) -> None:
    from ocularzoo.zoo.cards import model_card
    from ocularzoo.zoo.index import find_entry

    print(model_card(find_entry(options.name)), end="")


def _pull(options: argparse.Namespace) -> None:
    from ocularzoo.zoo.folders import fetch_folder
    from ocularzoo.zoo.index import find_entry, with_base
    from ocularzoo.zoo.weights import fetch_backbone, fetch_weights

    model = find_entry(options.name)
    entries = with_base(model)
    if model.segmenters:
        from ocularzoo.predict.eye_reading import segmenter_entries

        entries += segmenter_entries(model.segmenters).values()
    for entry in entries:
        print(f"{entry.name} is verified: {fetch_weights(entry)}")
        for source in entry.backbones:
            print(f"Its backbone {source} is in {fetch_backbone(source)}")
        if entry.host:
            print(f"Its host {entry.host} is in {fetch_folder(entry.host)}")


def _add(options: argparse.Namespace) -> None:
    from ocularzoo.workflows.adding import add_run

    entry = add_run(options.work_dir, options.name, checkpoint=options.checkpoint)
    print(f"Added {entry.name} ({entry.status}) in {entry.folder}")
    print(f"Try: ocularzoo predict {entry.name} PHOTOS --out results")


def _export(options: argparse.Namespace) -> None:
    from ocularzoo.workflows.exporting import export_model

    print(f"Wrote {export_model(options.name, options.out)}")
