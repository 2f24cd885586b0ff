"""The modules that entries of the user's own zoo may import.

The list lies outside the entries, so an entry that is copied from someone else brings no trust.
"""

from collections.abc import Iterable
from pathlib import Path

from ocularzoo.storage import home, write_atomically


def trusted_modules_file() -> Path:
    return home() / "trusted_modules.txt"


def trusted_modules() -> set[str]:
    path = trusted_modules_file()
    return set(path.read_text(encoding="utf-8").split()) if path.is_file() else set()


def trust_modules(modules: Iterable[str]) -> None:
    if new := set(modules) - trusted_modules():
        write_atomically(trusted_modules_file(), "\n".join(sorted(new | trusted_modules())) + "\n")
