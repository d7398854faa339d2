"""What a store remembers of its backups. `hmas health` imports this, so it stays light."""

import re
from pathlib import Path

from hmas.harness.store.store import Store


def origin(store: Store) -> str | None:
    """The first hash of its chain. None if it is empty."""
    return next((first for (first,) in store.rows("SELECT hash FROM chain ORDER BY id LIMIT 1")), None)


def replaced(store: Store) -> list[str]:
    """The origins of the other stores that it was restored over. They were given up, and not lost."""
    return [first for (first,) in store.rows("SELECT head FROM backups WHERE event = 'replacement' AND status = 'ok'")]


def files(store: Store) -> list[Path]:
    """Those that it was backed up to or restored from, the last first. They may be gone."""
    sql = "SELECT path FROM backups WHERE event IN ('backup', 'restore') AND status = 'ok' ORDER BY id DESC"
    return [as_path(recorded) for (recorded,) in store.rows(sql)]


def as_path(recorded: str) -> Path:
    """The store escapes the bytes of a name that are not UTF-8."""
    return Path(re.sub(r"\\u(dc[0-9a-f]{2})", lambda escape: chr(int(escape[1], 16)), recorded))
