"""Retrieve passages from a folder of English or Chinese texts, with BM25."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import bm25s
from bm25s.stopwords import STOPWORDS_EN_PLUS

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.imaging.limits import naming, read_file

SHIPPED_CORPUS = Path(__file__).with_name("corpus")
MOST_BYTES = 50 * 10**6
_SUFFIXES = (".txt", ".md")
_UNREAD = (".pdf", ".doc", ".docx", ".rtf", ".odt", ".epub", ".html")
_TOP, _LONGEST_PASSAGE = 5, 800
_HAN = "\u3400-\u9fff"
_TERMS = re.compile(rf"([{_HAN}]+)|([^\W\d_{_HAN}]{{2,}})")
_PARAGRAPH = re.compile(r"^(?:#.*|(?:(?!#).*\S.*\n?)+)", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?s).*(?:[\u3002\uff01\uff1f\n]|[.!?]\s)")
_STOP_WORDS = frozenset(STOPWORDS_EN_PLUS)


@dataclass(frozen=True)
class Passage:
    """`source` is the file and the line at which it starts."""

    source: str
    heading: str
    text: str


class Corpus:
    """The `.txt` and `.md` files below a folder. Raises OcularZooError if one cannot be read."""

    def __init__(self, folder: Path) -> None:
        self._passages, terms = [], []
        for path in _text_files(folder):
            for passage in _passages(_read(path), path.relative_to(folder).as_posix()):
                if own := terms_of(f"{passage.heading} {passage.text}"):
                    self._passages.append(passage)
                    terms.append(own)
        if not terms:
            raise OcularZooError(f"{folder} holds no text in a .txt or .md file")
        self._index = bm25s.BM25()
        self._index.index(terms, show_progress=False)

    def search(self, query: str) -> list[Passage]:
        """The best five of those that share a term with the query."""
        if not (terms := list(dict.fromkeys(terms_of(query)))):
            return []
        scores = self._index.get_scores(terms)
        best = (-scores).argsort(kind="stable")[:_TOP]
        return [self._passages[index] for index in best if scores[index] > 0]


def terms_of(text: str) -> list[str]:
    """Words without a plural's s. Chinese has no spaces, so each character and pair is a term."""
    terms = []
    for han, word in _TERMS.findall(unicodedata.normalize("NFKC", text).casefold()):
        if han:
            terms += [*han, *(han[i : i + 2] for i in range(len(han) - 1))]
        elif word not in _STOP_WORDS:
            terms.append(word if word.endswith("ss") else word.removesuffix("s"))
    return terms


def _text_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise OcularZooError(f"{folder} is no folder of texts")
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    )
    if unread := [path for path in files if path.suffix.lower() in _UNREAD]:
        logging.getLogger("ocularzoo").warning(
            "Only .txt and .md files are read: not %s, nor %d others.", unread[0], len(unread) - 1
        )
    texts = [path for path in files if path.suffix.lower() in _SUFFIXES and path.stat().st_size]
    if sum(path.stat().st_size for path in texts) > MOST_BYTES:
        raise OcularZooError(f"The texts in {folder} exceed the limit of {MOST_BYTES // 10**6} MB")
    return texts


def _read(path: Path) -> str:
    try:
        with naming(path):
            return "\n".join(read_file(path).decode("utf-8-sig").splitlines())
    except UnicodeDecodeError:
        raise InputError(f"{path}: the text is not UTF-8; save it as UTF-8") from None


def _passages(text: str, name: str) -> Iterator[Passage]:
    """Paragraphs under their Markdown heading; a long one in parts that end with a sentence."""
    heading, line, counted = "", 1, 0
    for paragraph in _PARAGRAPH.finditer(text):
        if paragraph[0].startswith("#"):
            heading = paragraph[0].strip("# ")[:_LONGEST_PASSAGE]
            continue
        start, end = paragraph.span()
        while start < end:
            part = text[start : min(start + _LONGEST_PASSAGE, end)]
            if start + len(part) < end and (whole := _SENTENCE_END.match(part)):
                part = whole[0]
            line, counted = line + text.count("\n", counted, start), start
            if part.strip():
                yield Passage(f"{name}:{line}", heading, " ".join(part.split()))
            start += len(part)
