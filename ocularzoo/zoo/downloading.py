"""Download a URL, and word the failure of any download."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocularzoo.errors import WeightsError

TIMEOUT_S = 300
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES)


def download(url: str, target: Path, label: str) -> None:
    """Call it while `downloading`."""
    import httpx2
    from tqdm import tqdm

    with httpx2.stream("GET", url, follow_redirects=True, timeout=TIMEOUT_S) as response:
        size = int(response.raise_for_status().headers.get("Content-Length", 0))
        with (
            target.open("wb") as file,
            tqdm(desc=label, total=size, unit="B", unit_scale=True) as progress,
        ):
            for chunk in response.iter_bytes():
                progress.update(file.write(chunk))


@contextmanager
def downloading(source: str, by_hand: str) -> Iterator[None]:
    """Turn a failure into a WeightsError with its cure, and with how to manage `by_hand`."""
    from httpx2 import HTTPError, InvalidURL

    try:
        yield
    # RuntimeError comes from the Hub's Xet client.
    except (OSError, ValueError, RuntimeError, HTTPError, InvalidURL) as error:
        raise WeightsError(
            f"Cannot download {source}: {_advice(error)}\nOr fetch it elsewhere, {by_hand}"
        ) from error


def _advice(error: BaseException) -> str:
    from httpx2 import InvalidURL, RemoteProtocolError
    from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError

    if isinstance(error, LocalEntryNotFoundError):  # its text is about arguments of the library
        if error.__cause__ is None:
            return "HF_HUB_OFFLINE is set. Unset it."
        error = error.__cause__
    if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
        return f"{error}. Make room, or set OCULARZOO_HOME and HF_HOME to writable folders."
    if (response := getattr(error, "response", None)) is not None:
        advice = "Check the source." if response.status_code == 404 else "Try again later."
        if response.status_code in (401, 403):
            advice = "For gated or private weights on the Hub, accept their terms and set HF_TOKEN."
        return f"the server answered {response.status_code}. {advice}"
    if isinstance(error, RemoteProtocolError):
        return "the download was cut short. Try again."
    cause = str(error).partition("\n")[0].rstrip(".")
    if isinstance(error, HFValidationError | InvalidURL):
        return f"{cause}. Check the source."
    return f"{cause}. Check the connection and try again."
