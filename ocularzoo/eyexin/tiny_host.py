"""A Qwen2.5-VL of toy size and random weights, so that EyExIn can train with no download."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from filelock import FileLock
from mmpretrain.registry import MODELS
from tokenizers.pre_tokenizers import ByteLevel

from ocularzoo.eyexin.hosts import Qwen25VLHost
from ocularzoo.storage import home_folder

_MARKS = {
    "vision_start": "<|vision_start|>",
    "vision_end": "<|vision_end|>",
    "image": "<|image_pad|>",
    "video": "<|video_pad|>",
}
_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_WORDS = (
    "user assistant Options The What Which Is Are Does Yes No yes no the this of in is there any "
    "fundus retina retinal image photo photograph picture eye diagnosis condition disease most "
    "likely best look looks show shows signs and normal haze exudates Normal Haze Exudates"
)
_WIDTH = 64


@MODELS.register_module()
class TinyQwenHost(Qwen25VLHost):
    """The real classes of transformers, with a token for each byte and for a few words."""

    def __init__(self, **options: Any) -> None:
        parent = home_folder("cache", "generated")
        folder = parent / "tiny-qwen"
        with FileLock(parent / ".tiny-qwen.lock"):
            if not folder.exists():
                with tempfile.TemporaryDirectory(dir=parent) as scratch:
                    _write(Path(scratch, folder.name))
                    Path(scratch, folder.name).rename(folder)
        super().__init__(str(folder), **options)


def _write(folder: Path) -> None:
    words = [space + word for space in ("\u0120", "") for word in _WORDS.split()]
    merges = list(dict.fromkeys((w[:end], w[end]) for w in words for end in range(1, len(w))))
    tokens = [*sorted(ByteLevel.alphabet()), *map("".join, merges)]
    tokenizer = transformers.Qwen2Tokenizer(
        vocab={token: index for index, token in enumerate(tokens)},
        merges=merges,
        extra_special_tokens=["<|im_start|>", "<|im_end|>", *_MARKS.values()],
    )
    transformers.Qwen2_5_VLProcessor(
        transformers.Qwen2VLImageProcessor(),
        tokenizer,
        transformers.Qwen2VLVideoProcessor(),
        chat_template=_TEMPLATE,
    ).save_pretrained(folder)
    config = transformers.Qwen2_5_VLConfig(
        text_config={
            "vocab_size": len(tokenizer),
            "hidden_size": _WIDTH,
            "intermediate_size": 2 * _WIDTH,
            "num_hidden_layers": 3,
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3]},
            "bos_token_id": None,
            "eos_token_id": tokenizer.convert_tokens_to_ids("<|im_end|>"),
        },
        vision_config={
            "depth": 2,
            "hidden_size": 32,
            "intermediate_size": 64,
            "num_heads": 2,
            "out_hidden_size": _WIDTH,
            "fullatt_block_indexes": [1],
        },
        **{f"{k}_token_id": tokenizer.convert_tokens_to_ids(v) for k, v in _MARKS.items()},
    )
    with torch.random.fork_rng([]):  # or the run that writes it would differ from the next
        model = transformers.Qwen2_5_VLForConditionalGeneration(config)
    # This generator's numbers are frozen, so checkpoints fit the host on every machine.
    random = np.random.RandomState(0)
    for name, parameter in sorted(model.named_parameters()):
        if parameter.ndim > 1:
            spread = 1 if "embed_tokens" in name else parameter[0].numel() ** -0.5
            spread *= 2 if "lm_head" in name else 1  # or no token could ever be certain
            parameter.data = torch.tensor(random.normal(0, spread, parameter.shape)).float()
    transformers.logging.disable_progress_bar()
    model.save_pretrained(folder)
