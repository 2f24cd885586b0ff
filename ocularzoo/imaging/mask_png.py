"""Write masks as PNG. zlib-ng finds their runs over three times as fast as OpenCV's zlib."""

import struct

import numpy as np
from zlib_ng import zlib_ng

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY_IN_8_BITS = bytes((8, 0, 0, 0, 0))
_ROWS_AT_ONCE = 64  # which stay in the processor's cache


def encode_mask(mask: np.ndarray) -> bytes:
    """An HxW boolean mask as an 8-bit PNG of 0 and 255."""
    height, width = mask.shape
    deflate, parts = zlib_ng.compressobj(1, strategy=zlib_ng.Z_RLE), []
    lines = np.zeros((_ROWS_AT_ONCE, 1 + width), np.uint8)  # each starts with 0, for no filter
    for top in range(0, height, _ROWS_AT_ONCE):
        rows = mask[top : top + _ROWS_AT_ONCE]
        np.multiply(rows, np.uint8(255), out=lines[: len(rows), 1:])
        parts.append(deflate.compress(lines[: len(rows)].data))
    header = _chunk(b"IHDR", struct.pack(">II", width, height) + _GREY_IN_8_BITS)
    pixels = _chunk(b"IDAT", b"".join([*parts, deflate.flush()]))
    return _SIGNATURE + header + pixels + _chunk(b"IEND", b"")


def _chunk(kind: bytes, data: bytes) -> bytes:
    body = kind + data
    return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib_ng.crc32(body))
