"""How near written answers come to their references: BLEU-1, ROUGE-L, METEOR and BERT-F1."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from types import SimpleNamespace

import nltk
import torch
import transformers
from nltk.translate.bleu_score import corpus_bleu
from nltk.translate.meteor_score import single_meteor_score
from rouge_score.rouge_scorer import RougeScorer

from ocularzoo.errors import OcularZooError
from ocularzoo.eyexin.scoring.labels import words
from ocularzoo.zoo.folders import LOCAL_DATA_ONLY, fetch_folder, load_pretrained, loading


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


class BertF1:
    """BERTScore's mean F1 at one layer of an encoder, unscaled. An empty answer gets 0."""

    def __init__(self, source: str, layer: int) -> None:
        folder = fetch_folder(source)
        with loading(folder):
            config = transformers.AutoConfig.from_pretrained(folder, **LOCAL_DATA_ONLY)
            # bert-score asks for the space with each call, which transformers 5 ignores.
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, add_prefix_space=True, **LOCAL_DATA_ONLY
            )
        if layer > config.num_hidden_layers:
            raise OcularZooError(
                f"evaluation.bert_layer is {layer}, but {source} has {config.num_hidden_layers}"
            )
        config.num_hidden_layers, verbosity = layer, transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # it would list the layers that are left out
        try:
            with loading(folder):
                self._encoder = load_pretrained(
                    transformers.AutoModel,
                    folder,
                    torch.float32,
                    config=config,
                    unused=("pooler.",),
                )
        finally:
            transformers.logging.set_verbosity(verbosity)

    def __call__(self, references: Sequence[str], answers: Sequence[str]) -> float:
        from bert_score.utils import bert_cos_score_idf  # which brings in pandas and matplotlib

        pairs = [pair for pair in zip(references, answers, strict=True) if pair[1].strip()]
        if not pairs:
            return 0
        tokenizer = self._tokenizer
        weights = defaultdict(lambda: 1, {tokenizer.cls_token_id: 0, tokenizer.sep_token_id: 0})
        truth, said = map(list, zip(*pairs, strict=True))
        scores = bert_cos_score_idf(self._encoder, truth, said, tokenizer, weights, device="cpu")
        return float(scores[:, 2].sum()) / len(answers)
