"""What a model may do at the desk: write a summary, and propose one call. A scripted server plays it."""

import contextlib
import json

import pytest

from hmas.engines.desk.report.summarising import broken_rules
from hmas.harness.config import Config, parse_config

from support.desk import Bench
from support.models import ChatServer


@contextlib.contextmanager
def replying(folder, reply):
    with ChatServer(reply) as server:
        settings = "".join(f'{key} = "{value}"\n' for key, value in server.agent().items())
        bench = Bench(
            folder, Config(parse_config({"hmas.toml": f'[desk]\nrules = ["Be brief."]\n[agents.model]\n{settings}'}))
        )
        bench.load()
        yield bench, server


def test_a_true_summary_stands_and_the_users_rules_reach_the_model(tmp_path):
    with replying(tmp_path, "The spot is 100.00, and at-the-money volatility is 25%.") as (bench, server):
        bench.exposure()
        report = bench.report(summariser="model", rules=["Write British English."])
    assert (report.summary_by, report.rejected) == ("model", ()) and "assumed to be long" in report.summary
    assert "Be brief.\nWrite British English." in server.prompts[0]


def test_a_summary_that_hmas_verify_refutes_gives_way_to_the_plain_one(tmp_path):
    with replying(tmp_path, "The spot is 104.20.") as (bench, _):
        report = bench.report(summariser="model")
    assert report.summary_by is None and "`hmas verify` refuted" in report.rejected[0]
    assert "The spot is 100.00" in report.summary and "104.20" not in (tmp_path / report.page).read_text()


@pytest.mark.parametrize(
    ("summary", "fault"),
    [
        ("For 2024-03-15, the call wall is at 1,900 and the put wall at 1700. I recommend no trade.", None),
        ("Net gamma exposure is -1.2 million for a move of 1%, which is amplifying.", None),
        ("The call wall is at 1,700.", "not the call wall"),
        ("Net gamma exposure is 1.2 million.", "not the net gamma exposure"),
        ("The flip is 1900.", "not the flip"),
        ("It may reach 2,000.", "not among the figures"),
        ("Hedging is damping.", "the regime is not"),
        ("Traders should sell the straddle.", "advice"),
    ],
)
def test_every_number_must_be_the_figure_that_it_is_said_to_be(summary, fault):
    figures = {"expiry": "2024-03-15", "call_wall": 1900, "put_wall": 1700, "flip": None, "net_gamma_exposure": -1.23e6}
    found = list(broken_rules(summary, figures | {"regime": "amplifying"}))
    assert fault in found[0] if fault else found == []


def test_a_sound_proposal_runs(tmp_path):
    with replying(tmp_path, 'Sure:\n```json\n{"tool": "build", "arguments": {"structure": "straddle"}}\n```') as (
        bench,
        _,
    ):
        assert bench.ask(question="Price a straddle", agent="model", dry_run=True).result is None
        assert bench.ask(question="Price a straddle", agent="model").result["best"] == "unlimited"


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("trade", {}, "no tool 'trade'"),
        ("forward_open", {}, "may not run"),
        ("greeks", {"strike": 100}, "strike: unknown argument"),
        ("greeks", {"band": -1}, "greater than 0"),
        ("backtest", {}, "structure: it is missing"),
        ("chain", {"file": "chain.csv", "rights": True}, "argument 'rights'"),
        ("chain", {"file": "../other.csv"}, "out of the project"),
        ("chain", {"file": "chain.csv", "spot": 99}, "made up the spot"),
        ("chain", {"file": "chain.csv", "spot": "10"}, "made up the spot"),
        ("chain", {"file": "chain.csv", "spot": 1}, "made up the spot"),
        ("chain", {"file": "chain.csv", "spot": "100", "rate": 0.04, "source": "cboe"}, "made up the source"),
    ],
)
def test_an_unsound_proposal_is_refused(tmp_path, tool, arguments, cause):
    with replying(tmp_path, json.dumps({"tool": tool, "arguments": arguments})) as (bench, _):
        answer = bench.ask(question="Do it, at 100 and 4%", agent="model")
    assert cause in answer.refused and answer.result is None
