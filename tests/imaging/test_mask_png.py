import io

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from ocularzoo.imaging.mask_png import encode_mask


@given(st.integers(1, 200), st.integers(1, 70), st.floats(0, 1), st.booleans())
def test_two_decoders_read_the_mask_back(height, width, share, turned):
    mask = np.random.default_rng(0).random((height, width)) < share
    mask = mask.T[::-1] if turned else mask
    png = encode_mask(mask)
    Image.open(io.BytesIO(png)).verify()
    assert np.array_equal(Image.open(io.BytesIO(png)), mask * 255)
    assert np.array_equal(cv2.imdecode(np.frombuffer(png, np.uint8), -1), mask * 255)
