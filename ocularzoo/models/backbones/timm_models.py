"""Build timm's networks from a config that a stranger may have written."""

from collections.abc import Mapping, Sequence
from typing import Any

from ocularzoo.errors import OcularZooError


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


def hub_source(model: Any) -> str:
    repository = model.pretrained_cfg.get("hf_hub_id")
    if not repository:
        raise OcularZooError(
            f"timm knows no weights for {model.pretrained_cfg['architecture']}. Set "
            "`pretrained` to a file, or to False."
        )
    return f"hf://{repository}"
