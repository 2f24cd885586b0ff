"""Read an entry's model config without letting a stranger's entry run code.

Configs that ship with OcularZoo or an installed plugin are code that the user installed. A folder
in the user's zoo may have come from anyone, so its config is JSON and names only registered parts.
"""

import importlib
import json
import re
from typing import Any

from mmengine import Config, ConfigDict
from mmengine.registry import MODELS

import ocularzoo.models  # noqa: F401  (fills both toolboxes' registries)
from ocularzoo.errors import OcularZooError
from ocularzoo.storage import configs_dir
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.trust import trusted_modules, trusted_modules_file

# These fetch starting weights, which the entry's own weights replace anyway.
_STARTING_WEIGHTS = ("init_cfg", "pretrained", "checkpoint_path")
_TAKE_A_SOURCE = (
    "TimmViT",
    "DINOv3",
    "TimmConvNeXt",
    "TimmMobileNet",
    "TimmExpert",
    "RetClipExpert",
)
# The rest of mmpretrain holds wrappers of transformers, which can be told to run a model's code.
_LOADS_CODE = re.compile(
    r"transformers\.|mmpretrain\.models\.(?!backbones\.|utils\.(norm|data_preprocessor))"
)


def read_model_config(entry: Entry) -> ConfigDict:
    if entry.answers_questions:
        importlib.import_module("ocularzoo.eyexin")  # an extra, which registers its parts
    path = entry.config_path.resolve()
    installed = entry.origin != "user" or path.is_relative_to(configs_dir())
    if installed and path.suffix == ".py":
        return ConfigDict(without_starting_weights(Config.fromfile(path).model))
    if path.suffix != ".json":
        raise OcularZooError(
            f"Refused {path}: a config in your own zoo must be JSON, since a Python file could run "
            "code. `ocularzoo add` writes one."
        )
    try:
        content = json.loads(path.read_bytes())
        model, modules = without_starting_weights(content["model"]), content.get("imports", [])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise OcularZooError(f"{path} is not a model config: {error!r}") from error
    for module in modules:
        if not installed and module not in trusted_modules():
            raise OcularZooError(
                f"{entry.name} wants to import {module!r}. If you trust that module, add its name "
                f"as a line to {trusted_modules_file()}"
            )
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise OcularZooError(f"{entry.name} needs the module {module!r}: {error}") from error
    _check_registered(model, entry)
    return ConfigDict(model)


def without_starting_weights(node: Any) -> Any:
    if isinstance(node, dict):
        kept = {
            k: without_starting_weights(v) for k, v in node.items() if k not in _STARTING_WEIGHTS
        }
        if node.get("type") in _TAKE_A_SOURCE or (node.get("frozen") and "pretrained" in node):
            # Neither the weights that adapters adapt nor a frozen expert's are stored.
            is_needed = node.get("lora_rank") is not None or bool(node.get("frozen"))
            kept["pretrained"] = is_needed and node.get("pretrained", True)
        return kept
    if isinstance(node, list | tuple):
        return type(node)(map(without_starting_weights, node))
    return node


def scope_of(entry: Entry) -> str:
    """The toolbox whose registry builds the entry's network."""
    return "mmpretrain" if entry.is_two_eye or entry.answers_questions else "mmseg"


def _check_registered(node: Any, entry: Entry) -> None:
    """mmengine imports whatever name its registries do not hold."""
    if isinstance(node, list):
        for child in node:
            _check_registered(child, entry)
    elif isinstance(node, dict):
        if node.get("_scope_", scope_of(entry)) != scope_of(entry):
            raise OcularZooError(f"Refused {entry.name}: it names the scope {node['_scope_']!r}")
        if "type" in node and not _is_registered(str(node["type"]), scope_of(entry)):
            raise OcularZooError(
                f"Refused {entry.name}: {node['type']!r} is not a registered model part, "
                "or is one that can load code"
            )
        _check_registered(list(node.values()), entry)


def _is_registered(part: str, own_scope: str) -> bool:
    scope, _, key = part.rpartition(".")
    if (scope := scope or own_scope) not in ("mmseg", "mmpretrain"):
        return False
    found = MODELS.children[scope].module_dict.get(key)
    found = found or (MODELS.module_dict.get(key) if scope == own_scope else None)
    return found is not None and not _LOADS_CODE.match(found.__module__)


def imports_of(entry: Entry) -> list[str]:
    """The modules that register the parts of an entry whose config has been read."""
    is_json = entry.config_path.suffix == ".json"
    return json.loads(entry.config_path.read_bytes()).get("imports", []) if is_json else []
