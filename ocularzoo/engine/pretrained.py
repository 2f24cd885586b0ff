"""Stop a run whose pretrained part stayed random; mmengine only logs a warning."""

from collections.abc import Mapping
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import nn

from ocularzoo.errors import WeightsError

# Segmentation backbones add a few norms to the classifiers that they start from.
_LEAST_LOADED = 0.9


class RequirePretrainedHook(Hook):
    """Watches the loading itself, since many backbones read their `init_cfg` in their own way."""

    def before_run(self, runner: Runner) -> None:
        self.parts = {
            name: module for name, module in runner.model.named_modules() if _is_pretrained(module)
        }
        self.loaded: set[int] = set()
        self.watchers = [
            module.register_load_state_dict_pre_hook(self._note)
            for part in self.parts.values()
            for module in part.modules()
        ]

    def before_train(self, runner: Runner) -> None:
        for watcher in self.watchers:
            watcher.remove()
        for name, part in self.parts.items():
            total = sum(parameter.numel() for parameter in part.parameters())
            loaded = sum(p.numel() for p in part.parameters() if id(p) in self.loaded)
            if loaded < _LEAST_LOADED * total:
                raise WeightsError(
                    f"The checkpoint in the init_cfg of {name or 'the model'} fills {loaded} of "
                    f"its {total} parameters. Its keys are laid out differently: set `prefix` "
                    "(such as 'backbone.'), or convert them."
                )

    def _note(self, module: nn.Module, weights: Mapping[str, Any], prefix: str, *_: Any) -> None:
        for name, parameter in module.named_parameters(recurse=False):
            if getattr(weights.get(prefix + name), "shape", None) == parameter.shape:
                self.loaded.add(id(parameter))


def _is_pretrained(module: nn.Module) -> bool:
    init_cfg = getattr(module, "init_cfg", None) or []
    steps = [init_cfg] if isinstance(init_cfg, dict) else init_cfg
    return any(step.get("type") == "Pretrained" for step in steps)
