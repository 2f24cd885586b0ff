import torch
import transformers

from ocularzoo.zoo.folders import load_pretrained


def test_a_model_takes_no_kernels_from_the_hub(tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=8, num_hidden_layers=1, **sizes)
    transformers.LlamaModel(config).save_pretrained(tmp_path)
    assert not load_pretrained(transformers.AutoModel, tmp_path, torch.float32).use_kernels
