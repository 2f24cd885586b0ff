"""Where OcularZoo keeps files, and how it writes them so that a kill loses nothing."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocularzoo.errors import OcularZooError

PACKAGE_DIR = Path(__file__).resolve().parent


def home() -> Path:
    """The folder of the cache and the user's own zoo."""
    return Path(os.environ.get("OCULARZOO_HOME") or "~/.ocularzoo").expanduser().absolute()


def home_folder(*parts: str) -> Path:
    """A folder below `home`, created if need be."""
    folder = home().joinpath(*parts)
    with writing_at_home(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def writing_at_home(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OcularZooError(
            f"Cannot write to {folder}: {error.strerror or error}. Set OCULARZOO_HOME to a "
            "writable folder with free space."
        ) from error


def configs_dir() -> Path:
    """The shipped configs: inside an installed package, or beside it in a checkout."""
    installed = PACKAGE_DIR / "configs"
    return installed if installed.is_dir() else PACKAGE_DIR.parent / "configs"


def stamp_of(*facts: object) -> str:
    """Stands for facts such as an input's content and the settings."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `target` only if the block succeeds."""
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def remove_unfinished(folder: Path) -> None:
    """What a killed run left of `atomic_path`. No other run may be writing to the folder."""
    for leftover in folder.glob(".*.partial"):
        leftover.unlink()


def write_atomically(target: Path, content: bytes | str) -> None:
    with atomic_path(target) as partial:
        # A file name that is no valid Unicode must not stop the report that mentions it.
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        partial.write_bytes(data)


@contextmanager
def exclusive_folder(folder: Path) -> Iterator[None]:
    """Create `folder` and keep other runs out of it. The system drops the lock on a kill."""
    import filelock

    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise OcularZooError(
            f"Another run is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise OcularZooError(f"Cannot write to the folder {folder}: {error.strerror}") from error
    with lock:
        remove_unfinished(folder)
        yield
