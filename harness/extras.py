"""Libraries that only some installations have."""

import contextlib
import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from hmas.harness.errors import HmasError

is_own_process = False
"""Set by the `hmas` command."""


class MissingExtraError(HmasError):
    """An optional part of HMAS is not installed."""


def require_extra(module: str, *, extra: str, needed_by: str) -> ModuleType:
    """Import `module`, which the extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise missing_extra(error, extra=extra, needed_by=needed_by) from error


def missing_extra(error: ImportError, *, extra: str, needed_by: str, distribution: str = "hmas") -> MissingExtraError:
    """For our own, the advice names a clone, since `hmas` on PyPI is not ours."""
    is_ours = distribution == "hmas"
    advice = f"In your clone of HMAS, run: {_installer()} '." if is_ours else f"Run: pip install '{distribution}"
    return MissingExtraError(f"{needed_by} needs the `{extra}` extra ({error}). {advice}[{extra}]'")


def _installer() -> str:
    """The pip on the user's PATH would not reach a tool's own environment."""
    tools = {"uv-receipt.toml": "uv tool install --force", "pipx_metadata.json": "pipx install --force"}
    return next((command for mark, command in tools.items() if Path(sys.prefix, mark).exists()), "pip install")


@contextlib.contextmanager
def hidden(*modules: str) -> Iterator[None]:
    """From a library that imports them only if it can. Never in a user's own program, which may count on that."""
    import threading

    absent = (
        [name for name in modules if name not in sys.modules]
        if is_own_process and threading.active_count() == 1
        else []
    )
    sys.modules.update(dict.fromkeys(absent))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]
