"""Build a part of a config that mmpretrain registers."""

from collections.abc import Mapping
from typing import Any

from mmengine import DefaultScope
from mmengine.registry import Registry

from ocularzoo.errors import OcularZooError


def build_part(registry: Registry, config: Mapping[str, Any], where: str = "the config") -> Any:
    """A misspelt or missing argument is the user's error, to be looked for in `where`."""
    try:
        with DefaultScope.overwrite_default_scope("mmpretrain"):  # not that of an earlier run
            return registry.build(dict(config))
    except TypeError as error:
        if "argument" not in str(error):
            raise
        raise OcularZooError(f"Check {where}: {error}") from error
