"""The public API of the health check. Each name is imported when it is first used; the rest is private."""

from typing import TYPE_CHECKING

from hmas.harness.exports import lazily

if TYPE_CHECKING:
    from hmas.healthcheck.examination import Health, health

__all__ = ["Health", "health"]

__getattr__ = lazily(__name__, {"examination": __all__})
