"""A clock that tests move, and ways to ask for the facts."""

from datetime import datetime

from hmas.harness import Monitor
from hmas.harness.durations import parse_duration
from hmas.healthcheck import health


class Timeline:
    """A project whose records and whose health go by one clock."""

    def __init__(self, project, start="2026-03-02T12:00:00+00:00"):
        self.project = project
        self.set(start)

    def set(self, moment):
        self.now = datetime.fromisoformat(moment)
        return self

    def wait(self, length):
        self.now += parse_duration(length)
        return self

    def declare(self, text):
        self.project.write({"hmas.toml": text})
        return self

    def monitor(self):
        return Monitor.open(self.project.root, clock=lambda: self.now)

    def record(self, method, *arguments, **options):
        with self.monitor() as monitor:
            getattr(monitor, method)(*arguments, **options)
        return self

    def health(self, **options):
        return health(self.project.root, clock=lambda: self.now, **options)

    def facts(self, **options):
        return {(fact.kind, fact.subject): fact for fact in self.health(**options).facts}

    def kinds(self, **options):
        return [fact.kind for fact in self.health(**options).facts]

    def only(self, **options):
        (fact,) = self.health(**options).facts
        return fact
