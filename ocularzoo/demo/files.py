"""Uploads and results on the server's disk, until they expire."""

import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import filelock

from ocularzoo.errors import InputError

_PREFIX, _LOCK = "ocularzoo-demo-", "lock"
_STARTING_SECONDS = 5


@contextmanager
def private_folder() -> Iterator[Path]:
    """Only its owner can read it. Those that killed demos left behind are removed first."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError):
            if time.time() - lock.stat().st_mtime > _STARTING_SECONDS:
                with filelock.FileLock(lock, blocking=False):
                    shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name,
        filelock.FileLock(Path(name, _LOCK)),
    ):
        yield Path(name).resolve()


@dataclass(frozen=True)
class Files:
    """Gradio keeps its uploads in `folder`, and serves whatever lies there to whoever has the
    path. So each result gets a folder whose name cannot be guessed.
    """

    folder: Path
    keep_seconds: float
    upload_mb: float

    def new_folder(self) -> Path:
        folder = self.folder / uuid.uuid4().hex
        folder.mkdir(parents=True)
        return folder

    def save(self, name: str, content: bytes) -> str:
        path = self.new_folder() / name
        path.write_bytes(content)
        return str(path)

    def upload(self, given: str | None) -> Path:
        """Raises InputError unless a request's path is that of an upload which still exists."""
        if not given:
            raise InputError("Upload a photograph first, or try the example")
        path = Path(os.path.realpath(given))
        if not (path.is_relative_to(self.folder) and path.is_file()):
            raise InputError(f"{Path(given).name} has expired; upload it again")
        return path

    def remove_expired(self) -> None:
        oldest = time.time() - self.keep_seconds
        for path in sorted(self.folder.rglob("*"), reverse=True):
            with suppress(OSError):  # such as a folder that is not yet empty
                if path.lstat().st_mtime < oldest:
                    path.rmdir() if path.is_dir() else path.unlink()
