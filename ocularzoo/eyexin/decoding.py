"""Answers from EyExIn: the probabilities of options, or text."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from transformers import DynamicCache

from ocularzoo.eyexin.model import EyExIn, Sight
from ocularzoo.eyexin.samples import Sample, following


@torch.inference_mode()
def option_probabilities(
    model: EyExIn, samples: Sequence[Sample], sights: Sequence[Sight] | None = None
) -> list[list[float]]:
    """Of each `Encoder.prompt`: the chance that the answer is exactly each option, normalised."""
    losses = model.losses(samples, model.read(samples, sights)[0]).cpu().double()
    found = []
    for sample, own in zip(samples, losses.split([len(s.targets) for s in samples]), strict=True):
        ends = sample.targets == model.host.chat.end_id
        option = ends.cumsum(0) - ends.long()
        found.append(torch.bincount(option, -own).softmax(0).tolist())
    return found


@torch.inference_mode()
def greedy_tokens(
    model: EyExIn, samples: Sequence[Sample], most: int, sights: Sequence[Sight] | None = None
) -> Iterator[list[list[int]]]:
    """Each prompt's answer so far, after every step. A finished one closes with the end token."""
    chat, device = model.host.chat, model.device
    cache = DynamicCache(config=model.host.language.config)
    lengths = torch.tensor([len(sample.ids) for sample in samples], device=device)
    hidden = model.read(samples, sights, cache)[0]
    mask = torch.arange(hidden.shape[1], device=device) < lengths[:, None]
    hidden = hidden[torch.arange(len(samples)), lengths - 1]
    positions: Tensor = torch.stack([sample.positions[..., -1:] for sample in samples], -2)
    banned = [token for token in chat.special_ids.values() if token != chat.end_id]
    answers: list[list[int]] = [[] for _ in samples]
    for step in range(most):
        logits = model.logits(hidden)
        logits[:, banned] = -torch.inf
        tokens = logits.argmax(-1, keepdim=True)
        for answer, (token,) in zip(answers, tokens.tolist(), strict=True):
            if answer[-1:] != [chat.end_id]:
                answer.append(token)
        yield answers
        if step == most - 1 or all(answer[-1] == chat.end_id for answer in answers):
            return
        positions = following(positions, 1)
        mask = torch.cat([mask, torch.ones_like(mask[:, :1])], 1)
        hidden = model.decode(tokens, positions, mask, cache)[:, 0]
