"""Use each part of HMAS once, and keep the project with its store. Run it for each release, and never replace one.

    PYTHONPATH=tests python tests/releases/make_store.py tests/releases/store-VERSION.tar.xz

The models are scripted and the markets simulated.
"""

import json
import shutil
import sys
import tarfile
from pathlib import Path

import tomlkit

from hmas.engines.factors.simulation import simulated_bars
from hmas.engines.research.backtesting.terms import Terms
from hmas.engines.research.capital.allocation import next_tranche
from hmas.engines.research.capital.tranches import release
from hmas.engines.research.forward.testing import mark_forward
from hmas.engines.research.library import ideas
from hmas.engines.research.project import Project as ResearchProject
from hmas.engines.research.registry import entries
from hmas.engines.research.search.loop import Plan, run_search
from hmas.engines.research.simulation import YEAR, simulated_market
from hmas.harness.approval.signers import find_signer, trusted_signers

from support import Project
from support.bakeoffs import knows, numbered
from support.desk import quotes
from support.events import reviewer
from support.factors import example
from support.hermes import closes
from support.models import ChatServer
from support.rules import FAULT, NODE, mended, new_key, ok
from support.runbooks import runbook_text, step

ROOT = Path("/tmp/example")
KEY = ROOT / "key"
MODELS = {
    "old": knows(lambda n: n % 3 == 0),
    "new": knows(lambda n: True),
    "chief": reviewer(),
    "idle": lambda _: "Done.",
}


def checking(project):
    ok(project, "finding", "open", "F1", "--title", "The mean is floored")
    ok(project, "invariant", "add", "mean", "--pytest", NODE)
    ok(project, "invariant", "add", "no-eval", "--forbid", "eval\\(", "--in", "*.py")
    ok(project, "invariant", "prove", "mean", "--bad", "HEAD~2")
    ok(project, "finding", "close", "F1", "--invariant", "mean")
    project.commit("Guard the mean")
    ok(project, "check")
    project.edit(*FAULT)
    project.hmas("check")
    project.hmas(
        "verify",
        "-",
        "--author",
        "hasty",
        "--task",
        "tidy",
        stdin="Tidied `calc.py` and updated `README.md`. All tests pass.",
    )
    project.git("checkout", "calc.py")
    project.write({"README.md": "# Calc\n\nExact means.\n"})
    ok(project, "verify", "-", "--author", "careful", stdin="Updated `README.md`. All tests pass.")
    project.commit("Describe it")
    for arguments in (
        ["check"],
        ["outcome", 1, "failed"],
        ["outcome", 2, "held"],
        ["beat", "nightly"],
        ["signal", "mode", "on"],
    ):
        ok(project, *arguments)
    project.hmas("health", "--refresh")
    project.hmas("wrap", "export", "--", "sh", "-c", "echo 'the disk is full' >&2; exit 1")


def choosing(project):
    chore = step("Make it", "touch made", check="test -e made")
    project.write({"tasks.jsonl": numbered(30), ".hmas/runbooks/chores.md": runbook_text(chore)}).commit("Add tasks")
    ok(project, "crucible", "run", "tasks.jsonl", "--seat", "coder", "--challenger", "new")
    project.hmas("drill", "run", "chores", "--operator", "idle")


def researching(project):
    market, research = simulated_market(years=8, assets=14, edge=0.9, edge_years=5), ResearchProject.open(project.root)
    plan = Plan(
        budget=3, terms=Terms.of(research.settings, "core"), ideas=[ideas()["momentum"].code], library=False, jobs=1
    )
    run_search(research, market.first_rows(4 * YEAR), plan)
    mark_forward(research, market.first_rows(5 * YEAR))
    with research.store() as store:
        signers = trusted_signers(research.repository)
        for entry in entries(store).values():
            release(store, entry, next_tranche(research, store, entry, signers), find_signer(signers, KEY), signers)
    simulated_bars(days=700, stocks=40, edge=0.004).to_parquet(ROOT / "bars.parquet")
    (campaign := project.root / "campaign").mkdir()
    ok(project, "factors", "run", file := example(campaign, stop={"rounds": 1}), "--prices", ROOT / "bars.parquet")
    project.hmas("factors", "validate", file, "--prices", ROOT / "bars.parquet")


def trading(project):
    news = "date,source,ticker,title\n2024-02-05,wire,DEMO,Demo profit soars\n2024-02-06,post,DEMO,Demo shares slump\n"
    project.write(
        {
            "chain.csv": quotes(strikes=range(76, 125)).to_csv(index=False),
            "prices.csv": closes().to_csv(index=False),
            "news.csv": news,
        }
    )
    for command in (
        "events ingest news.csv",
        "events score --prices prices.csv --prices-of DEMO",
        "desk chain chain.csv --source made-up --rights",
        "desk forward open iron_condor",
        "desk forward mark",
        "hermes run --prices prices.csv --replay --ideator idle",
        f"hermes approve 1 --key {KEY}",
        "hermes run",
        "hermes settle 1 --price 99",
    ):
        ok(project, *command.split(), stdin="y")


def main():
    ROOT.mkdir()
    try:
        project = mended(Project(ROOT / "calc"))
        with ChatServer(lambda request: MODELS[request["model"]](request)) as server:
            rules = {
                "signers": {"ann": new_key(KEY)},
                "agents": {name: server.agent(model=name, family=name, price_in=1, price_out=2) for name in MODELS},
                "seats": {"coder": ["old"]},
                "panel": {"top": ["chief"]},
                "research": {"replays": True, "least_trades": 10},
                "execution": {"enabled": True},
                "probes": {"disk": {"disk": ".", "min_free": "1MB"}},
            }
            project.write({"hmas.toml": tomlkit.dumps(rules)}).commit("Configure")
            for part in (checking, choosing, researching, trading):
                part(project)
        with ResearchProject.open(project.root).records() as store:
            tables = [name for (name,) in store.rows("SELECT name FROM chained_tables")]
            counts = {name: store.rows(f"SELECT count(*) FROM {name}")[0][0] for name in tables}
            head = store.rows("SELECT hash FROM chain ORDER BY id DESC LIMIT 1")[0][0]
        (project.root / "expected.json").write_text(json.dumps({"head": head, "rows": counts}, indent=1))
        for cache in (".git/hooks", ".git/hmas/snapshots"):
            shutil.rmtree(project.root / cache, ignore_errors=True)
        with tarfile.open(sys.argv[1], "x:xz") as archive:
            archive.add(project.root, "calc")
    finally:
        shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()
