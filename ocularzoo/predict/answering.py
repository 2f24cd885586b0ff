"""Answers to questions about a photograph, from an EyExIn."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from ocularzoo.errors import InputError, OcularZooError
from ocularzoo.eyexin.building import load_entry
from ocularzoo.eyexin.decoding import greedy_tokens, option_probabilities
from ocularzoo.eyexin.model import EyExIn, Sight
from ocularzoo.eyexin.samples import View
from ocularzoo.imaging.fov import FieldOfView
from ocularzoo.imaging.heatmap import draw_heatmap
from ocularzoo.predict.base import Doubted, PhotoLike, Scene, model_doubts, pixels_of
from ocularzoo.predict.runtimes import Device, uses_gpu
from ocularzoo.zoo.entry import Entry, probability_column
from ocularzoo.zoo.options import DEFAULT_QUESTION, checked_options, with_options

MOST_NEW_TOKENS = 256
_UNVERIFIED = "generated text is unverified"


@dataclass(frozen=True)
class Answer(Doubted):
    """`text` is the likeliest option, or what the model wrote. Options have `probabilities`."""

    text: str
    doubts: list[str]
    probabilities: dict[str, float] = field(default_factory=dict)

    @property
    def values(self) -> dict[str, float | str]:
        """The columns of the table."""
        chances = {probability_column(option): p for option, p in self.probabilities.items()}
        return {"answer": self.text, **chances}


@dataclass(frozen=True)
class Maps:
    """On the grid of image tokens. They show where the model leans on its expert, not lesions.

    Attributes:
        fusion: The expert's share in each token, from 0 to 1; None without gated fusion.
        injection: By layer, tanh(gamma) times the gate; empty without adaptive injection.
    """

    fusion: np.ndarray | None
    injection: dict[int, np.ndarray]
    rgb: np.ndarray = field(repr=False)
    fov: FieldOfView = field(repr=False)

    @property
    def kinds(self) -> list[str]:
        return ["fusion"] * (self.fusion is not None) + ["injection"] * bool(self.injection)

    def heatmap(self, kind: str = "fusion") -> np.ndarray:
        """One of `kinds` as uint8 RGB, scaled to its peak. Injection is its mean over layers."""
        if kind not in self.kinds:
            raise OcularZooError(f"This model has no {kind} map")
        sizes = [self.fusion] if kind == "fusion" else list(self.injection.values())
        heat = np.abs(np.array(sizes)).mean(0)
        caption = f"{kind}: {heat.min():.3f} to {heat.max():.3f}"
        return draw_heatmap(self.rgb, self.fov, heat / max(heat.max(), 1e-12), caption)


class Answerer:
    """A loaded vision-language model. Threads may share it."""

    def __init__(self, entry: Entry, model: EyExIn) -> None:
        self.entry, self.model = entry, model
        self.encoder = model.encoder(entry.preprocessing)
        self.turn = threading.Lock()  # one pass at a time bounds the memory

    def predict(
        self,
        photo: PhotoLike | None,
        question: str = DEFAULT_QUESTION,
        options: Sequence[str] = (),
        *,
        max_new_tokens: int = MOST_NEW_TOKENS,
    ) -> Answer:
        """About a file, a Pillow image or an RGB array. With `options`, it scores each of them.

        Raises:
            InputError: With the cause, if the photograph or the question cannot be used.
        """
        return self.chat(photo).ask(question, options, max_new_tokens=max_new_tokens)

    __call__ = predict

    def stream(
        self,
        photo: PhotoLike | None,
        question: str = DEFAULT_QUESTION,
        *,
        max_new_tokens: int = MOST_NEW_TOKENS,
    ) -> Iterator[str]:
        """The answer in pieces, as it is written."""
        return self.chat(photo).stream(question, max_new_tokens=max_new_tokens)

    def chat(self, photo: PhotoLike | None = None) -> Chat:
        """A conversation about one photograph, which is encoded once."""
        return Chat(self, None if photo is None else Scene(pixels_of(photo)))

    def prompt(self, turns: Sequence[str], question: str, options: Sequence[str]) -> list[str]:
        """The `turns` so far and the question. Raises InputError if the model cannot take them."""
        if not isinstance(question, str) or not question.strip():
            raise InputError("the question is empty, or is no text")
        prompt = [*turns, with_options(question, options)]
        self.encoder.check_length(prompt)
        return prompt


class Chat:
    """`turns` holds the questions and answers so far, and `last` the latest whole `Answer`."""

    def __init__(self, answerer: Answerer, scene: Scene | None) -> None:
        self.turns: list[str] = []
        self.last: Answer | None = None
        self._answerer, self._scene = answerer, scene
        self._view: View | None = None
        self._sights: list[Sight] = []
        doubts = ["no photograph was given"]
        if scene:
            self._view, doubts = answerer.encoder.view(scene.rgb, scene.fov), scene.fundus_doubts
            with answerer.turn, torch.inference_mode():
                self._sights = answerer.model.see([self._view])
        self._doubts = [*doubts, *model_doubts(answerer.entry)]

    def ask(
        self, question: str, options: Sequence[str] = (), *, max_new_tokens: int = MOST_NEW_TOKENS
    ) -> Answer:
        answerer, options = self._answerer, checked_options(options)
        if not options:
            for _ in self.stream(question, max_new_tokens=max_new_tokens):
                pass
            assert self.last is not None
            return self.last
        prompt = answerer.prompt(self.turns, question, options)
        sample = answerer.encoder.prompt(self._view, prompt, options)
        with answerer.turn:
            (found,) = option_probabilities(answerer.model, [sample], self._sights)
        probabilities = dict(zip(options, found, strict=True))
        return self._remember(
            prompt, Answer(options[np.argmax(found)], [*self._doubts], probabilities)
        )

    def stream(self, question: str, *, max_new_tokens: int = MOST_NEW_TOKENS) -> Iterator[str]:
        """An answer that is abandoned half-way does not enter the conversation."""
        if max_new_tokens < 1:
            raise InputError("max_new_tokens must be 1 or more")
        return self._write(self._answerer.prompt(self.turns, question, ()), max_new_tokens)

    def _write(self, prompt: list[str], most: int) -> Iterator[str]:
        answerer, chat = self._answerer, self._answerer.model.host.chat
        sample = answerer.encoder.prompt(self._view, prompt)
        steps, sent = greedy_tokens(answerer.model, [sample], most, self._sights), 0
        tokens: list[int] = []
        while True:
            with answerer.turn:
                answers = next(steps, None)
            tokens = answers[0] if answers else tokens
            # A token may end in the middle of a character.
            text = chat.decode(tokens).rstrip("\ufffd" if answers else "")
            if text[sent:]:
                yield text[sent:]
            sent = max(sent, len(text))
            if not answers:
                break
        cut = [] if tokens[-1] == chat.end_id else [f"it was cut off after {most} tokens"]
        self._remember(prompt, Answer(text, [_UNVERIFIED, *cut, *self._doubts]))

    def _remember(self, prompt: list[str], answer: Answer) -> Answer:
        self.turns, self.last = [*prompt, answer.text], answer
        return answer

    def maps(self) -> Maps:
        """They depend on the photograph alone, since it comes before any question."""
        answerer, scene, view = self._answerer, self._scene, self._view
        if scene is None or view is None:
            raise OcularZooError("A chat without a photograph has no maps")
        sample = answerer.encoder.prompt(view, [DEFAULT_QUESTION])
        with answerer.turn, torch.inference_mode():
            evidence = answerer.model.read([sample], self._sights)[1]
        assert evidence is not None

        def on_grid(values: torch.Tensor) -> np.ndarray:
            return values.float().cpu().numpy().reshape(view.grid)

        share = self._sights[0].share
        return Maps(
            None if share is None else on_grid(share),
            {layer: on_grid(values) for layer, values in evidence.strengths.items()},
            scene.rgb,
            scene.fov if answerer.encoder.form else FieldOfView.whole(scene.rgb),
        )


def load_answerer(entry: Entry, *, device: Device = "auto") -> Answerer:
    """In float32 on a CPU, and in bfloat16 on a GPU."""
    place, dtype = ("cuda", torch.bfloat16) if uses_gpu(device) else ("cpu", torch.float32)
    return Answerer(entry, load_entry(entry, dtype).to(place).for_inference())
