"""From a search to the registry, the forward test, capital and retirement."""

import json
import shutil
import sqlite3
import subprocess
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
import tomlkit
from pytest import approx

from hmas.engines.events.catalogue.ingesting import catalogue
from hmas.engines.events.project import for_events
from hmas.engines.events.signals.confirming import confirm
from hmas.engines.events.sources.acquiring import Batch
from hmas.engines.events.sources.model import IngestOptions, Item
from hmas.engines.gauntlet.ledger import TrialLedger
from hmas.engines.hermes.adjusting import propose_allocations
from hmas.engines.hermes.facts import source as hermes_facts
from hmas.engines.market.ledger.book import Book
from hmas.engines.research.backtesting.terms import Terms
from hmas.engines.research.capital.allocation import NotYet, allocate, next_tranche
from hmas.engines.research.capital.tranches import release
from hmas.engines.research.comparing import compare
from hmas.engines.research.forward.testing import mark_forward
from hmas.engines.research.library import ideas
from hmas.engines.research.loading import load_market
from hmas.engines.research.overlay import news_for_the_proposer, news_of
from hmas.engines.research.project import Project
from hmas.engines.research.registry import entries, forward_record
from hmas.engines.research.search.loop import Plan, run_search
from hmas.engines.research.search.reproducing import reproduce
from hmas.engines.research.search.tree import experiments
from hmas.engines.research.settings import Core, ResearchSettings
from hmas.engines.research.simulation import YEAR, simulated_market
from hmas.engines.research.strategies.code import Effort
from hmas.harness.approval.signers import Signer
from hmas.harness.config import Config, parse_config
from hmas.harness.errors import StoreError
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.store.chain import utc_now

from support import HMAS
from support.cluster import dask_cluster, wait_until
from support.events import reviewer, top_tier
from support.health import Timeline
from support.hermes import Floor
from support.models import ChatServer, configure
from support.research import code
from support.rules import new_key
from support.sandbox import needs_sandbox

MARKET = simulated_market(years=8, assets=14, edge=0.9, edge_years=5)
PAST, WHILE_IT_LASTS = MARKET.first_rows(4 * YEAR), MARKET.first_rows(5 * YEAR)
TERMS = Terms.of(ResearchSettings(), "core")
MOMENTUM = ideas()["momentum"].code
PLAN = Plan(budget=3, terms=TERMS, ideas=[MOMENTUM], library=False, jobs=1)


@pytest.fixture(scope="module", autouse=True)
def short_checks():
    """What a check finds has tests of its own."""
    with pytest.MonkeyPatch.context() as patch:
        for module in ("experiments", "judging"):
            patch.setattr(f"hmas.engines.research.search.{module}.USUAL", Effort(points=2, dating_seconds=0))
        patch.setattr("hmas.engines.research.forward.testing._POINTS", 2)
        yield


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    project = Project.scratch(tmp_path_factory.mktemp("searched"))
    assert len(run_search(project, PAST, PLAN).registered) == 1
    return project.root


@pytest.fixture(scope="module")
def marked(searched, tmp_path_factory):
    project = copy_of(searched, tmp_path_factory.mktemp("marked"))
    assert mark_forward(project, WHILE_IT_LASTS)[0].standing.status == "passed"
    return project.root


@pytest.fixture
def registered(searched, tmp_path):
    return copy_of(searched, tmp_path)


@pytest.fixture
def passed(marked, tmp_path):
    return copy_of(marked, tmp_path)


def copy_of(store, folder):
    project = Project.scratch(shutil.copytree(store, folder / "store"))
    return replace(project, config=Config({"research": ResearchSettings(replays=True, least_trades=10)}))


def only_entry(project):
    with project.records() as store:
        (entry,) = entries(store).values()
        return entry


def notices(project):
    with project.records() as store:
        return [kind for (kind,) in store.rows("SELECT kind FROM notices")]


def test_noise_registers_nothing_and_every_attempt_counts(tmp_path):
    bad = [code("1 / 0"), code("prices.shift(-1) > prices"), code("prices * 0")]
    market, project = simulated_market(years=2, assets=6), Project.scratch(tmp_path)
    summary = run_search(project, market, Plan(budget=12, terms=TERMS, ideas=bad))
    assert (summary.registered, summary.experiments, summary.trials) == ((), 12, 12)
    assert summary.pruned == {"crashed": 1, "look-ahead": 1, "idle": 1, "deflated_sharpe": 9}
    again = run_search(project, market, Plan(budget=12, terms=TERMS))
    assert (again.trials, "spent already" in again.notes[-1]) == (12, True)
    assert run_search(project, market, Plan(budget=14, terms=TERMS)).experiments == 14


def test_a_wider_search_raises_the_bar(tmp_path):
    with (project := Project.scratch(tmp_path)).store() as store:
        TrialLedger(store).declare(10**12)
    weaker = simulated_market(years=4, assets=14, edge=0.36)
    assert run_search(project, weaker, PLAN).pruned == {"deflated_sharpe": 3}
    assert run_search(project, weaker, replace(PLAN, family="narrow")).registered


@pytest.mark.slow
def test_a_planted_edge_is_retired_when_it_vanishes(passed):
    entry = only_entry(passed)
    assert mark_forward(passed, PAST)[0].new_bars == 0
    (step,) = mark_forward(passed, MARKET)
    assert (step.standing.status, notices(passed)) == ("retired", ["promotion", "retirement"])
    with passed.store() as store:
        statement, record = Book(store, entry.book).statement(), forward_record(store, entry.name)
        assert (statement.positions, len(statement.fills)) == ((), step.standing.fills)
        assert statement.equity == approx(1e6 * (1 + record["net"]).prod(), rel=1e-3)
        assert min(fill.time for fill in statement.fills)[:10] > entry.until
        assert allocate(passed, store, {}).cash == 1
        with pytest.raises((StoreError, sqlite3.Error)):
            store.rows("UPDATE strategies SET entry = '{}'")
    assert (mark_forward(passed, MARKET), only_entry(passed)) == ([], entry)


def test_marking_in_steps_on_restated_prices_gives_the_same_record(registered, tmp_path):
    at_once = Project.scratch(shutil.copytree(registered.root, tmp_path / "at-once"))
    mark_forward(at_once, MARKET.first_rows(4 * YEAR + 50))
    for bars, split in ((1, 1), (17, 2), (50, 0.3)):
        market = MARKET.first_rows(4 * YEAR + bars)
        mark_forward(registered, replace(market, prices=market.prices * split))
    with at_once.records() as one, registered.records() as other:
        name = only_entry(registered).name
        assert forward_record(other, name).to_numpy() == approx(forward_record(one, name).to_numpy(), abs=1e-12)


def test_a_bad_tick_that_is_mended_and_a_dropped_ticker(registered):
    entry, market = only_entry(registered), MARKET.first_rows(4 * YEAR + 10)
    with registered.store() as store:
        mark_forward(registered, market.first_rows(4 * YEAR + 8))
        held = max(Book(store, entry.book).statement().positions, key=lambda each: each.value).symbol
        slipped = market.prices.copy()
        slipped.loc[market.dates[-1], held] *= 3
        mark_forward(registered, replace(market, prices=slipped))
        later = MARKET.first_rows(4 * YEAR + 11)
        mark_forward(registered, later)
        assert (1 + forward_record(store, entry.name)["net"]).prod() == approx(1, abs=0.08)
        later = MARKET.first_rows(4 * YEAR + 14)
        mark_forward(
            registered,
            replace(later, prices=later.prices.drop(columns=held), universe=later.universe.drop(columns=held)),
        )
        statement, record = Book(store, entry.book).statement(), forward_record(store, entry.name)
        assert (len(record), held in [each.symbol for each in statement.positions]) == (14, False)
        assert statement.equity == approx(1e6 * (1 + record["net"]).prod())


def test_another_family_does_not_register_it_again(registered):
    assert run_search(registered, PAST, replace(PLAN, family="other")).pruned == {"repeat": 3}


@pytest.mark.parametrize(
    ("market", "problem"),
    [
        (replace(MARKET, prices=MARKET.prices.add_prefix("X")), "lacks most of its assets"),
        (replace(MARKET, prices=MARKET.prices[["S001"]]), "lacks most of its assets"),
        (simulated_market(years=5, assets=14, seed=1), "or their prices"),
        (replace(MARKET, universe=None), "--universe"),
        (MARKET.rows(slice(4 * YEAR - 30, None)), "history"),
    ],
)
def test_other_prices_mark_nothing(registered, market, problem):
    (step,) = mark_forward(registered, market)
    assert (problem in step.problem, step.standing.bars) == (True, 0)


def test_it_is_reproduced_from_its_record(registered):
    with registered.records() as store:
        experiment = experiments(store, 1)[only_entry(registered).experiment - 1]
        other = replace(MARKET, prices=MARKET.prices**1.1)
        assert [reproduce(store, experiment, each, timeout=60).verdict for each in (None, MARKET, other)] == [
            "pass",
            "pass",
            "undecided",
        ]
        edited = replace(experiment, proposal=replace(experiment.proposal, parameters={"skip": 19}))
        assert reproduce(store, edited, None, timeout=60).verdict == "fail"


@pytest.mark.slow
def test_capital_needs_a_passed_forward_test_and_then_a_signature(registered, tmp_path):
    signers, signer = {"ann": (" ".join(new_key(tmp_path / "key").split()[:2]),)}, Signer("ann", tmp_path / "key")
    entry = only_entry(registered)
    with registered.store() as store:

        def advice(project=registered, signers=signers):
            return allocate(project, store, signers).strategies[0]

        def under(**settings):
            return advice(
                replace(
                    registered,
                    config=Config({"research": ResearchSettings(**{"replays": True, "least_trades": 10} | settings)}),
                )
            )

        with pytest.raises(NotYet, match="has not passed"):
            next_tranche(registered, store, entry, signers)
        mark_forward(registered, WHILE_IT_LASTS)
        assert (advice().weight, advice().target in (0.45, 0.225)) == (0, True)
        assert [under(forward_weeks=60).target, under(least_trades=500).target, under(replays=False).target] == [
            0,
            0,
            0,
        ]
        assert 0 < under(kelly_fraction=0.001).target < advice().target / 2
        assert advice(replace(registered, clock=lambda: utc_now() + timedelta(days=8))).target == 0

        release(store, entry, next_tranche(registered, store, entry, signers), signer, signers)
        assert advice().weight == approx(advice().target / 4)
        assert advice(signers={}).weight == 0
        with pytest.raises(NotYet, match="needs its forward test to reach"):
            next_tranche(registered, store, entry, signers)
        (row,) = map(dict, store.rows("SELECT * FROM tranches"))
        store.append("tranches", {key: row[key] for key in row.keys() - {"id", "at"}} | {"number": 2})
        assert advice().tranches == 1

        falling = MARKET.prices.copy()
        held = Book(store, entry.book).statement().positions
        for position in held:
            falling.loc[MARKET.dates[5 * YEAR] :, position.symbol] *= 0.5 if position.quantity > 0 else 1.5
        assert mark_forward(registered, replace(MARKET, prices=falling))[0].standing.status == "retired"
        core, sleeve = allocate(registered, store, signers).mandates
        assert (core.lost > 0, sleeve.lost) == (True, 0)


def test_confirmed_stress_shrinks_the_core_and_the_sleeve_leans_in(passed):
    def target(tilt):
        settings = ResearchSettings(replays=True, least_trades=10, kelly_fraction=0.001, core=Core(news_tilt=tilt))
        with passed.store() as store:
            return allocate(replace(passed, config=Config({"research": settings})), store, {}).strategies[0].target

    before, news = target(-0.5), [Item(title="War erupts, markets crash")]
    with ChatServer(reviewer()) as server:
        newsroom = replace(for_events(passed), config=Config(parse_config({"": tomlkit.dumps(top_tier(server))})))
        catalogue(newsroom, [Batch("test", "table", news, is_fetched=True)], IngestOptions(model=False))
        assert (target(-0.5), news_for_the_proposer(passed, "core", utc_now())) == (before, [])
        with newsroom.store() as store:
            confirm(newsroom, store, newsroom.router())
    stress = news_of(passed).stress
    assert stress > 0.1
    assert [target(tilt) / before for tilt in (-0.5, 0.5)] == approx([1 - stress / 2, 1 + stress / 2], rel=1e-3)
    assert "geopolitical -0." in news_for_the_proposer(passed, "core", utc_now())[0]
    assert "dislocation" in news_for_the_proposer(passed, "sleeve", utc_now())[1]


def test_a_released_strategy_is_traded_at_the_paper_venue(passed, tmp_path):
    floor = Floor(passed.store_folder, research={"replays": True, "least_trades": 10})
    floor.now, entry = utc_now(), only_entry(passed)

    def facts():
        with Checkup(floor.folder, None, floor.project.config, floor.folder) as checkup:
            return [fact.subject for fact in hermes_facts.read(checkup)]

    assert floor.do(propose_allocations) == []
    with passed.store() as store:
        release(store, entry, tranche := next_tranche(passed, store, entry, floor.signers), floor.signer, floor.signers)
        model = Book(store, entry.book).statement()
    assert facts() == [entry.name]
    (proposal,) = floor.do(propose_allocations)
    floor.approve(proposal.id)
    bought = sum(abs(fill.quantity) * fill.price for fill in floor.execute(proposal.id).fills)
    gross = sum(abs(position.value) for position in model.positions) / model.equity
    assert (bought, facts(), floor.do(propose_allocations)) == (approx(1e5 * tranche.weight * gross, rel=0.02), [], [])
    floor.rules["research"]["least_trades"] = 10_000
    assert {leg.quantity for leg in floor.do(propose_allocations)[0].proposal.legs} == {
        -leg.quantity for leg in proposal.proposal.legs
    }


def test_a_stalled_forward_test_and_a_stuck_regime_are_facts(project, searched, monkeypatch, tmp_path):
    monkeypatch.setenv("HMAS_HOME", str(shutil.copytree(searched, tmp_path / "store")))
    timeline = Timeline(project, utc_now().isoformat())
    assert timeline.kinds() == []
    assert timeline.wait("8d").kinds() == ["forward-stalled"]
    timeline.record("signal", "hmas.regime", "stressed").wait("366d")
    assert "signal-stuck" not in timeline.kinds()
    assert "signal-stuck" in timeline.record("signal", "hmas.regime", "stressed").kinds()
    assert "signal-stuck" not in timeline.record("signal", "hmas.regime", "calm").kinds()


def test_switching_wins_where_stress_lasts_and_loses():
    market = simulated_market(years=6, assets=6)
    is_stressed = np.arange(len(market.prices)) % 378 > 300
    returns = np.random.default_rng(0).normal(np.where(is_stressed, -0.012, 0.002), np.where(is_stressed, 0.03, 0.005))
    market = replace(market, prices=market.prices.mul(np.cumprod(1 + 3 * returns), axis=0))
    always, *switchers = compare(market, [code("prices.notna() / 6")], TERMS, timeout=60).policies
    assert switchers[-1].interval[0] > 0
    assert switchers[-1].series.max_drawdown < always.series.max_drawdown


def hmas_json(project, *arguments):
    done = project.hmas("research", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
@needs_sandbox
@pytest.mark.parametrize("has_a_top_tier", [False, True])
def test_a_models_candidate_is_reviewed_before_it_is_merged(project, has_a_top_tier):
    replies = iter(["I cannot help.", f"Here:\n```python\n{MOMENTUM.source}```"])
    refusal = json.dumps({"verdict": "refuted", "quote": "score = score.where", "reason": "no"})
    with ChatServer(lambda _: next(replies)) as writer, ChatServer(refusal) as top:
        agents = {
            "writer": writer.agent(tier=0),
            "top": top.agent(tier=2, model="other", price_in=0, price_out=0),
        }
        configure(project, agents=agents, seats={"proposer": "writer"} | ({"judge": "top"} if has_a_top_tier else {}))
        PAST.prices.to_csv(project.root / "prices.csv")
        plan = Plan(budget=2, terms=TERMS, library=False)
        summary = run_search(Project.open(project.root), load_market(project.root / "prices.csv"), plan)
    assert (summary.registered, summary.trials) == ((), 2)
    assert "not valid Python" in writer.prompts[1]
    assert "200" not in writer.prompts[1]
    if has_a_top_tier:
        assert summary.pruned == {"crashed": 1, "review": 1}
        return
    assert summary.in_review == (2,)
    assert project.hmas("review", "decide", "1", "supported").returncode == 0
    (name,) = hmas_json(project, "run", "--prices", "prices.csv", "--no-library", "--budget", "2")["registered"]
    assert hmas_json(project, "show", name)["registered"]["author"] == "writer"


@pytest.mark.slow
def test_the_commands_on_a_registry(project, searched, monkeypatch, tmp_path):
    monkeypatch.setenv("HMAS_HOME", str(shutil.copytree(searched, tmp_path / "store")))
    WHILE_IT_LASTS.prices.to_csv(project.root / "prices.csv")
    research = {"prices": "prices.csv", "universe": "prices.csv", "replays": True, "least_trades": 10}
    configure(project, research=research, signers={"ann": new_key(tmp_path / "key")})
    (name,) = (each["name"] for each in hmas_json(project, "registry")["strategies"])
    for arguments, status, words in [
        (["tree", "--all"], 0, "registered"),
        (["release", name, "--key", tmp_path / "key"], 1, "has not passed"),
        (["forward"], 0, "passed"),
        (["release", name, "--key", tmp_path / "key"], 130, "Approve as ann"),
        (["release", name, "--key", tmp_path / "key", "--yes"], 0, "history at its registration"),
        (["allocate"], 0, "1 of 4 tranches"),
        (["show", name], 0, "def weights"),
        (["reproduce", name], 0, "the same"),
        (["regime"], 0, "Threshold"),
        (["show", "99"], 2, "no experiment"),
    ]:
        done = project.hmas("research", *arguments)
        assert (done.returncode, words in done.stdout + done.stderr) == (status, True), done


@pytest.mark.slow
def test_a_cluster_and_a_killed_run_give_what_a_plain_one_does(project, monkeypatch, tmp_path):
    PAST.prices.to_csv(project.root / "prices.csv")
    command, found = ("run", "--prices", "prices.csv", "--budget", "60"), []

    def record(*more):
        summary, tree = hmas_json(project, *command, *more), hmas_json(project, "tree")
        registry = [
            (each["name"], each["sharpe"], each["hashes"]) for each in hmas_json(project, "registry")["strategies"]
        ]
        found.append((summary, tree, registry))

    def results():
        with Project.open(project.root).records() as store:
            return store.rows("SELECT count(*) FROM experiment_results")[0][0]

    record()
    monkeypatch.setenv("HMAS_HOME", str(tmp_path / "dask"))
    with dask_cluster(2) as cluster:
        record("--scheduler", cluster.address)
    monkeypatch.setenv("HMAS_HOME", str(tmp_path / "killed"))
    assert project.hmas("beat", "start").returncode == 0
    for enough in (1, 20, 60):
        with subprocess.Popen([HMAS, "research", *command, "--jobs", "3"], cwd=project.root) as run:
            wait_until(lambda enough=enough: results() >= enough)
            run.kill()
    record()
    assert found[0][2]
    assert found[0] == found[1] == found[2]


@pytest.mark.slow
def test_the_demo(project):
    found = hmas_json(project, "demo")
    assert (found["check"]["fault"], found["without_an_edge"]["registered"]) == ("look-ahead", [])
    lasting, vanished = (
        {step["standing"]["status"] for step in found[key]} for key in ("while_it_lasts", "after_it_vanished")
    )
    assert "passed" in lasting and "retired" not in lasting and vanished == {"retired"}
