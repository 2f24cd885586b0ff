"""Retrieval, and the guard on generated prose."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocularzoo.errors import OcularZooError
from ocularzoo.workflows.tao.guard import guard
from ocularzoo.workflows.tao.passages import Corpus

INPUTS = (
    "Right eye: blood spot [1]: 2.5% of the sclera; most in 3 o'clock.\n[1] Red, in one or two."
)


def test_english_and_chinese_passages_are_found_with_their_lines(tmp_path):
    (tmp_path / "a.md").write_bytes(b"\xef\xbb\xbf# Spots\r\nThey are red.\r\n\r\nSo is a vessel.")
    (tmp_path / "书.TXT").write_text("山川河流。\n\n\n白睛可见血丝，伴有眼干。", "utf-8")
    (tmp_path / "._a.md").write_bytes(b"\xff\xfe")
    corpus = Corpus(tmp_path)
    assert [p.source for p in corpus.search("Vessels, spot")] == ["a.md:4", "a.md:2"]
    (found,) = corpus.search("最近眼干")
    assert (found.source, found.text) == ("书.TXT:4", "白睛可见血丝，伴有眼干。")
    assert corpus.search("the zebra") == corpus.search("") == []


def test_a_long_paragraph_is_cut_between_sentences(tmp_path):
    (tmp_path / "a.txt").write_text("Filler goes here. " * 300 + "A pterygium grows.")
    (found,) = Corpus(tmp_path).search("pterygium")
    assert len(found.text) <= 800
    assert found.text.startswith("Filler goes")


def test_texts_that_cannot_be_read_are_named(tmp_path):
    with pytest.raises(OcularZooError, match="holds no text"):
        Corpus(tmp_path)
    (tmp_path / "old.txt").write_text("白睛", "gbk")
    with pytest.raises(OcularZooError, match=r"old\.txt: the text is not UTF-8"):
        Corpus(tmp_path)


@pytest.mark.parametrize(
    "sentence",
    [
        "It covers 25% of it.",
        "It covers 3% of it.",
        "It is 2.5 mm wide.",
        "It covers forty percent.",
        "It covers ７％.",
        "It covers ٧ parts.",
        "It covers ½ of it.",
        "约占百分之三十。",
        "This is grade III.",
        "It is red [2].",
        "It is red. [2]",
        "It is red [1, 7].",
        "It is red [Wang].",
        "It is red (Wang and Li).",
        "Wang et al. call it red.",
        "See https://example.org/a for more.",
        "《灵枢》称之为赤。",
        "The Lancet finds it red.",
        "黄帝内经曰:肝开窍于目。",
        "See passage two.",
        "It is in the seventh zone.",
        "One in two eyes has it.",
        "It is -2.5%.",
        "Rinse with saline.",
        "Use cold compresses.",
        "It should be tre\u200bated.",
        "建议滴眼药水。",
    ],
)
def test_an_invention_or_advice_is_removed(sentence):
    good = "A spot covers 2.5% at 3 o'clock [1]."
    text, removed = guard(f"{good} {sentence} {good} And then", INPUTS, [1])
    assert text == good
    assert removed >= 1


@given(st.lists(st.sampled_from([*"0123456789.,[]% \n", "2.5%", "[1]", "red ", ". "]), max_size=40))
def test_no_other_digit_ever_passes(pieces):
    text, _ = guard("".join(pieces) + ".", "2.5% [1]", [1])
    rest = text.replace(" ", "").replace("2.5%", "").replace("[1]", "").replace("[01]", "")
    assert not any(map(str.isdigit, rest))
