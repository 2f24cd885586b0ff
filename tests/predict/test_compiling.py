import numpy as np
import pytest

from ocularzoo.predict.compiled_runtime import _core, _infer_requests


@pytest.mark.parametrize("check", ["nan", "inf", "finite"])
def test_a_graph_with_attention_tells_numbers_from_what_is_missing(check):
    _core()
    from openvino import Model
    from openvino import opset13 as ops

    given = np.array([[1, 2, np.nan, np.inf, -3, 4, 5, 6, 7, 8, -np.inf]], np.float32)
    values = ops.parameter(given.shape, np.float32)
    scores = ops.divide(ops.subtract(values, np.ones_like(given)), np.full_like(given, 2))
    replaced = ops.select(getattr(ops, f"is_{check}")(scores), np.float32(0), scores)
    request = _infer_requests(Model([replaced, ops.softmax(values, 1)], [values]), 1).get()
    expected = np.where(getattr(np, f"is{check}")(given), 0, (given - 1) / 2)
    np.testing.assert_array_equal(request.infer([given])[0], expected)
