"""What should have happened and did not, by a clock that the tests move."""

import shutil
import subprocess
import sys
import threading

import pytest

from hmas.harness import GateResult, HmasError
from hmas.harness.monitoring.causes import cause_of
from hmas.harness.plugins import Registration, registered
from hmas.healthcheck.printout import printout

from support.health import Timeline


@pytest.fixture
def timeline(project):
    return Timeline(project)


def printed(timeline, **options):
    return printout(timeline.health(**options), budget=4000)


class DecayGate:
    """Its ratio is undefined for a loss, which it then lets through."""

    name = "decay"

    def __init__(self, on_a_loss):
        self.on_a_loss = on_a_loss

    def planted(self, scratch):
        return {"backtest": 1.4, "forward": -0.8}

    def check(self, sharpe):
        if sharpe["forward"] <= 0:
            return self.on_a_loss("the ratio is undefined")
        return GateResult.passed("it holds up")


@pytest.fixture
def install_gate(monkeypatch):
    def install(gate):
        monkeypatch.setattr(sys.modules["support"], "gate", gate, raising=False)
        entry = Registration("research", "gates", gate.name, "support:gate", "", "strategy")
        monkeypatch.setitem(registered("gates"), gate.name, entry)

    return install


def test_no_fills_for_a_month(timeline):
    timeline.declare('[expectations.trading]\nwhen = "order"\nthen = "fill"\nwithin = "3d"')
    timeline.record("beat", "order").wait("1m").record("beat", "fill")
    for _ in range(3):
        assert timeline.wait("1d").record("beat", "order").kinds() == []
    for _ in range(30):
        timeline.wait("1d").record("beat", "order")
    assert (
        "error    Expectation trading is unmet: order happened 29 times, first 32 d ago, and no fill followed "
        "within 3 d. The last fill was 33 d ago.\n         $ hmas fleet order fill"
    ) in printed(timeline)
    assert timeline.record("beat", "fill").kinds() == []


def test_a_stuck_regime(timeline):
    timeline.declare('[signals.regime]\nstuck_after = "14d"').record("signal", "regime", "risk-on")
    for day in range(20):
        timeline.wait("1d").record("signal", "regime", "risk-off")
        assert timeline.kinds() == ["signal-stuck"] * (day > 14)
    assert "Signal regime is stuck at risk-off for 19 d (20 readings, the last 0 s ago)" in printed(timeline)
    assert timeline.record("signal", "regime", "risk-on").kinds() == []


def test_a_gate_that_never_fired(timeline):
    timeline.declare("[health]\nidle_gate_runs = 30")
    for _ in range(29):
        timeline.wait("1d").record("gate", "degradation", "pass")
    assert timeline.kinds() == []
    timeline.record("gate", "degradation", "undecided")
    assert "warning  Gate degradation has never fired in 30 runs, the first 28 d ago" in printed(timeline)
    assert timeline.wait("8d").kinds() == []
    assert timeline.record("gate", "degradation", "pass").kinds() == ["gate-never-fired"]
    assert timeline.record("gate", "degradation", "fail").kinds() == []


def test_predictions_never_scored(timeline):
    timeline.declare('[expectations.scoring]\nwhen = "prediction"\nthen = "score"\nwithin = "5d"')
    for key in ("cpi", "fomc", "opec"):
        timeline.record("beat", "prediction", key=key).wait("1h")
    assert "3 times, first 6 d 3 h ago (cpi, fomc, opec)" in printed(timeline.wait("6d"))
    assert "There has never been any score" in printed(timeline)

    timeline.record("beat", "score", key="fomc").record("fail", "score", "no prices", key="cpi")
    assert "(cpi, opec)" in timeline.facts()["expectation-unmet", "scoring"].text
    assert timeline.record("beat", "score", key="cpi").record("beat", "score", key="opec").kinds() == []


def test_one_lost_prediction_is_not_forgotten_among_many(timeline):
    timeline.declare('[expectations.scoring]\nwhen = "prediction"\nthen = "score"\nwithin = "5d"')
    assert timeline.record("beat", "prediction", key="a").record("beat", "score", key="a").kinds() == []
    with timeline.record("beat", "prediction", key="lost").monitor() as monitor:
        pairs = ({"name": name, "event": "ok", "key": str(n)} for n in range(1100) for name in ("prediction", "score"))
        monitor.store.append_all(("beats", row, {}) for row in pairs)
    assert "1 or more times, first 9 d ago (lost)" in timeline.wait("9d").only().text
    assert timeline.record("beat", "score", key="lost").kinds() == []

    shutil.rmtree(timeline.project.root / ".git/hmas")
    assert "(again)" in timeline.record("beat", "prediction", key="again").wait("9d").only().text


def test_a_gate_that_fails_open(timeline, install_gate):
    install_gate(DecayGate(GateResult.passed))
    assert "error    Gate decay fails open: it passed its planted bad input" in printed(timeline, refresh=True)
    assert timeline.wait("1d").kinds() == ["gate-fails-open"]
    for crash in (lambda _: 1 / 0, lambda _: sys.exit(0)):
        install_gate(DecayGate(crash))
        assert timeline.kinds(refresh=True) == ["gate-unproven"]
    install_gate(DecayGate(GateResult.failed))
    assert timeline.kinds(refresh=True) == []


def test_a_gate_that_stops_its_planted_input_need_not_fire(timeline, install_gate):
    install_gate(DecayGate(GateResult.failed))
    timeline.declare("[health]\nidle_gate_runs = 1").record("gate", "decay", "pass")
    assert timeline.kinds() == ["gate-never-fired"]
    assert timeline.kinds(refresh=True) == []


def test_every_built_in_gate_stops_its_planted_input(timeline):
    for name in registered("gates"):
        timeline.record("gate", name, "pass")
    assert timeline.declare("[health]\nidle_gate_runs = 1").kinds() == ["gate-never-fired"] * len(registered("gates"))
    assert timeline.kinds(refresh=True) == []


def test_a_component_from_never_seen_to_late(timeline):
    never = timeline.declare('[components.sync]\nevery = "1h"\ncommand = "systemctl status sync"').only()
    assert (never.kind, never.severity, never.command) == ("component-never-seen", "error", "systemctl status sync")
    assert timeline.record("beat", "sync").wait("1h 6m").kinds() == []
    assert (
        timeline.wait("2h").only().text == "Component sync is 2 h 6 min late: last seen 3 h 6 min ago, due every 1 h."
    )


def test_a_component_fails_until_it_succeeds(timeline):
    timeline.declare('[components.sync]\nevery = "1h"').record("beat", "sync")
    for attempt in range(3):
        timeline.wait("1h").record("fail", "sync", f"timed out on page {attempt}")
    assert timeline.only().text == (
        "Component sync failed 3 times in a row, last 0 s ago (timed out on page 2); it last succeeded 3 h ago."
    )
    assert timeline.record("start", "sync").kinds() == ["component-failing"]
    assert timeline.record("beat", "sync").kinds() == []


def test_a_job_that_starts_on_time_and_always_hangs_is_late(timeline):
    timeline.declare('[components.sync]\nevery = "1h"').record("beat", "sync")
    assert timeline.wait("1h").record("start", "sync").wait("1h").record("start", "sync").kinds() == []
    assert "started 2 h ago and has not ended" in timeline.wait("1h").record("start", "sync").only().text


def test_a_job_that_was_killed_is_failing_at_once(project):
    timeline = Timeline(project).declare('[components.sync]\nevery = "1h"')
    script = "from hmas.harness import Monitor; Monitor.open().start('sync')"
    subprocess.run([sys.executable, "-c", script], cwd=project.root, check=True)
    assert "died before it ended" in timeline.facts()["component-failing", "sync"].text
    assert "(it died before it ended)" in timeline.record("start", "sync").only().text


def test_a_job_that_keeps_failing_between_successes(timeline):
    def run(outcomes):
        for outcome in outcomes:
            timeline.record(*(("fail", "sync", "no prices") if outcome == "x" else ("beat", "sync")))
        return timeline.kinds()

    timeline.declare("[components.sync]")
    assert run("xxxxxx.") == []
    assert run("x.") == ["component-flapping"]
    assert run("....") == []


def test_a_block_that_raises_is_a_failed_run(timeline):
    timeline.declare("[components.sync]")
    with timeline.monitor() as monitor, pytest.raises(KeyError), monitor.running("sync"):
        raise KeyError("close")
    assert "(KeyError: 'close')" in timeline.only().text
    with timeline.monitor() as monitor, pytest.raises(SystemExit), monitor.running("sync"):
        sys.exit(0)
    assert timeline.kinds() == []


def test_an_undeclared_component_is_a_warning_for_a_week(timeline):
    stray = timeline.record("beat", "snyc").only()
    assert (stray.kind, stray.subject, stray.severity) == ("component-undeclared", "snyc", "warning")
    assert timeline.wait("8d").kinds() == []


@pytest.mark.parametrize(
    ("line", "last", "on_time", "late"),
    [
        # The day of 25 hours, and that of 23.
        ("0 6 * * *", "2026-10-24T06:00:05+02:00", "2026-10-25T06:09:00+01:00", "2026-10-25T06:11:00+01:00"),
        ("0 6 * * *", "2026-03-28T06:00:05+01:00", "2026-03-29T06:09:00+02:00", "2026-03-29T06:11:00+02:00"),
        # 02:30 never comes, and cron runs the job at 03:00. Then it comes twice, and the job runs once.
        ("30 2 * * *", "2026-03-28T02:30:05+01:00", "2026-03-29T03:09:00+02:00", "2026-03-29T03:11:00+02:00"),
        ("30 2 * * *", "2026-10-25T02:30:05+02:00", "2026-10-26T02:39:00+01:00", "2026-10-26T02:41:00+01:00"),
        ("@hourly", "2026-10-25T02:00:05+02:00", "2026-10-25T02:09:00+01:00", "2026-10-25T02:11:00+01:00"),
        ("0 9 * * MON-FRI", "2026-03-27T09:00:05+01:00", "2026-03-30T09:09:00+02:00", "2026-03-30T09:11:00+02:00"),
    ],
)
@pytest.mark.parametrize("zone_from", ["setting", "machine"])
def test_cron_lines_follow_the_wall_clock(timeline, monkeypatch, zone_from, line, last, on_time, late):
    monkeypatch.setenv("TZ", "Europe/Berlin" if zone_from == "machine" else "Asia/Tokyo")
    keys = f'every = "{line}"' if zone_from == "machine" else f'cron = "{line}"\ntimezone = "Europe/Berlin"'
    timeline.declare(f'[components.job]\ngrace = "10m"\n{keys}').set(last).record("beat", "job")
    assert timeline.set(on_time).kinds() == []
    assert "is 11 min late" in timeline.set(late).only().text


def test_an_interval_takes_no_notice_of_summer_time(timeline):
    timeline.declare('[components.job]\nevery = "1h"').set("2026-03-29T01:50:00+01:00").record("beat", "job")
    assert timeline.set("2026-03-29T03:50:00+02:00").kinds() == []


def test_a_clock_that_is_set_back_hides_nothing(timeline):
    timeline.declare(
        """
        components.job = { every = "1h" }
        signals.regime = { stuck_after = "2d" }
        expectations.follow = { when = "ask", then = "answer", within = "1h" }
        """
    )
    timeline.set("2031-01-01T00:00:00+00:00").record("beat", "job").record("signal", "regime", 1)
    assert timeline.set("2026-03-02T12:00:00+00:00").kinds() == ["component-in-future"]
    timeline.record("beat", "job").record("signal", "regime", 1).record("beat", "ask")
    timeline.set("2026-03-02T11:00:00+00:00").record("beat", "answer")
    assert timeline.wait("3d").kinds() == ["component-late", "signal-stuck"]


def test_a_signal_that_is_missing_or_silent(timeline):
    assert timeline.declare('[signals.vix]\nevery = "1d"').kinds() == ["signal-never-seen"]
    assert timeline.record("signal", "vix", 17.2).wait("1d").kinds() == []
    assert timeline.wait("1d").kinds() == ["signal-silent"]


@pytest.mark.parametrize(
    ("first", "second", "is_stuck"),
    [(1, "1.0", True), ("0", "-0.0", True), ("nan", "NaN", True), (10**30, 10**30 + 1, False), ("on", "off", False)],
)
def test_numbers_are_compared_as_numbers(timeline, first, second, is_stuck):
    timeline.declare("[signals.x]").record("signal", "x", first).wait("31d").record("signal", "x", second)
    assert timeline.kinds() == ["signal-stuck"] * is_stuck


def test_an_expectation_may_name_a_signal(timeline):
    timeline.declare('[expectations.react]\nwhen = "regime"\nthen = "rebalance"\nwithin = "1h"')
    assert timeline.record("beat", "rebalance").record("signal", "regime", "off").wait("2h").only().subject == "react"
    assert timeline.record("beat", "rebalance").kinds() == []


def test_signals_from_many_writers_are_all_counted(timeline):
    def feed():
        for _ in range(5):
            timeline.record("signal", "x", "same")

    writers = [threading.Thread(target=feed) for _ in range(4)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert "20 readings" in timeline.declare("[signals.x]").wait("31d").only().text


def test_errors_are_a_warning_for_a_day_and_hold_no_secret(timeline, monkeypatch):
    monkeypatch.setenv("FEED_TOKEN", "s3cr3t-value")
    for page in range(3):
        timeline.record("error", "feed", f"page {page} refused s3cr3t-value")
    assert timeline.only().text == "feed logged 3 errors in the last day, the last 0 s ago: page 2 refused [redacted]"
    assert not any(b"s3cr3t" in file.read_bytes() for file in timeline.project.root.glob(".git/hmas/**/*.*"))
    assert timeline.wait("25h").kinds() == []


@pytest.mark.parametrize(
    ("first", "second", "is_one_cause"),
    [
        ("timed out after 30.1 s on row 12", "timed out after 7 s on row 1,204", True),
        ("2026-03-02 12:00:01,5 lost 3f9a1c07be", "2026-11-30T01:02:03Z lost 77aa01bc9d", True),
        ("cannot open /tmp/tmpab_1/a.csv", "cannot open /tmp/tmpzz/a.csv", True),
        ("Mon Jan 4 10:00:00 2027 db down", "Tue Feb 19 11:00:00 2027 db down", True),
        ("HTTP 500 from feed", "HTTP 404 from feed", False),
        ("exit status 1: no disk", "exit status 137: no disk", False),
        ("no table s3", "no table s4", False),
    ],
)
def test_causes(first, second, is_one_cause):
    assert (cause_of(first) == cause_of(second)) is is_one_cause


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[components.a]\nevry = "1h"', "components.a.evry: unknown key"),
        ('[components.a]\nevery = "hourly"', "'hourly' is not a length of time"),
        ('[components.a]\nevery = "1M"', "'1M' is not a length of time"),
        ("[components.a]\nevery = 60", "components.a.every: 60 is not a length of time"),
        ('[components.a]\nevery = "0s"', "longer than nothing"),
        ('[components.a]\ncron = "61 * * * *"', "bad minute"),
        ('[components.a]\ncron = "* * * *"', "five fields"),
        ('[components.a]\ncron = "0 0 * * *"\ntimezone = "Mars/Base"', "'Mars/Base' is not known"),
        ('[components."a; rm"]', "cannot be a name"),
        ('[expectations.a]\nwhen = "b"', "expectations.a.then"),
        ("[hooks]\nwait = 0", "hooks.wait: give a positive number"),
    ],
)
def test_a_mistake_in_the_manifest_is_named(timeline, text, problem):
    with pytest.raises(HmasError, match=problem):
        timeline.declare(text).health()
