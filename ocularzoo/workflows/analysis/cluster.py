"""Examine photographs on a Dask cluster. Files travel to the workers, which need no shared disk."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from ocularzoo.errors import OcularZooError
from ocularzoo.installation import require_extra
from ocularzoo.workflows.analysis.examining import Examiner, Findings
from ocularzoo.workflows.analysis.saving import Examine
from ocularzoo.workflows.analysis.settings import Settings

_CONNECT_SECONDS = 15
_WORKER_WAIT_SECONDS = 120
_examiners: dict[tuple[object, ...], Examiner] = {}
_loading = threading.Lock()


@contextmanager
def on_cluster(address: str, settings: Settings) -> Iterator[tuple[Examine, int]]:
    """A stand-in for an Examiner, and how many photographs keep the cluster busy."""
    require_extra("dask", "distributed")
    import distributed

    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OcularZooError(f"No Dask scheduler answers at {address}: {error}") from error
    fingerprint = settings.fingerprint()

    def examine(content: bytes, corrected: Mapping[str, np.ndarray]) -> Findings:
        task = client.submit(_examine, settings, fingerprint, content, corrected, pure=False)
        try:
            return task.result()
        except (distributed.KilledWorker, distributed.CancelledError, ImportError) as error:
            raise OcularZooError(
                f"The cluster failed: {error}. Finished results are kept, and the same command "
                "continues from them."
            ) from error

    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise OcularZooError(f"The Dask scheduler at {address} has no workers") from None
        yield examine, 2 * sum(client.nthreads().values())


def _examine(
    settings: Settings,
    fingerprint: tuple[object, ...],
    content: bytes,
    corrected: Mapping[str, np.ndarray],
) -> Findings:
    import distributed

    key = (settings.device, *fingerprint)
    with _loading:
        if key not in _examiners:
            if settings.fingerprint() != fingerprint:
                raise OcularZooError(
                    "A Dask worker has another version of OcularZoo or of a model; install the "
                    "same on every machine"
                )
            _examiners.clear()
            _examiners[key] = Examiner(settings, distributed.get_worker().state.nthreads)
        examiner = _examiners[key]
    return examiner(content, corrected)
