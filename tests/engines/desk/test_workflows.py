"""The graph, the six criteria, the watch, and the commands."""

import json
from dataclasses import replace
from datetime import date

import pytest

from hmas.engines.desk.artifacts.base import Flaw
from hmas.engines.desk.operations.graph import run_graph
from hmas.engines.desk.operations.watching import changes_between
from hmas.engines.desk.studies import simulation
from hmas.harness.errors import InputError, StoreError

from support.desk import FAR, NEAR, RIGHTS, Bench, garch_prices, quotes
from support.rules import answer, ok


@pytest.mark.slow
def test_a_run_is_exhausted_then_resumes_and_redoes_what_rests_on_older_quotes(bench):
    spent = bench.run(file=bench.file(quotes()), budget=2, **RIGHTS)
    assert (spent.outcome, spent.missing, spent.report) == ("exhausted", ("exposure", "comparison"), None)
    assert [(each.outcome, each.steps) for each in (bench.run(budget=2), bench.run(budget=0))] == [
        ("complete", 2),
        ("complete", 0),
    ]
    newer = bench.run(file=bench.file(quotes(105)), prices=bench.history(), **RIGHTS)
    page = (bench.folder / newer.report.page).read_text()
    assert (newer.steps, newer.report.figures["spot"]) == (5, 105)
    assert all(title in page for title in ("The smile", "Gamma exposure", "Payoff", "The fan", "recommends no trade"))


def test_a_run_fails_with_no_runner_on_an_error_and_when_a_step_leaves_nothing(bench):
    assert "nothing to make it from" in bench.run().failures[0]
    bench.load()
    broken = bench.run(file=bench.file(quotes()))
    assert (broken.outcome, broken.steps) == ("failed", 1) and "--rights" in broken.failures[0]
    idle = run_graph(["greeks"], lambda _: False, {"greeks": lambda: "Done"}, 5)
    assert (idle.outcome, idle.steps) == ("failed", 1) and "no artifact" in idle.failures[0]


def test_a_shelf_that_cannot_be_written_is_an_error_and_no_failed_run(bench):
    bench.desk.shelf.folder.write_text("in the way")
    with pytest.raises(StoreError, match=r"cannot write it.*`folder` in \[desk\]"):
        bench.run(file=bench.file(quotes(strikes=[100])), **RIGHTS)


def test_degradation_comes_before_the_numbers_on_the_page(bench):
    done = bench.run(file=bench.file(quotes().drop(columns="open_interest")), **RIGHTS | {"source": "<b>"})
    page = (bench.folder / done.report.page).read_text()
    assert page.index("no open interest") < page.index("The spot is") and "<b>" not in page


def test_complete_widens_the_band_moves_on_from_a_sparse_expiry_and_runs_nothing_twice(bench):
    table = quotes(strikes=range(70, 131))
    bench.load(table[(table["expiry"] == FAR) | (table["strike"] % 10 == 0)])
    assert bench.complete(attempts=1).outcome == "exhausted"
    assert "farther expiry" in bench.complete(expiry=NEAR).blocker
    assert "--prices" in bench.complete().blocker
    done = bench.complete(prices=bench.history())
    assert (done.outcome, done.expiry, len(done.criteria), done.attempts[1:]) == (
        "met",
        FAR,
        6,
        ("Simulated with 2,000 draws.",),
    )
    assert done.criteria[1].observed == "82"
    assert bench.complete(expiry=FAR).attempts == ()


def test_complete_stops_after_two_failures_at_6000_draws(bench, monkeypatch):
    monkeypatch.setattr(simulation, "EFFECTIVE_DRAWS", 1e9)
    bench.load()
    done = bench.complete(prices=bench.history(garch_prices(days=120)))
    assert [each.split()[2] for each in done.attempts[1:]] == ["2,000", "4,000", "6,000", "6,000"]
    assert done.outcome == "blocked" and [each.name for each in done.criteria if not each.met] == [
        "simulation",
        "degradation",
    ]


@pytest.mark.slow
def test_complete_redoes_a_short_horizon_and_stops_at_a_structural_blocker(bench):
    bench.load()
    bench.simulate(prices=bench.history(), horizon=5)
    assert not bench.complete().criteria[4].met
    assert bench.complete(prices=bench.history()).outcome == "met"
    bench.load(quotes().drop(columns="open_interest"))
    assert "no open interest" in bench.complete(prices=bench.history()).blocker


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("watch"))
    bench.load()
    found = bench.exposure()
    return replace(found, regime="damping", smile=replace(found.smile, at_the_money=0.25, risk_reversal=0.02))


@pytest.mark.parametrize(
    ("changes", "of_the_smile", "reported"),
    [
        ({"spot": 101}, {"at_the_money": 0.26, "risk_reversal": 0.015}, []),
        ({"spot": 98.99}, {}, ["spot"]),
        ({}, {"at_the_money": 0.2399}, ["at-the-money volatility"]),
        ({}, {"risk_reversal": 0.0251}, ["risk reversal"]),
        ({"regime": "amplifying"}, {}, ["regime"]),
        ({"call_wall": 120.5}, {}, ["call wall"]),
        ({"put_wall": 70.5}, {}, ["put wall"]),
        ({"degradation": (Flaw("new", "Thin."),)}, {}, ["degradation"]),
    ],
)
def test_each_threshold_of_the_watch(before, changes, of_the_smile, reported):
    after = replace(before, smile=replace(before.smile, **of_the_smile), **changes)
    assert [each.what for each in changes_between(before, after, after.spot)] == reported
    assert list(changes_between(after, after, after.spot)) == []


def test_a_value_that_is_gone_is_unavailable_and_no_move(before):
    (change,) = changes_between(before, replace(before, smile=replace(before.smile, risk_reversal=None)), 100)
    assert (change.before, change.after, change.text) == (
        0.02,
        None,
        "The risk reversal was 2.00%, and is unavailable.",
    )


def test_the_watch_reads_its_baseline_first_and_trades_nothing(bench):
    assert not bench.watch(file=bench.file(quotes()), **RIGHTS).had_baseline
    record = bench.forward_open(structure="straddle")
    moved = bench.file(quotes(103, at="2024-02-15T12:00"))
    assert "from 100.00 to 103.00" in bench.watch(file=moved, **RIGHTS).changes[0].text
    assert bench.watch(file=moved, **RIGHTS).changes == () and bench.forward_status() == record
    with pytest.raises(InputError, match="older"):
        bench.watch(file=bench.file(quotes()), **RIGHTS)
    gone = bench.watch(file=bench.file(quotes(103, at="2024-03-20T12:00", expiries=[date(2024, 5, 17)])), **RIGHTS)
    assert gone.changes[0].what == "expiry"


@pytest.mark.slow
def test_the_commands_take_their_flags_and_the_configuration(project):
    project.write({"q.csv": quotes().to_csv(index=False)})
    refused = project.hmas("desk", "chain", "q.csv", "--spot", "nan")
    assert refused.returncode == 2 and "--spot" in refused.stderr
    project.write({"hmas.toml": '[desk]\nsource = "mine"\nrights = true\n'})
    chain = answer(project, "desk", "chain", "q.csv", "--rate", "3%", "--yield", "0.02")
    assert (chain["spot"], chain["contracts"], len(chain["expiries"]), chain["repairs"], chain["source"]) == (
        100,
        488,
        2,
        [],
        "mine",
    )
    assert "worst case unlimited" in ok(project, "desk", "build", "--leg", "-1 call 105").stdout
    assert project.hmas("desk", "run", "--budget", "0").returncode == 3


@pytest.mark.slow
def test_the_demo(project):
    shown = json.loads(ok(project, "desk", "demo", "--json", "--html", "demo.html").stdout)
    assert (shown["complete"]["outcome"], shown["mark"]["open"], shown["watch"]["changes"][0]["what"]) == (
        "met",
        1,
        "spot",
    )
    assert answer(project, "desk", "forward", "status")["positions"] == []
