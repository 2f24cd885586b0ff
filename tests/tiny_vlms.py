"""EyExIn at toy size, on the real classes of transformers."""

import numpy as np
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from ocularzoo.eyexin.building import build_eyexin

QWEN = {"type": "TinyQwenHost", "max_pixels": 112**2}
EXPERT = {"type": "TimmExpert", "model_name": "test_vit", "pretrained": False, "size": 32}
SMOL_TEMPLATE = (
    "<|im_start|>{% for m in messages %}{{ m.role | capitalize }}:"
    "{% for part in m.content %}{{ ' ' + part.text if part.type == 'text' else '<image>' }}"
    "{% endfor %}<end_of_utterance>\n{% endfor %}{{ 'Assistant:' * add_generation_prompt }}"
)


def tiny_model(host=QWEN, dtype=torch.float32, **options):
    torch.manual_seed(0)
    config = {"type": "EyExIn", "host": host, "expert": EXPERT, "router_width": 8, "lora_rank": 4}
    return build_eyexin(config | options, dtype)


def stirred(model):
    """With gammas and adapters away from zero, as after training."""
    torch.manual_seed(1)
    for name, parameter in model.named_parameters():
        if "lora_B" in name or "gammas" in name:
            parameter.data.normal_(0, 0.05 if "lora" in name else 0.7)
    return model


def picture(height, width, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    return coarse[np.arange(height) * 8 // height][:, np.arange(width) * 8 // width].copy()


def write_smolvlm(folder):
    marks = ["<|im_start|>", "<fake_token_around_image>", "<image>", "<global-img>"]
    tokenizer = transformers.GPT2Tokenizer(
        vocab={letter: index for index, letter in enumerate(sorted(ByteLevel.alphabet()))},
        merges=[],
        extra_special_tokens=[*marks, "<end_of_utterance>"],
    )
    size = {"longest_edge": 64}
    images = transformers.Idefics3ImageProcessor(
        size=size, max_image_size=size, do_image_splitting=False
    )
    processor = transformers.Idefics3Processor(images, tokenizer, 4, chat_template=SMOL_TEMPLATE)
    processor.save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.Idefics3Config(
        text_config=sizes
        | {"model_type": "llama", "num_hidden_layers": 3, "vocab_size": len(tokenizer)}
        | {"initializer_range": 0.2},
        vision_config=sizes | {"num_hidden_layers": 1, "image_size": 64, "patch_size": 16},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=None,
    )
    torch.manual_seed(0)
    transformers.Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    return {"type": "SmolVLMHost", "source": str(folder)}
