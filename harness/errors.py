"""Exit statuses, and the errors that a user is expected to meet and can mend."""

import contextlib
from collections.abc import Iterator
from enum import IntEnum


class Exit(IntEnum):
    HOLDS = 0
    FAILED = 1
    BAD_INPUT = 2
    UNDECIDED = 3


class HmasError(Exception):
    """An expected failure. Its message names the place, the cause and the mend, and is all that the user sees."""

    exit_status = Exit.BAD_INPUT


class InputError(HmasError):
    """A file or an argument cannot be used."""


class ConfigError(HmasError):
    """A configuration file cannot be used."""


class GitError(HmasError):
    """Git is missing, or cannot answer."""


class PluginError(HmasError):
    """A plugin cannot be loaded, or clashes with another."""


class StoreError(HmasError):
    """The store cannot be read or written: it is locked, damaged, full or read-only."""


class NewerStoreError(StoreError):
    """The store was written by a later version, and is left untouched."""


@contextlib.contextmanager
def exit_as_crash() -> Iterator[None]:
    """A plugin's `sys.exit(0)` must not pass for HMAS's own answer. Statuses over 128 are those of our signals."""
    try:
        yield
    except SystemExit as ending:
        if isinstance(ending.code, int) and ending.code > 128:
            raise
        raise RuntimeError(f"it called sys.exit({ending.code!r})") from ending
