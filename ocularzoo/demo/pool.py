"""Loaded models, of which the least recently used go when the process outgrows its budget."""

import gc
import threading
from collections.abc import Callable, Hashable
from typing import Any

import psutil

from ocularzoo.allocator import release_freed_memory


class Pool:
    """The latest always stays, and a request keeps the one that it uses until it ends."""

    def __init__(self, budget_bytes: float) -> None:
        self._budget_bytes = budget_bytes
        self._loaded: dict[Hashable, Any] = {}
        self._listing = threading.Lock()
        # Neither an export nor OpenMMLab's default scope is safe in two threads at once.
        self.loading = threading.RLock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._loaded

    def get[Loaded](self, key: Hashable, load: Callable[[], Loaded]) -> Loaded:
        if (found := self._use(key)) is not None:
            return found
        with self.loading:
            if (found := self._use(key)) is None:
                found = load()
                with self._listing:
                    self._loaded[key] = found
            self.trim()
        return found

    def _use(self, key: Hashable) -> Any:
        with self._listing:
            if key in self._loaded:
                self._loaded[key] = self._loaded.pop(key)
            return self._loaded.get(key)

    def trim(self) -> None:
        while self._is_over_budget():
            with self._listing:
                if len(self._loaded) < 2:
                    return
                del self._loaded[next(iter(self._loaded))]
            gc.collect()

    def _is_over_budget(self) -> bool:
        release_freed_memory()
        return psutil.Process().memory_info().rss > self._budget_bytes
