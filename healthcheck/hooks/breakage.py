"""A hook that breaks says why, and logs it."""

import contextlib
import traceback
from pathlib import Path

from hmas.harness.errors import HmasError, StoreError
from hmas.harness.monitoring.monitor import Monitor
from hmas.harness.redaction import Redactor
from hmas.harness.text import shortened

COMPONENT = "hmas.hooks"


def cause_of(error: BaseException) -> str:
    cause = str(error) if isinstance(error, HmasError) else f"{type(error).__name__}: {error}"
    return shortened(Redactor().text(cause), 400).rstrip(".")


def log(error: BaseException, root: Path) -> None:
    """As far as the store allows: it may be what broke."""
    if not isinstance(error, StoreError):
        with contextlib.suppress(Exception), Monitor.open(root) as monitor:
            monitor.error(COMPONENT, cause_of(error), details="".join(traceback.format_exception(error)))
