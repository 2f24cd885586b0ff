from types import SimpleNamespace

import pytest
import torch
from tiny_models import segmentor

from ocularzoo.engine.feature_cache import FeatureCacheHook

IMAGES = torch.randn(3, 3, 32, 48, generator=torch.Generator().manual_seed(0))


@pytest.fixture
def run(tmp_path):
    """A frozen model with a cache, and the size of each batch that a stream really computed."""
    model = segmentor(frozen=True).train()
    model.backbone.cache_gb = 1
    computed = []
    model.backbone.first.register_forward_pre_hook(lambda _, x: computed.append(len(x[0])))
    runner = SimpleNamespace(model=model, cfg={}, work_dir=tmp_path, world_size=1)
    return SimpleNamespace(
        backbone=model.backbone,
        computed=computed,
        start=lambda: FeatureCacheHook().before_train(runner),
        files=lambda: sorted(tmp_path.glob("feature_cache/*/*")),
    )


def test_each_image_is_computed_once_even_across_a_restart(run):
    expected = run.backbone(IMAGES)
    run.start()
    run.backbone(IMAGES[1:2])
    torch.testing.assert_close(run.backbone(IMAGES), expected)
    run.start()
    torch.testing.assert_close(run.backbone(IMAGES), expected)
    assert run.computed == [3, 1, 2]


def test_other_pixels_precision_or_weights_find_nothing_stale(run):
    run.start()
    before = run.backbone(IMAGES).first[0]
    run.backbone(IMAGES * 1.001)
    with torch.autocast("cpu"):
        assert run.backbone(IMAGES).first[0].dtype == torch.bfloat16
    run.backbone.first.vit.norm.bias += 1
    run.start()
    torch.testing.assert_close(run.backbone(IMAGES).first[0], before + 1)
    assert run.computed == [3] * 4
    assert len(run.files()) == 3


def test_the_cache_keeps_its_bound_and_mends_a_damaged_file(run):
    one_image = 8 * 16 * 2 * 3 * 4
    run.backbone.cache_gb = 2.5 * one_image / 10**9
    run.start()
    expected = run.backbone(IMAGES)
    assert len(run.files()) == 2
    run.files()[0].write_bytes(b"cut")
    torch.testing.assert_close(run.backbone(IMAGES), expected)
    assert run.computed == [3, 2]
