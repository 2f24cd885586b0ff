"""Tell frozen weights apart, so that a checkpoint need not hold them."""

import hashlib

from torch import nn

from ocularzoo.engine.checkpoint import digest_of

_VALUES_IN_DIGEST = 1024


def frozen_digest(frozen: nn.Module) -> bytes:
    """From the start of each tensor, as it is in bfloat16: all of a 7B model would take minutes."""
    starts = (
        tensor.flatten()[:_VALUES_IN_DIGEST].bfloat16()
        for tensor in frozen.state_dict().values()
        if not tensor.is_meta
    )
    # Without the names, which transformers changes between releases.
    return hashlib.sha256(b"".join(sorted(digest_of({"": start}) for start in starts))).digest()
