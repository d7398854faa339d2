"""A round: look at health, and tell every receiver what is new to it."""

import contextlib
import json
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hmas.harness.config import config_on_disk, load_config
from hmas.harness.errors import HmasError, StoreError
from hmas.harness.folders import label
from hmas.harness.locks import first_free
from hmas.harness.monitoring.facts import Checkup, Fact
from hmas.harness.plugins import registered
from hmas.harness.redaction import Redactor
from hmas.harness.store.chain import Clock, utc_now
from hmas.harness.store.store import Store
from hmas.healthcheck.alerts.breakdown import RECOVERED, Breakdown
from hmas.healthcheck.alerts.delivery import Delivery, Outcome
from hmas.healthcheck.alerts.facts import DELIVERY_FAILED
from hmas.healthcheck.alerts.receivers import Receiver, receivers_of, usable_receivers
from hmas.healthcheck.alerts.settings import COMPONENT, AlertSettings, each_url
from hmas.healthcheck.examination import examine, without_rules

LOCK_WAIT = 300.0


class BusyError(Exception):
    """Another watcher is still at work."""


@dataclass(frozen=True)
class Round:
    at: str
    facts: tuple[Fact, ...]
    deliveries: tuple[Outcome, ...] = ()


class Watcher:
    """What it has told whom is in the store, so one watcher's rounds and several watchers' are the same."""

    def __init__(
        self,
        folder: Path,
        *,
        notify: Sequence[str] = (),
        refresh: bool = False,
        config: Path | None = None,
        clock: Clock = utc_now,
    ) -> None:
        for url in each_url(notify):
            # A slip on the command line is no breakdown, and is not for the other receivers to hear of.
            Receiver(url, "option", "--notify")
        self._bare = without_rules(folder, clock=clock)
        self._notify, self._personal = notify, config
        self._refresh = [name for name in registered("health_facts") if refresh or name == "probes"]
        self._breakdown = Breakdown(self._bare.folder)
        self.settings = AlertSettings()
        self.receivers: list[Receiver] = []
        """With `settings`, from the last configuration that could be used."""
        self.has_started = False
        """Whether there has been one."""

    def round(self) -> Round:
        site = replace(self._bare, config=config_on_disk(self._bare.folder, personal=self._personal))
        settings = site.config.section("alerts", AlertSettings())
        # `hmas health` can tell that a URL was taken out of the usual files, but not out of another.
        origin = "configuration" if self._personal is None else "option"
        self.receivers, self.settings = receivers_of(site.folder, settings, self._notify, origin=origin), settings
        self.has_started = True
        # The lock spans the look too, or an older look could be delivered after a newer one.
        with site.monitor() as monitor, self._lock(f"watch-{label(site.worktree)}"):
            origins = json.dumps({receiver.digest: receiver.origin for receiver in self.receivers})
            every = settings.every.total_seconds()
            monitor.store.append("watch_rounds", {"worktree": site.worktree, "every": every, "receivers": origins})
            monitor.beat(COMPONENT)
            health = examine(site, refresh=self._refresh)
            facts = tuple(replace(f, text=self._hidden(f.text), command=self._hidden(f.command)) for f in health.facts)
            return self._deliver(site, monitor.store, Round(health.at, facts))

    def report(self, error: Exception) -> str:
        """Put a round's failure in the error stream, and tell whoever can be told. Returns its cause."""
        if not self.has_started and self._has_run():
            with contextlib.suppress(Exception):  # The settings may be what broke, and `error` says so.
                self.settings = self._settings_that_can_be_read()
                self.receivers = usable_receivers(self.settings, self._notify)
        cause = str(error) if isinstance(error, HmasError) else f"{type(error).__name__}: {error}"
        cause = Redactor(self._bare.folder).text(self._hidden(cause))
        if self.receivers:
            details = "" if isinstance(error, HmasError) else self._hidden("".join(traceback.format_exception(error)))
            # The store may be what broke, and the receivers must still hear.
            with contextlib.suppress(Exception), self._bare.monitor() as monitor:
                monitor.finish(monitor.start(COMPONENT), error=" ".join(cause.split()), details=details)
        for receiver in self.receivers:
            self._breakdown.tell(receiver, cause, now=self._bare.clock(), remind_after=self.settings.remind_after)
        return cause

    def retire(self) -> None:
        """This worktree is no longer watched, and silence is no fault. Another round undoes it."""
        with self._bare.monitor() as monitor:
            monitor.store.append("watch_rounds", {"worktree": self._bare.worktree, "receivers": "{}"})

    def _deliver(self, site: Checkup, store: Store, done: Round) -> Round:
        """Receivers that were failing go first, so that the others are not told of a failure that is over."""
        failures = {fact.subject: fact for fact in done.facts if fact.kind == DELIVERY_FAILED}
        for receiver in sorted(self.receivers, key=lambda receiver: receiver.label not in failures):
            with self._lock("watch"), replace(site) as checkup:
                recovery = [RECOVERED] if self._breakdown.told_at(receiver) else []
                outcome = Delivery(checkup, store, receiver).run(done.facts, recovery)
                if outcome.messages:
                    self._breakdown.forget(receiver)
            mended = None if outcome.error else failures.get(receiver.label)
            done = Round(done.at, tuple(fact for fact in done.facts if fact is not mended), (*done.deliveries, outcome))
        return done

    @contextlib.contextmanager
    def _lock(self, name: str) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            try:
                lock = self._bare.store_folder / f"{name}.lock"
                stack.enter_context(first_free([lock], timeout=LOCK_WAIT, what="the watcher's lock"))
            except TimeoutError as error:
                raise BusyError(f"This round was skipped: {error}.") from error
            yield

    def _has_run(self) -> bool:
        """A first try with a mistake in it is for the person at the keyboard alone."""
        try:
            with replace(self._bare) as checkup:
                last = checkup.latest("watch_rounds", worktree=checkup.worktree)
                return last is not None and last["every"] is not None
        except StoreError:
            return True

    def _settings_that_can_be_read(self) -> AlertSettings:
        with contextlib.suppress(HmasError):
            return config_on_disk(self._bare.folder, personal=self._personal).section("alerts", AlertSettings())
        with contextlib.suppress(HmasError):
            return load_config(personal=self._personal).section("alerts", AlertSettings())
        return AlertSettings()

    def _hidden(self, text: str) -> str:
        for receiver in self.receivers:
            text = receiver.hidden_from(text)
        return text
