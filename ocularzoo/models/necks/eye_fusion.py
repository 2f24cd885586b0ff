"""BiNeXt's fusion of one eye's image and structure maps."""

import torch
from torch import Tensor, nn


class SqueezeExcite(nn.Sequential):
    """GAP(SE(x)), which is the gate times GAP(x)."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__(
            nn.Linear(width, hidden), nn.ReLU(), nn.Linear(hidden, width), nn.Sigmoid()
        )

    def forward(self, tokens: Tensor) -> Tensor:
        pooled = tokens.mean(1)
        return pooled * super().forward(pooled)


class PooledCrossAttention(nn.Module):
    """GAP(attention): the weights are averaged over the queries before the values are projected."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.value, self.output = (nn.Linear(width, width) for _ in range(3))
        self.key = nn.Linear(width, width, bias=False)  # the softmax would cancel one

    def forward(self, queries: Tensor, tokens: Tensor) -> Tensor:
        query, key = (
            projected.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for projected in (self.query(queries), self.key(tokens))
        )
        weights = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(-1).mean(2)
        by_head = self.value.weight.unflatten(0, (self.heads, -1))
        values = torch.einsum("bhw,hdw->bhd", weights @ tokens, by_head)
        return self.output(values.flatten(1) + self.value.bias)


class EyeFusion(nn.Module):
    """GAP(SE(I) + SE(S) + Attention(Q=S, K=V=I)), from BxNxC tokens to BxC."""

    def __init__(self, width: int, se_channels: int, heads: int, *, structure: bool) -> None:
        super().__init__()

        def pooling() -> nn.Module:
            return SqueezeExcite(width, se_channels) if se_channels else _Mean()

        self.image = pooling()
        if structure:
            self.structure = pooling()
            self.attention = PooledCrossAttention(width, heads)

    def forward(self, image: Tensor, structure: Tensor | None) -> Tensor:
        if structure is None:
            return self.image(image)
        return self.image(image) + self.structure(structure) + self.attention(structure, image)


class _Mean(nn.Module):
    def forward(self, tokens: Tensor) -> Tensor:
        return tokens.mean(1)
