"""Tell a receiver, once, that the watcher cannot work, and then that it works again.

The store may be what is broken, so who has been told is kept in files.
"""

import contextlib
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from hmas.harness.folders import cache_folder, label
from hmas.harness.process import undisturbed
from hmas.healthcheck.alerts.messages import Alert, compose
from hmas.healthcheck.alerts.receivers import Receiver

RECOVERED = Alert("success", "Cleared: the watcher works again.")


@dataclass
class Breakdown:
    folder: Path
    _told: dict[str, datetime] = field(default_factory=dict)
    """For a loop on a disk that is full."""

    def tell(self, receiver: Receiver, cause: str, *, now: datetime, remind_after: timedelta) -> None:
        if (told := self.told_at(receiver)) and abs(now - told) < remind_after:
            return
        alert = Alert("failure", f"Error: the watcher cannot work, so no alert will come. {cause}", "hmas watch --once")
        (message,) = compose(self.folder.name, [alert], [], receiver.layout)
        with undisturbed() as stop, contextlib.suppress(OSError):
            if receiver.send(message, stop) is None:
                self._told[receiver.digest] = now
                self._file(receiver).write_text(now.isoformat())

    def told_at(self, receiver: Receiver) -> datetime | None:
        with contextlib.suppress(OSError, ValueError):
            return datetime.fromisoformat(self._file(receiver).read_text())
        return self._told.get(receiver.digest)

    def forget(self, receiver: Receiver) -> None:
        self._told.pop(receiver.digest, None)
        with contextlib.suppress(OSError):
            self._file(receiver).unlink()

    def _file(self, receiver: Receiver) -> Path:
        return cache_folder("watch") / label(str(self.folder), receiver.digest)
