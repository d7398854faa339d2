"""Backups that are missing, old, failing or untested."""

import contextlib
import re
import shlex
import sqlite3
import threading
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from hmas.harness.durations import span
from hmas.harness.monitoring.components import default_grace
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.healthcheck.settings import HealthSettings

if TYPE_CHECKING:
    from hmas.harness.store.backups.settings import BackupSettings

_SUBJECT = "backups"
_BACK_UP = "hmas store backup"
_REHEARSE = "hmas store restore --rehearse"
_LOOKED_FOR = 5
_DISK_WAIT_SECONDS = 1.0


def read(checkup: Checkup) -> Iterator[Fact]:
    settings: BackupSettings | None = checkup.config.section("backups", None)
    made, rehearsed = _successes(checkup, "backup"), _successes(checkup, "rehearsal")
    if failed := _standing_failure(checkup, "backup", made):
        text = f"The last backup failed {checkup.ago(failed['at'])}. {failed['problem']}"
        yield Fact("backup-failed", _SUBJECT, Severity.ERROR, text, _BACK_UP)
    if damaged := _standing_failure(checkup, "rehearsal", rehearsed):
        text = f"The rehearsed restore of {damaged['path']} failed {checkup.ago(damaged['at'])}. {damaged['problem']}"
        yield Fact("backup-damaged", _SUBJECT, Severity.ERROR, text, f"{_BACK_UP} && {_REHEARSE}")
    if settings is None:
        return
    checkup.looked_at.append("the backups")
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
    recent = checkup.config.section("health", HealthSettings()).recent
    return failed if "backups" in checkup.config.sections or checkup.age(failed["at"]) <= recent else None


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


def _path(backup: sqlite3.Row) -> Path:
    """The store escapes the bytes of a name that are not UTF-8."""
    return Path(re.sub(r"\\u(dc[0-9a-f]{2})", lambda escape: chr(int(escape[1], 16)), backup["path"]))


def _loss(backup: sqlite3.Row) -> str | None:
    """Backups are often on a network disk. One that hangs or refuses us must not hold up the printout."""
    found: list[str] = []

    def look() -> None:
        with contextlib.suppress(OSError):
            try:
                if (size := _path(backup).stat().st_size) != backup["size"]:
                    found.append(f"now has {size:,} bytes, not {backup['size']:,}")
            except (FileNotFoundError, NotADirectoryError):
                found.append("is gone")

    thread = threading.Thread(target=look, daemon=True)
    thread.start()
    thread.join(_DISK_WAIT_SECONDS)
    return found[0] if found else None


source = FactSource(read)
