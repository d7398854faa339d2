"""One call of a hook."""

from pathlib import Path
from typing import NamedTuple

from hmas.healthcheck.hooks.events import Client, Event


class Call(NamedTuple):
    client: Client
    client_name: str
    event: Event
    began: float
    config: Path | None = None
    wait: float | None = None
    """Seconds, in place of the setting."""

    @property
    def author(self) -> str:
        return "/".join(filter(None, (self.client_name, self.event.model)))
