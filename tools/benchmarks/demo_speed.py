#!/usr/bin/env python
"""Time the demo's start against an empty Gradio app, and warm requests against Python."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from gradio_client import Client, handle_file
from PIL import Image
from skimage.data import retina
from timing import DEMO, served, side_by_side

import ocularzoo
from ocularzoo.threads import default_workers
from ocularzoo.workflows.analysis.cohort import analyzed_rows
from ocularzoo.workflows.analysis.examining import Examiner
from ocularzoo.workflows.analysis.settings import Settings
from ocularzoo.workflows.tao.captures import read_captures
from ocularzoo.workflows.tao.example import EXAMPLE_MODEL, write_example
from ocularzoo.workflows.tao.pipeline import Pipeline
from ocularzoo.workflows.tao.pipeline import Settings as TaoSettings
from ocularzoo.zoo.options import DEFAULT_QUESTION

_EMPTY = (
    "import sys, gradio\nwith gradio.Blocks() as b: pass\nb.launch(server_port=int(sys.argv[1]))"
)
_APPS = {"empty": ("-c", _EMPTY), "demo": DEMO}
_Call = Callable[[], object]


def start(app: str) -> None:
    with served(*_APPS[app]):
        pass


def requests(client: Client, folder: Path) -> Iterator[tuple[str, _Call, _Call]]:
    """Each view's name, its work from Python with the models loaded, and the same by request."""

    def request(name: str, *arguments: object) -> _Call:
        return partial(client.predict, *arguments, api_name=f"/{name}")

    def fresh() -> Path:
        return Path(tempfile.mkdtemp(dir=folder))

    photo, large = folder / "eye.jpg", folder / "large.jpg"
    Image.fromarray(retina()).save(photo, quality=95)
    Image.fromarray(retina()).resize((4900, 4900)).save(large, quality=95)
    file, vessels = handle_file(photo), ocularzoo.load("vessels")
    for title, path in (("Segment", photo), ("Segment, 24 megapixels", large)):
        segment = partial(lambda path: vessels(path).masks, path)
        yield title, segment, request("segment", handle_file(path), "vessels")
    examiner = Examiner(Settings(), default_workers())
    measure = partial(analyzed_rows, settings=Settings(), examiner=examiner, progress=False)
    yield "Measure", lambda: list(measure([photo], fresh())), request("analyze", [file], "")
    diagnose = partial(ocularzoo.load("binext"), photo, photo)
    yield "Diagnose", diagnose, request("diagnose", file, file, "binext")
    captures, pipeline = read_captures(write_example(fresh())), Pipeline(TaoSettings(EXAMPLE_MODEL))
    request("add_example")()
    report = request("write_report", EXAMPLE_MODEL, "anatomical", "", "")
    yield "TAO", lambda: list(pipeline.run(captures, fresh())), report
    chat = ocularzoo.load("eyexin-small").chat(photo)
    ask = request("ask", file, DEFAULT_QUESTION, "", "eyexin-small")
    yield "Ask", partial(chat.ask, DEFAULT_QUESTION), ask


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    empty, demo = side_by_side({app: partial(start, app) for app in _APPS}, rounds).values()
    print(f"Page up: empty {empty:.2f} s, demo {demo:.2f} s, {demo / empty:.2f}x")
    with tempfile.TemporaryDirectory() as folder, served(*DEMO) as (address, _):
        client = Client(address, verbose=False, analytics_enabled=False, download_files=False)
        for title, *calls in requests(client, Path(folder)):
            own, sent = side_by_side(dict(zip("ab", calls, strict=True)), rounds).values()
            print(f"{title}: Python {own:.2f} s, request {sent:.2f} s, {sent - own:+.2f} s")


if __name__ == "__main__":
    main()
