"""The public API of events. Each name is imported when it is first used; the rest is private."""

from typing import TYPE_CHECKING

from hmas.harness.exports import lazily

if TYPE_CHECKING:
    from hmas.engines.events.sources.model import EventSource, Item, Origin
    from hmas.engines.events.study.measuring import study_events
    from hmas.engines.events.study.model import EventStudy, StudyDesign

__all__ = ["EventSource", "EventStudy", "Item", "Origin", "StudyDesign", "study_events"]

__getattr__ = lazily(
    __name__,
    {
        "sources.model": ("EventSource", "Item", "Origin"),
        "study.measuring": ("study_events",),
        "study.model": ("EventStudy", "StudyDesign"),
    },
)
