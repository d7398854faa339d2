"""Parse other people's text without printing Python's warnings about it."""

import contextlib
import threading
import warnings
from collections.abc import Iterator

_FILTERS = threading.RLock()


@contextlib.contextmanager
def without_warnings() -> Iterator[None]:
    """One thread at a time: the filters belong to the process, and two threads would restore each other's."""
    with _FILTERS, warnings.catch_warnings(action="ignore"):
        yield
