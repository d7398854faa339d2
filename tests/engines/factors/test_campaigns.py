"""Campaigns from end to end, with scripted models and with the search."""

import contextlib
import json
import random
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmas.engines.factors.acceptance import Closed, open_holdout, validate
from hmas.engines.factors.computing.building import CompilerError
from hmas.engines.factors.data.loading import load_dataset
from hmas.engines.factors.exporting import strategy_file
from hmas.engines.factors.prompts.dates import undated
from hmas.engines.factors.prompts.replies import candidates_in, reviews_in
from hmas.engines.factors.running.allotting import allotted
from hmas.engines.factors.running.loop import run_campaign
from hmas.engines.factors.running.records import Run
from hmas.engines.factors.running.trials import Trial
from hmas.engines.factors.running.writing import Writer
from hmas.engines.factors.settings import Round, Settings
from hmas.engines.factors.simulation import DISGUISED, PLANTED, simulated_bars
from hmas.engines.market.project import Project
from hmas.engines.research import backtest, check_strategy, load_market
from hmas.engines.research.strategies.code import StrategyCode
from hmas.harness.agents.model import AgentError
from hmas.harness.config import Config, parse_config
from hmas.harness.errors import InputError

from support.factors import campaign_in, example, graph
from support.models import ChatServer
from support.sandbox import needs_sandbox

pytestmark = [pytest.mark.usefixtures("shared_builds"), needs_sandbox]

BARS = simulated_bars(days=400, stocks=60, edge=0.004)
SMALL = {
    "round": {"candidates": 4, "min_per_type": 0, "retries": 1, "distill_every": 1},
    "stop": {"rounds": 2},
    "data": {"prices": "bars.parquet"},
}
WRITTEN = [PLANTED, DISGUISED, "alpha = Sub(high, 1)", "alpha = low / open", "alpha = high / close"]


def block(code):
    return f"```python\n# hypothesis: As Smith (2001) saw in March 2016.\n# description: it\n{code}\n```\n"


def scripted(request):
    """Each role, by the first words of its prompt."""
    prompt = request["messages"][-1]["content"]
    if prompt.startswith("You plan"):
        return json.dumps([{"direction": "Unusual volume.", "action": "refine", "parent": "T1-01"}, {"direction": 3}])
    if prompt.startswith("You write"):
        return "Sorry {" if "Admitted so far" in prompt else "".join(map(block, WRITTEN[:4]))
    if prompt.startswith("Some stock"):
        return block(WRITTEN[4]) if "Hint: write a number" in prompt else "No."
    if prompt.startswith("You review"):
        codes = re.findall(r"alpha = .*", prompt)
        return json.dumps(
            [{"candidate": place, "agrees": "low" not in code, "reason": "no"} for place, code in enumerate(codes, 1)]
        )
    return "Volume matters, and prices do not."


@contextlib.contextmanager
def with_models(folder, answer=scripted):
    with ChatServer(answer) as server:
        agents = "".join(
            f"agents.{name} = {{ kind = 'openai', model = '{name}', tier = 0, base_url = '{server.url}' }}\n"
            for name in "ab"
        )
        seats = "seats = { planner = 'a', proposer = 'a', reviewer = 'b', distiller = 'a' }\nrouter.retries = 0"
        yield replace(Project.scratch(folder), config=Config(parse_config({"hmas.toml": agents + seats}))), server


def small(folder, bars=BARS, **more):
    folder.mkdir(exist_ok=True)
    bars.to_parquet(folder / "bars.parquet")
    return campaign_in(folder, **SMALL | more)


def trials_of(campaign, project):
    with project.records() as store:
        return Run.require(store, campaign, "main").trials()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    campaign = small(folder := tmp_path_factory.mktemp("finished"))
    with pytest.MonkeyPatch.context() as patch, with_models(folder / "store") as (project, server):
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "builds"))
        return campaign, project, run_campaign(campaign, project), server.prompts


@pytest.fixture
def copied(finished, tmp_path):
    return finished[0], Project.scratch(shutil.copytree(finished[1].store_folder, tmp_path / "store"))


@pytest.mark.slow
def test_a_round_goes_through_every_stage(finished):
    campaign, project, summary, prompts = finished
    planted, disguised, mended, disputed, *second = trials_of(campaign, project)
    assert (planted.status, disguised.criterion, disputed.stage) == ("accepted", "correlation", "review")
    assert (mended.stage, mended.attempts[0].stage, second[0].parent) == ("admission", "gate", "T1-01")
    assert list(summary.funnel.values()) == [8, 4, 4, 3, 3, 1]
    assert (summary.trials, "Notes:\nVolume matters" in "".join(prompts)) == (3, True)
    assert [each for each in prompts if re.search(r"(19|20)\d\d|March|\d\.\d\d%", each)] == []


def test_validation_and_holdout_data_change_no_prompt(finished, tmp_path_factory):
    is_later = BARS["date"] >= BARS["date"].unique()[240]
    other = BARS.mask(is_later, simulated_bars(days=400, stocks=60, seed=1).replace({"symbol": {"S0001": "NEW"}}))
    campaign = small(folder := tmp_path_factory.mktemp("other"), other)
    with with_models(folder / "store") as (project, server):
        run_campaign(campaign, project)
    assert server.prompts == finished[3]


@pytest.mark.slow
def test_a_run_that_is_cut_off_goes_on_and_asks_nothing_twice(finished, tmp_path):
    campaign, count = small(tmp_path), iter(range(1000))
    # The second failure comes after a round's trials have entered the ledger, and before the round is recorded.
    cuts = (2, next(place for place, each in enumerate(finished[3]) if each.startswith("You keep")) + 1)
    with with_models(
        tmp_path / "store", lambda request: (401, {}, {}) if next(count) in cuts else scripted(request)
    ) as (project, server):
        for _ in cuts:
            with pytest.raises(AgentError):
                run_campaign(campaign, project)
        assert run_campaign(campaign, project) == finished[2]
    assert (trials_of(campaign, project), len(server.prompts)) == (trials_of(*finished[:2]), len(finished[3]) + 2)


@pytest.mark.slow
def test_a_changed_file_or_training_bar_needs_another_run(tmp_path):
    campaign, project = small(tmp_path, stop={"rounds": 1}), Project.scratch(tmp_path / "store")
    run_campaign(campaign, project)
    assert run_campaign(small(tmp_path), project).rounds == 2
    for changed, words in (
        (lambda: small(tmp_path, BARS.assign(volume=BARS["volume"].mask(BARS.index == 9, 1))), "the training data"),
        (lambda: small(tmp_path, label={"horizon": 10}), "label"),
        (
            lambda: campaign_in(tmp_path, {"review.txt": "{data}{candidates}"}, prompts={"review": "review.txt"}),
            "review.txt",
        ),
    ):
        with pytest.raises(InputError, match=f"{words}.* changed"):
            run_campaign(changed(), project)


@pytest.mark.slow
def test_the_search_admits_nothing_from_noise_and_stops(tmp_path):
    campaign = small(tmp_path, simulated_bars(days=300, stocks=30), stop={"barren_rounds": 2})
    summary = run_campaign(campaign, Project.scratch(tmp_path / "store"))
    assert (summary.funnel["scored"], summary.admitted, "in a row" in summary.stopped) == (8, (), True)


def test_what_the_search_writes_builds_the_graph_that_it_scores(finished, tmp_path):
    campaign = campaign_in(
        tmp_path, fields=[f"fields/{name}.yaml" for name in ("price_volume", "fundamentals", "minute_bars")]
    )
    slots = allotted(replace(campaign.settings, round=Round(candidates=150)), [], random.Random(0))
    trials = Writer(campaign, trials_of(*finished[:2]), 3).by_search(slots, random.Random(0))
    assert [graph(campaign, each.code).digest for each in trials] == [each.graph.digest for each in trials]
    assert all(
        word in " ".join(each.code + each.action for each in trials)
        for word in ("Session", "PeriodLag", "mutate", "Rank(")
    )


def test_slots_go_to_what_has_worked(finished):
    history = [
        Trial(name="", round=1, mechanism=each.name, status="accepted" if each.name == "liquidity" else "rejected")
        for each in Settings().mechanisms
        for _ in range(20)
    ]
    slots = [each.mechanism for each in allotted(Settings(), history, random.Random(0))]
    assert (slots.count("liquidity"), slots.count("microstructure")) == (8, 3)
    picked = allotted(Settings(round=Round(picked_parents=2)), trials_of(*finished[:2]), random.Random(0))
    assert [each.parent for each in picked if each.parent] == ["T1-03"]


def test_the_holdout_opens_once_for_what_was_validated(copied):
    campaign, project = copied
    with project.store() as store:
        run, dataset = Run.require(store, campaign, "main"), load_dataset(campaign)
        with pytest.raises(Closed, match="validate"):
            open_holdout(campaign, run, dataset, ["T1-01"], force=True)
        report = validate(campaign, run, dataset, [], top=None, drop_one=True, add_one=False)
        assert (report.models["with"]["rank_ic"]["mean"] > 0.05, report.models["less T1-01"]["rank_ic"]) == (True, None)
        blind = replace(
            dataset,
            columns={name: np.where(np.arange(400)[:, None] < 320, each, 1) for name, each in dataset.columns.items()},
        )
        assert validate(campaign, run, blind, [], top=None, drop_one=True, add_one=False) == report
        assert not open_holdout(campaign, run, dataset, ["t1-01"], force=False).forced
        with pytest.raises(Closed, match="was opened"):
            open_holdout(campaign, run, dataset, ["T1-01"], force=False)
        again = open_holdout(campaign, run, dataset, ["T1-01"], force=True)
        assert (again.forced, again.openings, again.first > report.last) == (True, 2, True)


def test_a_holdout_that_fails_is_not_spent(copied, monkeypatch, tmp_path):
    campaign, project = copied
    with project.store() as store:
        run, dataset = Run.require(store, campaign, "main"), load_dataset(campaign)
        validate(campaign, run, dataset, [], top=None, drop_one=False, add_one=False)
        with monkeypatch.context() as patch, pytest.raises(CompilerError):
            patch.setenv("CXX", "nope")
            patch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
            open_holdout(campaign, run, dataset, [], force=False)
        assert open_holdout(campaign, run, dataset, [], force=False).openings == 1


def test_the_baseline_takes_the_prices_of_the_main_run(tmp_path):
    campaign, project = small(tmp_path, data={}, stop={"rounds": 1}), Project.scratch(tmp_path / "store")
    run_campaign(campaign, project, prices=tmp_path / "bars.parquet")
    assert run_campaign(campaign, project, name="baseline", model=False).rounds == 1


@pytest.mark.slow
def test_an_admitted_factor_is_a_strategy(finished):
    campaign, project, *_ = finished
    strategy = StrategyCode(
        name="factor", source=strategy_file(campaign, trials_of(campaign, project)[0], reads_values=False)
    )
    market = load_market(campaign.folder / "bars.parquet")
    assert check_strategy(strategy, market, points=4).verdict == "pass"
    assert backtest(strategy, market, rebalance="always").series.sharpe > 5


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Jegadeesh and Titman (1993) found", "Jegadeesh and Titman found"),
        ("(Amihud, 2002) and Ang et al. 2006a.", "(Amihud) and Ang et al.."),
        ("until 2017-09-01, 09/01/2017 or Sep 1, 2017", "until or"),
        ("IC 0.2015, t 19.9, 250 bars and 1e-12 in T1-20", "IC 0.2015, t 19.9, 250 bars and 1e-12 in T1-20"),
        ("amihud2002, momentum_1993_us, crash_20200316 and 20200316", "amihud, momentum_us, crash and "),
        ("In 2008 stocks of the Russell 2000 fell", "In stocks of the Russell 2000 fell"),
        *[(text, text) for text in ("over 5/10/20 days", "a 2000-bar mean", "- The set window: 5, 2000", "20000000")],
    ],
)
def test_no_prompt_has_a_date(text, left):
    assert undated(text) == left


@given(
    st.lists(
        st.sampled_from(
            [
                '{"code":',
                '{"agrees":',
                "true",
                '"alpha = x"',
                "}",
                "[",
                "```",
                "\n",
                "# hypothesis:",
                "alpha = 1",
                "\ud800",
                ',"candidate":',
                "9",
            ]
        )
    )
)
def test_rubbish_is_read_without_error(parts):
    assert all(each.code.encode() for each in candidates_in("".join(parts), 2) if each)
    assert len(reviews_in("".join(parts), 2)) == 2


@pytest.mark.slow
def test_from_the_command_line(project):
    example(project.root, **SMALL | {"stop": {"rounds": 1}})
    BARS.to_parquet(project.root / "bars.parquet")
    project.write({"planted.py": PLANTED, "noise.py": "alpha = high / low"})
    with ChatServer(scripted) as server:
        project.write(
            {"hmas.toml": f"agents.a = {{ kind = 'openai', model = 'a', tier = 0, base_url = '{server.url}' }}"}
        )
        for arguments, status, words in [
            (["score", "planted.py"], 0, "ACCEPTED"),
            (["run", "--proposer", "a"], 0, "1 admitted"),
            (["score", "noise.py"], 1, "closest to T1-01"),
            (["gate", "planted.py"], 1, "it is the factor T1-01"),
            (["run", "--baseline"], 0, "built-in search"),
            (["status"], 0, "the baseline"),
            (["show", "T1-03"], 0, "Refused before"),
            (["validate"], 0, "Rank IC"),
            (["export", "T1-01", "--values", "values.csv"], 0, 'data["factor"]'),
            (["report"], 0, "campaign.html"),
        ]:
            done = project.hmas("factors", arguments[0], "campaign.yaml", *arguments[1:])
            assert (done.returncode, words in done.stdout) == (status, True), done
    assert PLANTED.strip() in (project.root / "campaign.html").read_text()


@pytest.mark.slow
def test_the_demo(project):
    found = json.loads(project.hmas("factors", "demo", "--json").stdout)
    assert (len(found["campaign"]["admitted"]), found["disguised"]["criterion"]) == (1, "correlation")


@pytest.mark.models
def test_a_real_model_cannot_break_a_campaign(tmp_path):
    campaign = small(tmp_path, round={"candidates": 1, "min_per_type": 0, "retries": 0}, stop={"rounds": 1})
    summary = run_campaign(
        campaign, Project.scratch(tmp_path / "store"), proposer="hf:HuggingFaceTB/SmolLM2-135M-Instruct"
    )
    assert (summary.funnel["slots"], bool(summary.stopped)) == (1, True)
