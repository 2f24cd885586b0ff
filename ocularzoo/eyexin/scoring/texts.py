"""How near written answers come to their references: BLEU-1, ROUGE-L, METEOR and BERT-F1."""

import statistics
import warnings
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import nltk
from nltk.translate.bleu_score import corpus_bleu
from nltk.translate.meteor_score import single_meteor_score
from rouge_score.rouge_scorer import RougeScorer

from ocularzoo.eyexin.scoring.labels import words


def text_scores(references: Sequence[str], answers: Sequence[str]) -> dict[str, float]:
    """BLEU-1 is of the whole corpus; the others are means over the answers.

    METEOR's synonyms need WordNet. Without it the score has another name.
    """
    truth, said = ([words(text) for text in texts] for texts in (references, answers))
    rouge = RougeScorer(["rougeL"], tokenizer=SimpleNamespace(tokenize=words))
    try:
        nltk.corpus.wordnet.ensure_loaded()
        meteor, options = "METEOR", {}
    except LookupError:
        meteor, options = "METEOR_no_wordnet", {"wordnet": SimpleNamespace(synsets=lambda _: [])}
    return {
        "BLEU-1": float(corpus_bleu([[own] for own in truth], said, weights=(1,))),
        "ROUGE-L": statistics.mean(
            rouge.score(*pair)["rougeL"].fmeasure for pair in zip(references, answers, strict=True)
        ),
        meteor: statistics.mean(
            single_meteor_score(*pair, **options) for pair in zip(truth, said, strict=True)
        ),
    }


def bert_f1(references: Sequence[str], answers: Sequence[str], model: Path, layer: int) -> float:
    """BERTScore's mean F1, without rescaling. An empty answer gets 0."""
    import bert_score  # which brings in pandas and matplotlib

    pairs = [pair for pair in zip(answers, references, strict=True) if pair[0].strip()]
    if not pairs:
        return 0
    with warnings.catch_warnings(action="ignore"):
        scores = bert_score.score(*map(list, zip(*pairs, strict=True)), str(model), layer)[2]
    return float(scores.sum()) / len(answers)
