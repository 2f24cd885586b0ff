"""Find the parts of a config, however its datasets and pipelines are wrapped."""

from collections.abc import Iterator
from typing import Any

LOADERS = ("train_dataloader", "val_dataloader", "test_dataloader")


def parts(node: Any) -> Iterator[dict[str, Any]]:
    """Every mapping from `node` down."""
    if isinstance(node, dict):
        yield node
        yield from parts(list(node.values()))
    elif isinstance(node, list | tuple):
        for child in node:
            yield from parts(child)


def asks_questions(config: Any) -> bool:
    """Whether it is a config of EyExIn, which has a loop of its own."""
    return (config.get("model") or {}).get("type") == "EyExIn"


def steps_of(node: Any, kind: str) -> list[dict[str, Any]]:
    return [part for part in parts(node) if part.get("type") == kind]
