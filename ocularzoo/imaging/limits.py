"""The largest input that is read, so that a damaged header cannot exhaust the memory."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocularzoo.errors import InputError
from ocularzoo.storage import sha256_of

MAX_PIXELS = 150_000_000
MAX_FILE_BYTES = 2_000_000_000
TOO_MANY_PIXELS = f"the image exceeds the limit of {MAX_PIXELS // 10**6} megapixels"


def check_pixel_count(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{TOO_MANY_PIXELS}: it claims {width} x {height} pixels")


@contextmanager
def reading() -> Iterator[None]:
    """Turn the system's errors into an InputError with the cause."""
    try:
        yield
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}") from error


@contextmanager
def naming(place: Path | str) -> Iterator[None]:
    """Put the file in front of the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def read_file(path: Path) -> bytes:
    """Raises InputError with the cause."""
    check_file(path)
    with reading():
        return path.read_bytes()


def content_hash(path: Path) -> str:
    """Raises InputError with the cause."""
    check_file(path)
    with reading():
        return sha256_of(path)


def check_file(path: Path) -> None:
    """Raise InputError unless `path` is a regular file of a sensible size."""
    try:
        status = path.stat()
    except FileNotFoundError:
        raise InputError("the file does not exist") from None
    except (OSError, ValueError) as error:
        raise InputError(f"the file cannot be opened: {error}") from error
    if stat.S_ISDIR(status.st_mode):
        raise InputError("this is a folder, or a folder that cannot be listed, and not a file")
    if not stat.S_ISREG(status.st_mode):
        raise InputError("this is not a regular file")
    if status.st_size == 0:
        raise InputError("the file is empty")
    if status.st_size > MAX_FILE_BYTES:
        raise InputError(f"the file exceeds the limit of {MAX_FILE_BYTES // 10**9} GB")
