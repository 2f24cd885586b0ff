"""Build an entry's OpenMMLab model, with its weights."""

from typing import Any

from mmengine import ConfigDict
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope

from ocularzoo.engine.checkpoint import load_weights, read_checkpoint
from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.windows import Windows
from ocularzoo.models import MultiLabelSegmentor
from ocularzoo.models.classifiers.two_eye import TwoEyeClassifier
from ocularzoo.models.zoo_config import read_model_config, scope_of
from ocularzoo.zoo.entry import Entry
from ocularzoo.zoo.weights import fetch_weights


def build_model(entry: Entry, config: ConfigDict | None = None) -> Any:
    """In evaluation mode, with every tensor loaded from the entry's verified weights."""
    weights = fetch_weights(entry)
    config = config or read_model_config(entry)
    with DefaultScope.overwrite_default_scope(scope_of(entry)):
        model = revert_sync_batchnorm(MODELS.children[scope_of(entry)].build(config))
    kind = TwoEyeClassifier if entry.is_two_eye else MultiLabelSegmentor
    if not isinstance(model, kind):
        raise OcularZooError(f"{entry.name} must be a {kind.__name__}, not {config['type']}")
    classes = model.num_classes if entry.is_two_eye else model.out_channels
    if classes != len(entry.classes):
        raise OcularZooError(
            f"{entry.name} names {len(entry.classes)} classes, but its network has {classes}"
        )
    if (entry.windows and Windows(**entry.windows)) != getattr(model, "windows", None):
        raise OcularZooError(
            f"The windows of {entry.name} must be the crop_size and stride of its config's test_cfg"
        )
    load_weights(model, read_checkpoint(weights)["state_dict"], weights)
    return model.eval()
