"""The zoo as the demo offers it: every entry, with the operator's weights for recipes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ocularzoo.errors import OcularZooError
from ocularzoo.storage import sha256_of
from ocularzoo.zoo.entry import Entry, Weights
from ocularzoo.zoo.index import find_entry, list_entries


class Catalogue:
    """The checkpoints' weights are copied to `folder`. Raises OcularZooError for a wrong one."""

    def __init__(self, checkpoints: Mapping[str, Path], folder: Path) -> None:
        self._given = {
            name: _with_weights(find_entry(name), file, folder)
            for name, file in checkpoints.items()
        }

    def entries(self) -> list[Entry]:
        """As they are now, so a model that was added shows when the page is next loaded."""
        return [self._given.get(entry.name, entry) for entry in list_entries()]

    def find(self, name: str | None) -> Entry:
        if not name:
            raise OcularZooError("Choose a model first")
        return self._given.get(name) or find_entry(name)


def _with_weights(recipe: Entry, checkpoint: Path, folder: Path) -> Entry:
    if recipe.weights:
        raise OcularZooError(f"{recipe.name} has weights. For yours, use `ocularzoo add`.")
    # These import PyTorch.
    from ocularzoo.engine.checkpoint import read_checkpoint, save_weights
    from ocularzoo.predict.network import build_network

    folder.mkdir(exist_ok=True)
    path, content = folder / f"{recipe.name}.safetensors", read_checkpoint(checkpoint)
    save_weights(content["state_dict"], path)
    facts = content.get("meta", {}).get("dataset_meta", {})
    entry = replace(
        recipe,
        status="synthetic" if facts.get("synthetic") else "trained",
        weights=Weights(str(path), sha256_of(path)),
        metrics=[],
        method="",
        limits=["The operator gave these weights at start-up. They are unmeasured."],
    )
    if entry.is_two_eye:
        entry = replace(
            entry,
            classes=list(facts.get("classes", entry.classes)),
            preprocessing=facts.get("preprocessing", entry.preprocessing),
            segmenters=facts.get("segmenters", {}),
        )
    if not entry.answers_questions:  # whose host would take minutes
        build_network(entry)
    return entry
