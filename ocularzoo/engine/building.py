"""Build from a config, and report what is wrong with it as the user's error."""

import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mmengine import DefaultScope
from mmengine.registry import Registry

from ocularzoo.errors import OcularZooError

# What OpenMMLab and torch raise for an unknown type or argument, or a senseless value.
_REFUSALS = (TypeError, ValueError, KeyError, AssertionError)
_LONGEST_MESSAGE = 400  # mmengine's quote whole sections of the config


@contextmanager
def config_faults(where: str = "the config", *also: type[Exception]) -> Iterator[None]:
    """The message names the line that raised, since that may be in a plugin of the user's."""
    refusals: tuple[type[Exception], ...] = (*_REFUSALS, *also)
    try:
        yield
    except refusals as error:
        cause = str(error.args[0] if isinstance(error, KeyError) else error)[:_LONGEST_MESSAGE]
        line = traceback.extract_tb(error.__traceback__)[-1]
        raise OcularZooError(
            f"Check {where}: {cause}\n({type(error).__name__} at {line.filename}:{line.lineno})"
        ) from error


def build_part(
    registry: Registry,
    config: Mapping[str, Any],
    where: str = "the config",
    scope: str = "mmpretrain",
) -> Any:
    """Under the toolbox `scope`, and not that of an earlier run."""
    with DefaultScope.overwrite_default_scope(scope), config_faults(where):
        return registry.build(dict(config))
