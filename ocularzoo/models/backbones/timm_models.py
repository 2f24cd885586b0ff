"""Build timm's networks from a config that a stranger may have written."""

from collections.abc import Mapping, Sequence
from typing import Any

from mmengine.model import BaseModule

from ocularzoo.errors import OcularZooError


class TimmBackbone(BaseModule):
    """Starts from the weights in `source`, and with a `lora_rank` only adapts them."""

    source: str | None
    lora_rank: int | None

    @property
    def needs(self) -> str | None:
        """The source of the weights that a checkpoint of this backbone leaves out."""
        return None if self.lora_rank is None else self.source

    def init_weights(self) -> None:
        # mmengine's own would have timm draw every weight again.
        if self.source and self.lora_rank is None:
            self._load_pretrained(self.source)
        self._is_init = True

    def _load_pretrained(self, source: str) -> None:
        raise NotImplementedError


def create_timm_model(
    model_name: str,
    families: Sequence[str],
    architecture: Mapping[str, Any] | None,
    adjustable: set[str],
    **options: Any,
) -> Any:
    """With random weights and no classifier. `architecture` may set what is `adjustable`."""
    import timm  # two seconds, which other models are spared

    # timm would fetch the config of a name such as `hf-hub:...`.
    if not timm.models.is_model_in_modules(model_name, list(families)):
        raise OcularZooError(
            f"{model_name!r} is not among timm.list_models(module={list(families)})"
        )
    architecture = dict(architecture or {})
    if not architecture.keys() <= adjustable:
        raise OcularZooError(f"architecture takes {', '.join(sorted(adjustable))} and no more")
    return timm.create_model(model_name, num_classes=0, **options | architecture)


def hub_source(pretrained_cfg: Mapping[str, Any]) -> str:
    repository = pretrained_cfg.get("hf_hub_id")
    if not repository:
        raise OcularZooError(
            f"timm knows no weights for {pretrained_cfg['architecture']}. Set `pretrained` to a "
            "file, or to False."
        )
    return f"hf://{repository}"
