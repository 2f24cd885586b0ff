"""Find the files of a repository on the Hugging Face Hub, or download them."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ocularzoo.errors import WeightsError
from ocularzoo.storage import home, home_folder
from ocularzoo.zoo.downloading import TIMEOUT_S, downloading

HUB_SCHEME = "hf://"
_SOURCE = re.compile(
    r"hf://(?P<repo>[^/@]+/[^/@]+)(@(?P<revision>refs/pr/\d+|[^/]+))?(/(?P<file>.+))?"
)
_BACKBONES_VARIABLE = "OCULARZOO_BACKBONES"


@dataclass(frozen=True)
class HubSource:
    text: str
    repo: str
    revision: str | None
    file: str | None

    @classmethod
    def parse(cls, text: str) -> HubSource:
        if not (parts := _SOURCE.fullmatch(text)):
            raise WeightsError(f"{text} does not have the form hf://OWNER/REPO[@REVISION][/FILE]")
        return cls(text, **parts.groupdict())

    def fetch(self, needed: Sequence[str], also: Sequence[str] = ()) -> Path:
        """A folder with the `needed` files, and with those that match `also`.

        It is looked for in `$OCULARZOO_BACKBONES/REPO`, our cache and the Hub's, and is then
        downloaded to ours. Only the first of `needed` must be a plain name, not a pattern.
        """
        name, own = self.repo.partition("/")[2], os.environ.get(_BACKBONES_VARIABLE)
        if own and Path(own, name, needed[0]).expanduser().is_file():
            return Path(own, name).expanduser()
        place = f"DIR/{name}/{'' if also else needed[0]}"
        with downloading(self.text, f"save it as {place} and set {_BACKBONES_VARIABLE}=DIR."):
            folder = self._complete([*needed, *also], self._cache_with(needed[0]))
        for pattern in needed:
            if not any(folder.glob(pattern)):
                raise WeightsError(
                    f"Found no {pattern} of {self.text}. Check the source and the connection."
                )
        return folder

    def snapshot(self, patterns: Sequence[str], cache: Path, *, offline: bool = False) -> Path:
        """Call it while `downloading`."""
        from huggingface_hub import HfApi, constants, snapshot_download

        constants.HF_HUB_DISABLE_TELEMETRY = True
        # People set this to years, to mean never, and that overflows in the client.
        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, TIMEOUT_S)
        # The library reads this on import, and a notebook may set it later.
        unplugged = os.environ.get("HF_HUB_OFFLINE", "").upper() in constants.ENV_VARS_TRUE_VALUES
        offline = offline or unplugged or constants.is_offline_mode()
        if not offline and not self._is_cached(patterns[0], cache):
            # This fails at once without a connection; listing a commit would retry for long.
            HfApi().repo_info(
                self.repo, revision=self.revision, timeout=constants.HF_HUB_ETAG_TIMEOUT
            )
        folder = snapshot_download(
            self.repo,
            revision=self.revision,
            cache_dir=cache,
            allow_patterns=list(patterns),
            local_files_only=offline,
        )
        return Path(folder)

    def _is_cached(self, file: str, cache: Path) -> bool:
        from huggingface_hub import try_to_load_from_cache

        return isinstance(try_to_load_from_cache(self.repo, file, cache, self.revision), str)

    def _cache_with(self, file: str) -> Path:
        from huggingface_hub import constants

        for cache in (home() / "cache" / "hub", Path(constants.HF_HUB_CACHE)):
            if self._is_cached(file, cache):
                return cache
        return home_folder("cache", "hub")

    def _complete(self, patterns: Sequence[str], cache: Path) -> Path:
        from huggingface_hub import get_cached_repo_tree
        from huggingface_hub.errors import CachedRepoTreeNotFoundError, LocalEntryNotFoundError

        with suppress(CachedRepoTreeNotFoundError, LocalEntryNotFoundError):
            # Without a listing, the library takes whatever it has cached for complete.
            if not all(self._is_cached(pattern, cache) for pattern in patterns):
                get_cached_repo_tree(self.repo, revision=self.revision, cache_dir=cache)
            return self.snapshot(patterns, cache, offline=True)
        return self.snapshot(patterns, cache)
