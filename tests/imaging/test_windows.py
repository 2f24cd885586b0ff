import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocularzoo.errors import OcularZooError
from ocularzoo.imaging.fov import Box
from ocularzoo.imaging.windows import PROBABILITIES, Windows

sides = st.integers(1, 60)


@given(sides, sides, st.integers(0, 20), st.integers(0, 20), st.integers(4, 16))
def test_windows_give_back_what_a_pointwise_network_finds(height, width, top, left, stride):
    canvas = np.random.default_rng(0).random((2, height + top + 3, width + left), np.float32)
    content = Box(left, top, width, height)

    def network(boxes):
        return ({PROBABILITIES: canvas[:, *b.slices], "gate": np.array([0.25, 1])} for b in boxes)

    outputs = Windows([16, 24], [stride, stride]).run(network, canvas.shape[1:], content)
    inside = (slice(None), *content.slices)
    np.testing.assert_allclose(outputs[PROBABILITIES][inside], canvas[inside], atol=1e-5)
    np.testing.assert_allclose(outputs["gate"], [0.25, 1])


def test_windows_that_disagree_leave_no_seam():
    def network(boxes):
        return ({PROBABILITIES: np.full((1, 8, 64), float(i))} for i, _ in enumerate(boxes))

    line = Windows([8, 64], [8, 32]).run(network, (8, 96))[PROBABILITIES][0, 4]
    assert (line[0], line[-1]) == pytest.approx((0, 1))
    assert np.abs(np.diff(line)).max() < 0.04


@pytest.mark.parametrize("stride", [None, (0, 0), (300, 300), (1, 1), 128])
def test_a_wrong_stride_is_refused(stride):
    with pytest.raises(OcularZooError, match="stride"):
        Windows.of({"mode": "slide", "crop_size": (256, 256), "stride": stride})
