"""Backups that are missing, old, failing, untested, or left by a store that was lost."""

import contextlib
import shlex
import sqlite3
import threading
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from hmas.harness.durations import span
from hmas.harness.monitoring.components import default_grace
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.store.backups import memory
from hmas.harness.text import plural
from hmas.healthcheck.settings import thresholds

if TYPE_CHECKING:
    from hmas.harness.store.backups.settings import BackupSettings

Found = TypeVar("Found")

_SUBJECT = "backups"
_VERIFY = "hmas store verify"
_BACK_UP = "hmas store backup"
_RESTORE = "hmas store restore"
_REHEARSE = f"{_RESTORE} --rehearse"
_LOOKED_FOR = 5
_DISK_WAIT_SECONDS = 1.0


def read(checkup: Checkup) -> Iterator[Fact]:
    settings: BackupSettings | None = checkup.config.section("backups", None)
    made, rehearsed = _successes(checkup, "backup"), _successes(checkup, "rehearsal")
    if failed := _standing_failure(checkup, "backup", made):
        text = f"The last backup failed {checkup.ago(failed['at'])}. {failed['problem']}"
        # While the store is damaged, the first command says how to mend it. After that, the second ends this fact.
        command = f"{_VERIFY} && {_BACK_UP}" if _VERIFY in failed["problem"] else _BACK_UP
        yield Fact("backup-failed", _SUBJECT, Severity.ERROR, text, command)
    if damaged := _standing_failure(checkup, "rehearsal", rehearsed):
        text = f"The rehearsed restore of {damaged['path']} failed {checkup.ago(damaged['at'])}. {damaged['problem']}"
        yield Fact("backup-damaged", _SUBJECT, Severity.ERROR, text, f"{_BACK_UP} && {_REHEARSE}")
    if settings is None:
        return
    checkup.looked_at.append("the backups")
    yield from _of_earlier_stores(checkup, settings, made)
    if not made:
        yield _never_made(checkup)
        return
    if _is_overdue(checkup, made[0]["made_at"], settings.every):
        text = f"The last backup was made {checkup.ago(made[0]['made_at'])}; one is due every {span(settings.every)}."
        yield Fact("backup-old", _SUBJECT, Severity.ERROR, text, _BACK_UP)
    if gone := _gone(checkup, made, settings.every):
        yield gone
    elif not damaged and (not rehearsed or _is_overdue(checkup, rehearsed[0]["at"], settings.rehearse_every)):
        last = f"was last rehearsed {checkup.ago(rehearsed[0]['at'])}" if rehearsed else "has never been rehearsed"
        text = f"Restoring a backup {last}; that is due every {span(settings.rehearse_every)}."
        yield Fact("backup-untested", _SUBJECT, Severity.WARNING, text, f"{_REHEARSE} {shlex.quote(made[0]['path'])}")


def _successes(checkup: Checkup, event: str) -> list[sqlite3.Row]:
    """The last few, newest first. A real restore shows both that there is a backup and that it works."""
    sql = "SELECT * FROM backups WHERE event = ? AND status = 'ok' ORDER BY id DESC LIMIT ?"
    rows = [row for each in (event, "restore") for row in checkup.rows(sql, [each, _LOOKED_FOR])]
    return sorted(rows, key=lambda row: -row["id"])


def _standing_failure(checkup: Checkup, event: str, successes: list[sqlite3.Row]) -> sqlite3.Row | None:
    failed = checkup.latest("backups", event=event, status="failed")
    if failed is None or (successes and successes[0]["id"] > failed["id"]):
        return None
    recent = thresholds(checkup).recent
    return failed if "backups" in checkup.config.sections or checkup.age(failed["at"]) <= recent else None


def _of_earlier_stores(checkup: Checkup, settings: "BackupSettings", made: list[sqlite3.Row]) -> Iterator[Fact]:
    """A store that is lost starts again with the next record, and only the names of its backups tell of it."""
    from hmas.harness.store.backups.shelf import Shelf, usual_folder

    origin, replaced = (memory.origin(checkup.store), memory.replaced(checkup.store)) if checkup.store else (None, [])

    def look() -> dict[str, list[Path]]:
        usual = usual_folder(settings, checkup.store_folder, checkup.repository, checkup.folder)
        folders = dict.fromkeys([usual, *(memory.as_path(row["path"]).parent for row in made[:1])])
        shelves = (Shelf(folder, checkup.store_folder, origin) for folder in folders)
        return {chain: paths for each in shelves for chain, paths in each.of_earlier_stores(replaced=replaced).items()}

    for chain, paths in (_from_disk(look) or {}).items():
        text = (
            f"An earlier store in this place left {plural(len(paths), 'backup')}, whose records this store lacks: "
            f"restore the last if that store was lost, or move the files named *-{chain}-* out of their folder."
        )
        yield Fact("backup-orphaned", chain, Severity.WARNING, text, f"{_RESTORE} {shlex.quote(str(paths[-1]))}")


def _never_made(checkup: Checkup) -> Fact:
    if last := checkup.latest("chain"):
        text = f"The store has never been backed up, and its records number {last['id']:,}."
        return Fact("backup-missing", _SUBJECT, Severity.ERROR, text, _BACK_UP)
    # An empty store cannot be backed up, and may be one that was lost.
    text = "The store is empty and knows of no backup: restore it if it was lost, or back it up once it has records."
    return Fact("backup-missing", _SUBJECT, Severity.WARNING, text, "hmas store restore --help")


def _is_overdue(checkup: Checkup, at: str, period: timedelta) -> bool:
    # A date far ahead came from a wrong clock, and must not pass for recent until then.
    return not -max(period, timedelta(days=1)) <= checkup.age(at) <= period + default_grace(period)


def _gone(checkup: Checkup, made: list[sqlite3.Row], every: timedelta) -> Fact | None:
    if not (loss := _loss(made[0])):
        return None
    has_another = any(not _is_overdue(checkup, row["made_at"], every) and not _loss(row) for row in made[1:])
    text = f"The last backup, {made[0]['path']}, made {checkup.ago(made[0]['made_at'])}, {loss}."
    return Fact("backup-gone", _SUBJECT, Severity.WARNING if has_another else Severity.ERROR, text, _BACK_UP)


def _loss(backup: sqlite3.Row) -> str | None:
    def look() -> str | None:
        try:
            size = memory.as_path(backup["path"]).stat().st_size
        except (FileNotFoundError, NotADirectoryError):
            return "is gone"
        return None if size == backup["size"] else f"now has {size:,} bytes, not {backup['size']:,}"

    return _from_disk(look)


def _from_disk(look: Callable[[], Found]) -> Found | None:
    """Backups are often on a network disk. One that hangs or refuses us must not hold up the printout."""
    found: list[Found] = []

    def run() -> None:
        with contextlib.suppress(OSError):
            found.append(look())

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(_DISK_WAIT_SECONDS)
    return found[0] if found else None


source = FactSource(read)
