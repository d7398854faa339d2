"""Libraries that only some installations have."""

import importlib
from types import ModuleType

from hmas.harness.errors import HmasError


class MissingExtraError(HmasError):
    """An optional part of HMAS is not installed."""


def require_extra(module: str, *, extra: str, needed_by: str) -> ModuleType:
    """Import `module`, which the extra installs. The advice names a clone, since `hmas` on PyPI is not ours."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{needed_by} needs the `{extra}` extra ({error}). In your clone of HMAS, run: pip install '.[{extra}]'"
        ) from error
