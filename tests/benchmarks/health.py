"""The quick commands on a large store, as ratios to `pre-commit --version` within one run.

    python tests/benchmarks/health.py [--results 1000000] [--keep FOLDER]

The project has 300 files, 20 invariants, a manifest of 20 components, signals, expectations, probes and directives.
The store's rows are chained as HMAS chains them, but written in bulk. The commands take turns, so that a busy machine
slows them alike, and the median of each is used.
"""

import argparse
import compileall
import itertools
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hmas.harness.store import chain
from hmas.harness.store.store import Store

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
ENVIRONMENT = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
LIMITS = {
    "hmas health, after an edit": 2.0,
    "hmas health": 2.0,
    "hmas beat job1": 1.5,
    "hmas hooks pre-tool --client claude": 1.5,
}
MANIFEST = """
[expectations.scored]
when = "prediction"
then = "score"
within = "1d"

[probes.disk]
disk = "."
min_free = "1MB"

[directives]
protected_paths = ["migrations/", "*.lock"]
forbidden_commands = ["git push --force", "rm -rf"]
"""
MANIFEST += "".join(f'[components.job{n}]\nevery = "{"1h" if n % 2 else "0 3 * * *"}"\n' for n in range(20))
MANIFEST += "".join(f'[signals.signal{n}]\nstuck_after = "7d"\n' for n in range(5))


def seconds(command, cwd, stdin=""):
    started = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, input=stdin, text=True, capture_output=True)
    took = time.perf_counter() - started
    if done.returncode > 1 or done.stderr or "could not be looked at" in done.stdout:
        raise SystemExit(f"{command}: {done.stdout}{done.stderr}")
    return took


def build(project):
    files = {"hmas.toml": MANIFEST}
    for n in range(150):
        files[f"app/part{n}.py"] = f"def value():\n    return {n}\n"
        files[f"tests/test_part{n}.py"] = (
            f"from app.part{n} import value\n\n\ndef test_it():\n    assert value() == {n}\n"
        )
    for n in range(20):
        keys = (
            f'"pytest"\ntests = "tests/test_part{n}.py::test_it"'
            if n % 2
            else f'"forbid"\npattern = "x{n}"\nfiles = "app/*"'
        )
        files[f".hmas/invariants/rule{n}.toml"] = f"kind = {keys}\n"
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for arguments in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "Add"]):
        seconds(["git", *arguments], project)


def history(project, results):
    """So many results of invariants, most from other worktrees, and a quarter as many other records."""
    choose = random.Random(0).choice
    for n in range(results):
        worktree = choose([str(project), "/a", "/b", "/c"])
        status = choose(["pass", "pass", "fail", "not-run"])
        yield "invariant_results", {"invariant": f"rule{n % 20}", "worktree": worktree, "status": status}
        if n % 4 == 0:
            yield choose(
                [
                    ("beats", {"name": f"job{choose(range(20))}", "event": "ok"}),
                    ("beats", {"name": choose(["prediction", "score"]), "event": "ok", "key": str(n // 200)}),
                    (
                        "signals",
                        {"name": f"signal{choose(range(5))}", "value": "1", "since": "2020-01-01T00:00Z", "repeats": n},
                    ),
                    ("errors", {"component": "job1", "cause": "timed out", "payload": "0" * 64}),
                    ("gate_runs", {"gate": choose(["regression", "substance"]), "status": "pass"}),
                    ("verifications", {"verdict": "verified", "worktree": worktree}),
                ]
            )


def fill(project, results):
    with Store.open(project / ".git/hmas") as store, store.database.transaction(write=True):
        connection, head, ids = store.database.connection, chain.GENESIS, {}
        connection.row_factory = sqlite3.Row
        start, step = datetime.now(UTC) - timedelta(days=365), timedelta(days=365) / (results * 1.25 + 1)
        for n, (table, values) in enumerate(history(project, results)):
            row = {
                "id": next(ids.setdefault(table, itertools.count(1))),
                "at": chain.timestamp(start + n * step),
                **values,
            }
            connection.execute(
                f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
            )
            head = chain.link_hash(head, table, row, "")
            connection.execute("INSERT INTO chain VALUES (NULL, ?, ?, '', ?)", [table, row["id"], head])


def one_round(project, call):
    yield seconds(["pre-commit", "--version"], project)
    (project / "app/edited.py").write_text(f"AT = {time.time()}\n")
    for command in LIMITS:
        yield seconds(command.partition(",")[0].split(), project, call)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--results", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="Build the project here, or use the one that is here.")
    arguments = parser.parse_args()
    # pip compiled pre-commit when it installed it, but does not compile an editable install.
    for package in ("harness", "healthcheck", "invariants"):
        compileall.compile_dir(ROOT / package, quiet=1)

    with tempfile.TemporaryDirectory() as scratch:
        project = (arguments.keep or Path(scratch)).resolve()
        if not (project / ".git").exists():
            build(project)
            fill(project, arguments.results)
            seconds(["hmas", "health", "--refresh"], project)
        call = {"session_id": "s", "cwd": str(project), "tool_name": "Bash", "tool_input": {"command": "make > log"}}
        seconds(["hmas", "hooks", "start", "--client", "claude"], project, json.dumps(call))
        rounds = [list(one_round(project, json.dumps(call))) for _ in range(arguments.rounds)]
    peer, *own = map(statistics.median, zip(*rounds, strict=True))
    for (name, most), took in zip(LIMITS.items(), own, strict=True):
        print(f"{name}: {took:.3f} s, {took / peer:.2f} x pre-commit --version ({peer:.3f} s); at most {most} x")
    return any(took > most * peer for took, most in zip(own, LIMITS.values(), strict=True))


if __name__ == "__main__":
    raise SystemExit(main())
