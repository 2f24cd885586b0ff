"""EyExIn: a frozen vision-language model with an expert stream, deep injection and LoRA."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import peft
import torch
from mmpretrain.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from ocularzoo.engine.checkpoint import check_fit
from ocularzoo.engine.feature_cache import FeatureCache
from ocularzoo.errors import OcularZooError, WeightsError
from ocularzoo.eyexin.experts import Expert
from ocularzoo.eyexin.frozen import frozen_digest
from ocularzoo.eyexin.hosts import Host
from ocularzoo.eyexin.routing import Evidence, Fusion, Injection
from ocularzoo.eyexin.samples import Encoder, Sample, View, following

_ADAPTED = ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj")


class Sight(NamedTuple):
    """One picture's NxD fused tokens and, under gated fusion, the expert's Nx1 share in them."""

    fused: Tensor
    share: Tensor | None


@MODELS.register_module()
class EyExIn(nn.Module):
    """The defaults are the paper's.

    Args:
        host, expert: Configs of a `Host` and an `Expert`. Without fusion there is no expert.
        fusion: `gated`, `add` or None.
        injection: `adaptive`, `direct` or None.
        injection_layers: Counted from 0; by default all but the first.
        router_width: Inside each gate's MLP.
        max_tokens: Of a conversation. An image takes at most half.
        dtype: Of the host. In bfloat16 all runs under autocast; what is trained stays float32.
    """

    base_digest: Tensor
    # By stream; set while training or testing.
    caches: Mapping[str, FeatureCache] = {}

    def __init__(
        self,
        host: Mapping[str, Any],
        expert: Mapping[str, Any] | None = None,
        fusion: str | None = "gated",
        injection: str | None = "adaptive",
        injection_layers: Sequence[int] | None = None,
        router_width: int = 256,
        lora_rank: int = 16,
        lora_alpha: float = 32,
        max_tokens: int = 2048,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        super().__init__()
        if fusion and not expert:
            raise OcularZooError("fusion needs an expert; or set it to None")
        # First, since a missing file should be reported before gigabytes are fetched.
        self.expert: Expert | None = MODELS.build(dict(expert)) if fusion and expert else None
        self.host: Host = MODELS.build({**host, "most_tokens": max_tokens // 2, "dtype": dtype})
        self.max_tokens, self.dtype = max_tokens, dtype
        self.digests = {"general": frozen_digest(self.host)}
        if self.expert and self.expert.frozen:
            self.digests["expert"] = frozen_digest(self.expert.requires_grad_(False))
        self.register_buffer("base_digest", torch.tensor([*b"".join(self.digests.values())]))

        language, width = self.host.language, self.host.width
        # Given the decoder alone, peft cannot reach the vision tower's layers of the same names.
        lora = peft.LoraConfig(r=lora_rank, lora_alpha=lora_alpha, target_modules=list(_ADAPTED))
        self._merge = peft.LoraModel(language, lora, "default").merge_and_unload
        for module in language.modules():
            if isinstance(module, peft.tuners.lora.LoraLayer):
                module.cast_input_dtype_enabled = False  # autocast would only cast it back
                module.lora_A.float()
                module.lora_B.float()
        self.fusion = self.injection = None
        if fusion and self.expert:
            self.fusion = Fusion(fusion, self.expert.width, width, router_width)
        if injection:
            possible = range(1, len(language.layers))
            layers = list(possible if injection_layers is None else injection_layers)
            if not layers or layers != sorted(set(layers) & set(possible)):
                raise OcularZooError(f"injection_layers must rise from 1 to at most {possible[-1]}")
            self.injection = Injection(injection, layers, width, router_width)
            self.injection.attach(language.layers)

    @property
    def device(self) -> torch.device:
        return self.base_digest.device

    @property
    def gammas(self) -> dict[int, float]:
        """tanh(gamma) by layer."""
        if not (self.injection and self.injection.is_adaptive):
            return {}
        return dict(zip(self.injection.layers, self.injection.gammas.tanh().tolist(), strict=True))

    def encoder(self, preprocessing: Mapping[str, Any]) -> Encoder:
        return Encoder(self.host, self.expert, self.max_tokens, preprocessing)

    def trained_state(self) -> dict[str, Tensor]:
        """All that a checkpoint holds: what is trained, and a digest of what is not."""
        trained = {name for name, tensor in self.named_parameters() if tensor.requires_grad}
        kept = ("base_digest",) if "expert" in self.digests else ("base_digest", "expert.")
        return {k: v for k, v in self.state_dict().items() if k in trained or k.startswith(kept)}

    def load_trained(self, weights: Mapping[str, Tensor], source: Path) -> None:
        check_fit(self.trained_state(), weights, source)
        if weights["base_digest"].tolist() != self.base_digest.tolist():
            raise WeightsError(
                f"{source} was trained on other frozen weights than those of this host "
                f"({self.host.source}) and expert. Put the original ones back."
            )
        self.load_state_dict(weights, strict=False)

    def for_inference(self) -> EyExIn:
        """It can no longer be trained or saved."""
        if self.dtype == torch.float32:  # bfloat16 would round small adapters away
            self._merge()
        return self.eval().requires_grad_(False)

    def see(self, views: Sequence[View]) -> list[Sight]:
        with self._precision():
            general = [self._general(view) for view in views]
            if self.expert is None or self.fusion is None:
                return [Sight(tokens, None) for tokens in general]
            grids = self._expert(self.expert, views)
            sights = []
            for tokens, grid, view in zip(general, grids, views, strict=True):
                if view.gains is not None:
                    grid = grid * view.gains.to(self.device)[:, None, None]
                sights.append(Sight(*self.fusion(tokens, grid, view.grid)))
            return sights

    def _general(self, view: View) -> Tensor:
        @torch.no_grad()
        def compute(*_: Tensor) -> list[Tensor]:
            return [self.host.features(view.general.to(self.device), view.grid).T[None]]

        cache = self.caches.get("general")
        (tokens,) = compute() if cache is None else cache.features(view.key[None], compute)
        return tokens[0].T.to(self.device)

    def _expert(self, expert: Expert, views: Sequence[View]) -> Tensor:
        def compute(canvases: Tensor) -> list[Tensor]:
            return [expert(canvases.to(self.device))]

        cache = self.caches.get("expert")
        canvases = torch.stack([view.expert for view in views])  # type: ignore[misc]
        (grids,) = compute(canvases) if cache is None else cache.features(canvases, compute)
        return grids.to(self.device)

    def read(
        self, samples: Sequence[Sample], sights: Sequence[Sight] | None = None, cache: Any = None
    ) -> tuple[Tensor, Evidence | None]:
        """BxLxD hidden states, padded on the right. `sights` spares computing the views again."""
        views = [sample.view for sample in samples if sample.view]
        sights = self.see(views) if sights is None and views else sights or []
        ids = pad_sequence([sample.ids for sample in samples], True).to(self.device)
        counts = [int((s.ids == self.host.image_id).sum()) for s in samples]
        if list(filter(None, counts)) != [len(sight.fused) for sight in sights]:
            raise OcularZooError(
                f"The text has {counts} places for image tokens, and the images have "
                f"{[len(sight.fused) for sight in sights]}"
            )
        length = ids.shape[1]
        positions = [
            torch.cat([s.positions, following(s.positions, length - len(s.ids))], -1)
            for s in samples
        ]
        evidence = None
        if sights:
            rows = (ids.flatten() == self.host.image_id).nonzero()[:, 0]
            evidence = Evidence(torch.cat([sight.fused for sight in sights]), rows)
        mask = self._branch_mask(samples)
        return self.decode(ids, torch.stack(positions, -2), mask, cache, evidence), evidence

    def decode(
        self,
        ids: Tensor,
        positions: Tensor,
        mask: Tensor | None,
        cache: Any,
        evidence: Evidence | None = None,
    ) -> Tensor:
        """Cached keys and values carry the image, so later tokens need no `evidence`."""
        language = self.host.language
        embedded = language.get_input_embeddings()(ids)
        if evidence:
            fused = evidence.fused.to(embedded.dtype)
            embedded = embedded.flatten(0, 1).index_put((evidence.rows,), fused).view_as(embedded)
        with self._precision():
            return language(
                inputs_embeds=embedded,
                position_ids=positions.to(self.device),
                attention_mask=mask,
                cache=cache,
                use_cache=cache is not None,
                **({"evidence": evidence} if self.injection else {}),
            ).last_hidden_state

    def logits(self, hidden: Tensor) -> Tensor:
        with self._precision():
            return self.host.model.get_output_embeddings()(hidden).float()

    def losses(self, samples: Sequence[Sample], hidden: Tensor) -> Tensor:
        """The cross-entropy of every target. The vocabulary head runs nowhere else."""
        sources = torch.cat([s.sources + row * hidden.shape[1] for row, s in enumerate(samples)])
        targets = torch.cat([sample.targets for sample in samples]).to(self.device)
        logits = self.logits(hidden.flatten(0, 1)[sources.to(self.device)])
        return F.cross_entropy(logits, targets, reduction="none")

    def forward(self, samples: Sequence[Sample]) -> Tensor:
        """The sum of the losses."""
        return self.losses(samples, self.read(samples)[0]).sum()

    def _branch_mask(self, samples: Sequence[Sample]) -> Tensor | None:
        """None is plain causal attention, under which no real token sees the padding."""
        own = [sample.branches for sample in samples if sample.branches is not None]
        if not own:
            return None
        branch = pad_sequence(own, True).to(self.device)[:, None]
        seen = ((branch == 0) | (branch == branch.mT)).tril()
        return torch.where(seen, 0, -torch.inf).to(self.dtype)[:, None]

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)
