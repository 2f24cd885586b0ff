#!/usr/bin/env python
"""Write model_cards/ and the READMEs' model tables from the metafiles."""

import os
import re
from pathlib import Path

from ocularzoo.storage import configs_dir
from ocularzoo.zoo.cards import headline_figures, model_card, table
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.index import list_entries

ROOT = configs_dir().parent
_TABLE = re.compile(r"(?<=<!-- models -->\n).*?(?=<!-- /models -->)", re.DOTALL)


def generated_files() -> dict[Path, str]:
    entries = [entry for entry in list_entries() if entry.origin == "ocularzoo"]
    files = {_card_path(entry): model_card(entry) for entry in entries}
    listings = {ROOT: [entry for entry in entries if entry.weights]}
    for entry in entries:
        listings.setdefault(entry.folder, []).append(entry)
    for folder, listed in listings.items():
        header = ("Model", "Status", "What it is", "Measured")
        text = table(header, (_row(entry, folder) for entry in listed)) + "\n"
        before, after = _TABLE.split((folder / "README.md").read_text(encoding="utf-8"))
        files[folder / "README.md"] = before + text + after
    return files


def _card_path(entry: Entry) -> Path:
    return ROOT / "model_cards" / f"{entry.name}.md"


def _row(entry: Entry, folder: Path) -> tuple[str, ...]:
    link = Path(os.path.relpath(_card_path(entry), folder)).as_posix()
    return f"[`{entry.name}`]({link})", entry.status, entry.summary, headline_figures(entry)


if __name__ == "__main__":
    for path, content in generated_files().items():
        path.write_text(content, encoding="utf-8")
