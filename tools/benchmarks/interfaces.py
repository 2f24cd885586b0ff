"""How each model and command is called: on the command line, from Python and in the demo."""

import tempfile
from collections.abc import Callable
from itertools import batched
from pathlib import Path
from typing import Any

import ocularzoo
from ocularzoo.zoo.index import find_entry, list_entries
from ocularzoo.zoo.options import DEFAULT_QUESTION

ONLY_COMMANDS = ("check-data", "validate")
_ANOMALY_MODEL = "sclera-synthetic"
_OPTIONS = 7
_MOST_HELD = 50

Work = Callable[[list[Path]], object]


def all_jobs() -> list[str]:
    models = [entry.name for entry in list_entries() if entry.weights and entry.origin != "user"]
    return [*models, "analyze", "tao", *ONLY_COMMANDS]


def kind_of(job: str) -> str:
    """Of photographs, as in `workloads`."""
    if job in ("analyze", "tao", *ONLY_COMMANDS):
        return "outer" if job == "tao" else "fundus"
    return "fundus" if find_entry(job).preprocessing.get("fundus", True) else "outer"


def command_line(job: str, photos: Path) -> list[object]:
    labelled = ["--images", photos, "--masks", f"{photos}-masks"]
    commands: dict[str, list[object]] = {
        "analyze": ["analyze", photos],
        "tao": ["tao", photos, "--anomaly-model", _ANOMALY_MODEL],
        "check-data": ["check-data", *labelled, "--classes", "vessel"],
        "validate": ["validate", "vessels", *labelled],
    }
    if job in commands:
        return commands[job]
    return ["predict", job, photos, *(f"--option={option}" for option in _options(job))]


def from_python(job: str) -> Work:
    """A loaded model stays loaded. `analyze` and `tao` load theirs in each call."""

    def into_a_folder(photos: list[Path]) -> None:
        with tempfile.TemporaryDirectory() as out:
            if job == "tao":
                ocularzoo.tao(photos[0].parent, out, anomaly_model=_ANOMALY_MODEL, progress=False)
            else:
                ocularzoo.analyze(photos, out, progress=False)

    if job in ("analyze", "tao"):
        return into_a_folder
    model, options = ocularzoo.load(job), _options(job)
    if model.entry.is_two_eye:
        return _in_lots(2, lambda eyes: model(*eyes))
    if options:
        return _in_lots(1, lambda lot: model(*lot, options=options))
    return _in_lots(_MOST_HELD, lambda lot: [result.masks for result in model.predict_batch(lot)])


def in_the_demo(job: str, address: str) -> Work:
    """Requests with their uploads, and without their downloads."""
    from gradio_client import Client, handle_file

    client = Client(address, verbose=False, analytics_enabled=False, download_files=False)

    def request(name: str, *arguments: object) -> None:
        shown = str(client.predict(*arguments, api_name=f"/{name}"))
        if "outcome failed" in shown:
            raise SystemExit(f"{job}: {shown}")

    def report(views: list[Any]) -> None:
        request("add_gazes", views)
        request("write_report", _ANOMALY_MODEL, "anatomical", "", "")

    if job == "analyze":
        send = _in_lots(_MOST_HELD, lambda lot: request("analyze", lot, ""))
    elif job == "tao":
        send = _in_lots(10, report)
    elif find_entry(job).is_two_eye:
        send = _in_lots(2, lambda eyes: request("diagnose", *[*eyes, None][:2], job))
    elif options := "\n".join(_options(job)):
        send = _in_lots(1, lambda lot: request("ask", *lot, DEFAULT_QUESTION, options, job))
    else:
        send = _in_lots(1, lambda lot: request("segment", *lot, job))
    return lambda photos: send(list(map(handle_file, photos)))


def _options(name: str) -> list[str]:
    entry = find_entry(name)
    return entry.classes[:_OPTIONS] if entry.answers_questions else []


def _in_lots(size: int, work: Work) -> Work:
    def run(photos: list[Path]) -> None:
        for lot in batched(photos, size):
            work(list(lot))

    return run
