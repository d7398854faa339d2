"""The public API of the health check. Each name is imported when it is first used; the rest is private."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hmas.healthcheck.examination import Health, health

__all__ = ["Health", "health"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(importlib.import_module(f"{__name__}.examination"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
