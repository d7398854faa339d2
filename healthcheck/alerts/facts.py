"""A watcher that is silent, or cannot deliver."""

import json
import os
import shlex
import sqlite3
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from hmas.harness.durations import span
from hmas.harness.monitoring.components import default_grace
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.text import plural
from hmas.healthcheck.alerts.settings import (
    COMPONENT,
    URLS_VARIABLE,
    AlertSettings,
    digest_of,
    each_url,
    project_sections,
)

DELIVERY_FAILED = "delivery-failed"

_WORTH_WATCHING = {"alerts", "backups", "components", "expectations", "probes", "signals"}


def read(checkup: Checkup) -> Iterator[Fact]:
    settings = checkup.config.section("alerts", AlertSettings())
    last = checkup.latest("watch_rounds", worktree=checkup.worktree) or _round_in_another_worktree(checkup)
    if last is None:
        yield from _never_ran(checkup)
    elif last["every"] is not None:  # Otherwise it was retired.
        checkup.count(1, "watcher")
        # Receivers that were given with --notify are not known here.
        command = "hmas watch --once" if settings.urls or os.environ.get(URLS_VARIABLE) else "hmas watch --help"
        if last["worktree"] != checkup.worktree:
            command = f"cd {shlex.quote(last['worktree'])} && {command}"
        yield from _silence(checkup, last, settings, command)
        yield from _failed_deliveries(checkup, last, settings, command)


def _round_in_another_worktree(checkup: Checkup) -> sqlite3.Row | None:
    """One watcher is enough for a repository. A store that lies elsewhere may be other projects' too."""
    if checkup.repository and checkup.store_folder.parent == checkup.repository.common_dir:
        worktrees = [name for name in checkup.distinct("watch_rounds", "worktree") if Path(name).exists()]
        rounds = filter(None, (checkup.latest("watch_rounds", worktree=name) for name in worktrees))
        return max(rounds, key=lambda row: (row["every"] is not None, row["id"]), default=None)
    return None


def _never_ran(checkup: Checkup) -> Iterator[Fact]:
    """A personal `[alerts]` holds in every repository, most of which have nothing to watch."""
    if "alerts" in checkup.config.sections and _WORTH_WATCHING & project_sections(checkup.folder).keys():
        text = "Alerts are configured, but the watcher has never run here, so nobody is told."
        command = "hmas init --timer cron" if checkup.repository else "hmas watch --help"
        yield Fact("watcher-unseen", COMPONENT, Severity.WARNING, text, command)


def _silence(checkup: Checkup, last: sqlite3.Row, settings: AlertSettings, command: str) -> Iterator[Fact]:
    every = timedelta(seconds=last["every"])
    if "alerts" in checkup.config.sections:
        # After an edit, the schedule may still be the old one or already the new one.
        every = max(every, settings.every)
    age = checkup.age(last["at"])
    if abs(age) > every + default_grace(every):
        text = (
            f"The watcher is silent: its last round was {checkup.ago(last['at'])}, and one is due every {span(every)}. "
            "If it was stopped for good, run `hmas watch --retire`."
        )
        # With the clock set back, the next round is the first sign of whether it lives.
        yield Fact(
            "watcher-silent", COMPONENT, Severity.ERROR if age > timedelta() else Severity.WARNING, text, command
        )


def _failed_deliveries(checkup: Checkup, last: sqlite3.Row, settings: AlertSettings, command: str) -> Iterator[Fact]:
    configured = {digest_of(url) for url in each_url(settings.urls)}
    for receiver, origin in json.loads(last["receivers"]).items():
        if origin == "configuration" and receiver not in configured:
            continue
        row = checkup.latest("deliveries", worktree=last["worktree"], receiver=receiver)
        if row and row["status"] == "failed":
            rounds = f"{plural(row['failures'], 'round')}, the first {checkup.ago(row['since'])}"
            text = f"Delivery to {row['label']} has failed in {rounds}: {row['reason']}."
            yield Fact(DELIVERY_FAILED, row["label"], Severity.ERROR, text, command)


source = FactSource(read)
