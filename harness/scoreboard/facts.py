"""`hmas health --refresh` collects outcomes. A source that breaks goes to the error stream, which is a warning."""

from hmas.harness.monitoring.facts import Checkup, FactSource


def _refresh(checkup: Checkup) -> None:
    from hmas.harness.scoreboard.recording import collect

    for problem in collect(checkup).problems:
        with checkup.monitor() as monitor:
            monitor.error("scoreboard", problem)


source = FactSource(lambda _: (), _refresh)
