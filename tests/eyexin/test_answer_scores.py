import math

import bert_score
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file
from sklearn.metrics import precision_recall_fscore_support

from ocularzoo.errors import OcularZooError
from ocularzoo.eyexin import ODIRQuestions
from ocularzoo.eyexin.scoring.classes import class_scores
from ocularzoo.eyexin.scoring.labels import LabelFinder
from ocularzoo.eyexin.scoring.texts import BertF1, text_scores

DR = "diabetic retinopathy"


def macro(scores):
    return [scores[name] for name in ("precision", "recall", "F1")]


def test_the_worked_example():
    assert macro(class_scores("AAB", "ABB", range(3))) == pytest.approx([0.75, 0.75, 2 / 3])


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.sampled_from([*"ABCD", ""])), min_size=1))
def test_scores_agree_with_scikit_learn(pairs):
    truth, said = zip(*pairs, strict=True)
    scores = class_scores(truth, said, range(len(pairs)))
    options = {"labels": sorted(set(truth)), "average": "macro", "zero_division": 0}
    assert macro(scores) == pytest.approx(
        precision_recall_fscore_support(truth, said, **options)[:3]
    )
    weights = [1 / truth.count(name) for name in truth]
    balanced = precision_recall_fscore_support(truth, said, sample_weight=weights, **options)
    assert scores["balanced_F1"] == pytest.approx(balanced[2])


def test_intervals_resample_patients_and_not_questions():
    truth, said = "AB" * 100, "AB" * 50 + "BA" * 50
    few, many = (class_scores(truth, said, [n // size for n in range(200)]) for size in (20, 1))
    assert few["F1_low"] < many["F1_low"] < 0.5 < many["F1_high"] < few["F1_high"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Signs of Diabetic  Retinopathy and AMD.", {DR, "age-related macular degeneration"}),
        ("The fundus is abnormal.", set()),
        ("No abnormality", {"normal"}),
        ("No signs of glaucoma, cataract or DR. It looks normal.", {"normal"}),
        ("There is no glaucoma, but a cataract.", {"cataract"}),
        ("It isn't normal; there is high myopia", {"myopia"}),
        ("Glaucoma is unlikely, cataract is present", {"cataract"}),
        ("No drusen, only DR", {DR}),
        ("The margin is not sharp, which suggests glaucoma.", {"glaucoma"}),
        ("No bleeding is seen, and the diagnosis is glaucoma.", {"glaucoma"}),
        ("DR, glaucoma and cataract are absent.", set()),
        ("It shows glaucoma and cataract is absent.", {"glaucoma"}),
        ("Cannot rule out glaucoma.", {"glaucoma"}),
        ("Glaucoma cannot be ruled out.", {"glaucoma"}),
        ("Not only glaucoma", {"glaucoma"}),
        ("未见白内障。有青光眼", {"glaucoma"}),
        ("Moderate non-proliferative diabetic retinopathy.", {DR}),
        ("The view is not clear because of cataract", {"cataract"}),
        ("No haemorrhages are seen, consistent with a normal fundus", {"normal"}),
        ("This is not consistent with glaucoma", set()),
        ("Glaucoma: no, cataract: yes. DR: absent", {"cataract"}),
        ("The optic disc is normal. There is diabetic retinopathy.", {DR}),
        ("", set()),
    ],
)
def test_labels_in_free_text(text, expected):
    chinese = {"cataract": ["白内障"], "glaucoma": ["青光眼"]}
    assert LabelFinder(ODIRQuestions.classes | chinese)(text) == expected


def test_the_longest_name_wins():
    find = LabelFinder({"retinopathy": [], DR: [], "mild diabetic retinopathy": []})
    assert find("mild diabetic retinopathy") == {"mild diabetic retinopathy"}


def test_text_scores_by_hand():
    bleu, rouge, meteor = text_scores(["the disc is very pale"], ["The disc: pale, red"]).values()
    assert bleu == pytest.approx(3 / 4 * math.exp(1 - 5 / 4))
    assert rouge == pytest.approx(2 * 3 / (4 + 5))
    harmonic = (3 / 4) * (3 / 5) / (0.9 * 3 / 4 + 0.1 * 3 / 5)
    assert meteor == pytest.approx(harmonic * (1 - 0.5 * (2 / 3) ** 3))
    assert text_scores(["视盘苍白"], ["视盘正常"])["ROUGE-L"] == pytest.approx(0.5)
    assert set(text_scores(["a b"], [""]).values()) == {0}


def test_bert_f1_on_a_toy_encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert").resolve()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "pale", "red", "disc"]
    vocab = {word: index for index, word in enumerate(words)}
    transformers.BertTokenizer(vocab, model_max_length=32).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    transformers.set_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=8, **sizes)).save_pretrained(folder)
    bert_f1 = BertF1(str(folder), 2)
    assert bert_f1(["pale disc"] * 2, ["pale disc", ""]) == pytest.approx(0.5)
    expected = bert_score.score(["red disc"], ["pale disc"], str(folder), 2)[2].item()
    assert bert_f1(["pale disc"], ["red disc"]) == pytest.approx(expected)
    assert expected < 0.99
    with pytest.raises(OcularZooError, match="bert_layer is 17"):
        BertF1(str(folder), 17)
    save_file({"other": torch.zeros(1)}, folder / "model.safetensors")
    with pytest.raises(OcularZooError, match="embeddings"):
        BertF1(str(folder), 2)


def test_classes_that_differ_in_a_sign_stay_apart():
    find = LabelFinder({"DME+": (), "DME-": ()})
    assert [find.of_option("DME+"), find.of_option("dme-")] == ["DME+", "DME-"]
    assert find("It is DME-.") == {"DME-"}
    with pytest.raises(OcularZooError, match="could tell the classes"):
        LabelFinder({"a/b": (), "a b": ()})
