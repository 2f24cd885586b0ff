"""Say in plain words why a run stopped, where the cause is no bug."""

import errno
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ocularzoo.errors import OcularZooError

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FROM_A_LOADER = re.compile(r"Caught (\w+) in DataLoader worker.*\n[\w.]+\.\1: (.*)\n", re.DOTALL)
_LOST_RANK = re.compile("Connection (closed|reset) by peer")


@contextmanager
def plain_failures(work_dir: str) -> Iterator[None]:
    try:
        with _quiet_log_writers():
            yield
    except OSError as error:
        if error.errno not in _DISK_FULL:
            raise
        raise OSError(
            f"{error.strerror}. Make room in {work_dir} and in OCULARZOO_HOME. The checkpoints so "
            "far are kept, and train --resume continues from them."
        ) from error
    except OcularZooError as error:
        # torch puts a loader process's whole traceback into the message.
        if own := _FROM_A_LOADER.match(str(error)):
            raise type(error)(own[2]) from error
        raise
    except torch.OutOfMemoryError as error:
        raise OcularZooError(
            "The GPU's memory is full. Lower train_dataloader.batch_size, or for EyExIn "
            f"train_cfg.micro_batch, or train with --amp. {error}"
        ) from error
    except RuntimeError as error:
        if not _LOST_RANK.search(str(error)):
            raise
        raise OSError("Another rank has stopped; see its message") from error


@contextmanager
def _quiet_log_writers() -> Iterator[None]:
    """On a full disk, the log and TensorBoard's thread would each print their tracebacks."""
    report, raises = threading.excepthook, logging.raiseExceptions

    def report_others(failure: threading.ExceptHookArgs) -> None:
        if getattr(failure.exc_value, "errno", None) not in _DISK_FULL:
            report(failure)

    threading.excepthook, logging.raiseExceptions = report_others, False
    try:
        yield
    finally:
        threading.excepthook, logging.raiseExceptions = report, raises
