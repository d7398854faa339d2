"""A project, with the rules of events."""

from contextlib import AbstractContextManager
from datetime import UTC, date, datetime, time
from pathlib import Path
from zoneinfo import ZoneInfo

from hmas.engines.events.settings import EventSettings
from hmas.engines.market import project
from hmas.harness.locks import alone


class Project(project.Project):
    @property
    def settings(self) -> EventSettings:
        return self.config.section("events", EventSettings())

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.zone)

    @property
    def lexicon(self) -> Path | None:
        return self.root / Path(self.settings.lexicon).expanduser() if self.settings.lexicon else None

    def writing(self) -> AbstractContextManager[None]:
        """One process at a time adds to the catalogue. The store must have been opened."""
        return alone(self.store_folder / "events.lock", what="the catalogue of events")

    def moment(self, when: date | None) -> datetime:
        """A day stands for its end, and None for now. A time with no zone is in the project's."""
        if when is None:
            return self.clock()
        exact = when if isinstance(when, datetime) else datetime.combine(when, time.max)
        # Of an hour that comes twice, the later: nothing may be known too soon.
        return (exact if exact.tzinfo else exact.replace(tzinfo=self.zone, fold=1)).astimezone(UTC)


def for_events(other: project.Project) -> Project:
    return Project(**vars(other))
