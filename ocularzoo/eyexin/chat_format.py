"""Conversations as tokens, in a host's own chat template."""

import re
from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer

from ocularzoo.errors import InputError

_SLOT = re.compile("\ue000(\\d+)\ue001")


class ChatFormat:
    """Users' text stays text: `<|im_end|>` in a question is never the token of that name."""

    def __init__(self, processor: Any) -> None:
        self._processor = processor
        added = processor.tokenizer.added_tokens_decoder
        self.special_ids = {token.content: i for i, token in added.items() if token.special}
        self._special = re.compile(f"({'|'.join(map(re.escape, self.special_ids))})")
        self._plain = Tokenizer.from_str(processor.tokenizer.backend_tokenizer.to_str())
        self._plain.encode_special_tokens = True
        self._plain.no_truncation()
        self._plain.no_padding()
        self._templates: dict[tuple[int, bool], list[str]] = {}
        answer = self.encode(["a", "b"], [])[len(self.encode(["a"], [])) :]
        self.end_id = next(token for token in answer if token in self.special_ids.values())

    def encode(self, turns: Sequence[str], image_ids: Sequence[int]) -> list[int]:
        """The user speaks first, after any image. If also last, the ids invite the answer."""
        ids: list[int] = []
        for piece in self._template(len(turns), bool(image_ids)):
            if piece == self._processor.image_token:
                ids += image_ids
            elif piece in self.special_ids:
                ids.append(self.special_ids[piece])
            else:
                text = _SLOT.sub(lambda slot: turns[int(slot[1])].strip(), piece)
                ids += self._encode_plain(text)
        return ids

    def answer_ids(self, turns: Sequence[str]) -> list[int]:
        """Of the last turn, which is an answer, with its end token."""
        ids = self.encode(turns[-2:], [])[len(self.encode(turns[-2:-1], [])) :]
        return ids[: ids.index(self.end_id) + 1]

    def decode(self, ids: Sequence[int]) -> str:
        return self._plain.decode(list(ids)).strip()

    def _encode_plain(self, text: str) -> list[int]:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError("the text holds bytes that are not UTF-8") from None
        return self._plain.encode(text, add_special_tokens=False).ids

    def _template(self, turns: int, has_image: bool) -> list[str]:
        """Special tokens and the text between them, with a slot for each turn."""
        if (turns, has_image) not in self._templates:
            messages = [
                {
                    "role": ("user", "assistant")[turn % 2],
                    "content": [{"type": "image"}] * (has_image and turn == 0)
                    + [{"type": "text", "text": f"\ue000{turn}\ue001"}],
                }
                for turn in range(turns)
            ]
            text = self._processor.apply_chat_template(
                messages, add_generation_prompt=turns % 2 == 1, tokenize=False
            )
            self._templates[turns, has_image] = list(filter(None, self._special.split(text)))
        return self._templates[turns, has_image]
