import re

import pytest
from helpers import ROOT

SCRIPT = r"(?<![\w/.])(?:tools|configs)/[\w/-]+\.(?:py|sh)\b"
PAGES = sorted(
    path
    for pattern in ("*.md", "docs/*.md", "configs/*/*.md", "model_cards/*.md")
    for path in ROOT.glob(pattern)
)


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.+)$", prose(page))
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_named_files_exist(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    named = re.findall(SCRIPT, page.read_text("utf-8"))
    assert [name for name in named if not (ROOT / name).exists()] == []
