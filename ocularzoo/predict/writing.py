"""Have a language model write about a picture: one from the zoo, or any of transformers."""

import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ocularzoo.errors import InputError, OcularZooError, WeightsError
from ocularzoo.installation import require_extra
from ocularzoo.predict.runtimes import Device, uses_gpu
from ocularzoo.zoo.folders import LOCAL_DATA_ONLY, fetch_folder, load_pretrained, loading
from ocularzoo.zoo.index import find_entry, is_zoo_name

_MOST_NEW_TOKENS = 200

# From an HxWx3 uint8 RGB picture and a prompt to text. Raises InputError for too long a prompt.
Writer = Callable[[np.ndarray, str], str]


def load_writer(source: str, device: Device = "auto") -> Writer:
    """`source` is a zoo model that answers questions, `hf://OWNER/REPO` or a folder."""
    require_extra("eyexin", "transformers")
    if not is_zoo_name(source) or Path(source).is_dir():
        return _ChatModel(source, device)
    entry = find_entry(source)
    if not entry.answers_questions:
        raise OcularZooError(f"{source} writes no text; eyexin-small does")
    from ocularzoo.predict.answering import load_answerer

    model = load_answerer(entry, device=device)
    return lambda rgb, prompt: model.predict(rgb, prompt, max_new_tokens=_MOST_NEW_TOKENS).text


class _ChatModel:
    """With a chat template. One that cannot see gets the prompt alone."""

    def __init__(self, source: str, device: Device) -> None:
        folder, on_gpu = fetch_folder(source), uses_gpu(device)
        import torch
        import transformers

        with loading(folder):
            config = transformers.AutoConfig.from_pretrained(folder, **LOCAL_DATA_ONLY)
            self.sees = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
            reader, kind = transformers.AutoTokenizer, transformers.AutoModelForCausalLM
            if self.sees:
                reader, kind = transformers.AutoProcessor, transformers.AutoModelForImageTextToText
            self.reader: Any = reader.from_pretrained(folder, **LOCAL_DATA_ONLY)
            if not self.reader.chat_template:
                raise WeightsError(f"{source} has no chat template; name an instructed model")
            self.model = load_pretrained(kind, folder, torch.bfloat16 if on_gpu else torch.float32)
        self.model.to("cuda" if on_gpu else "cpu")
        if self.sees:  # SmolVLM would enlarge the picture, and read it as seventeen
            self.reader.image_processor.do_image_splitting = False
        self.most_tokens = getattr(config.get_text_config(), "max_position_embeddings", math.inf)
        self.turn = threading.Lock()

    def __call__(self, rgb: np.ndarray, prompt: str) -> str:
        tokenizer = self.reader.tokenizer if self.sees else self.reader
        # Such as <image> among the symptoms, which must stay text.
        for mark in filter(prompt.__contains__, tokenizer.get_added_vocab()):
            prompt = prompt.replace(mark, " ".join(mark))
        parts = [{"type": "image", "image": Image.fromarray(rgb)}, {"type": "text", "text": prompt}]
        with self.turn:
            inputs = self.reader.apply_chat_template(
                [{"role": "user", "content": parts if self.sees else prompt}],
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
            ).to(self.model.device)
            length = inputs["input_ids"].shape[1]
            if length + _MOST_NEW_TOKENS > self.most_tokens:
                raise InputError(f"the text is too long for the model's {self.most_tokens} tokens")
            tokens = self.model.generate(
                **inputs, do_sample=False, num_beams=1, max_new_tokens=_MOST_NEW_TOKENS
            )
        return str(tokenizer.decode(tokens[0, length:], skip_special_tokens=True))
