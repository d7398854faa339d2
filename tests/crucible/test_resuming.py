"""Runs that are killed, interrupted or spread over a cluster end as a plain one does."""

import json
import signal
import subprocess
import threading

import pytest

from hmas.harness.store.audit import audit
from hmas.harness.store.store import Store

from support import HMAS
from support.bakeoffs import knows, numbered, works
from support.cluster import dask_cluster, wait_until
from support.sandbox import needs_sandbox

LINE = ("crucible", "run", "--incumbent=old", "--challenger=new", "--json")
PRICES = {"price_in": 0, "price_out": 1000, "max_tokens": 10}
A_CALL, ITS_WORST = 0.005, 0.01
JOBS = 2


class Gate:
    """Lets so many calls through, and holds the rest until it is opened."""

    def __init__(self, count):
        self.passes, self.opened, self.held = threading.Semaphore(count), threading.Event(), []

    def around(self, model):
        def gated(request):
            if not (self.opened.is_set() or self.passes.acquire(blocking=False)):
                self.held.append(request)
                self.opened.wait()
            return model(request)

        return gated


def started(arena, *options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([HMAS, *LINE, f"--jobs={JOBS}", *options], cwd=arena.project.root, text=True, **pipes)


def halfway(arena, monkeypatch, tmp_path):
    """What a plain run decides, in another store; and a gate that stops the next run halfway."""
    models = {"old": knows(lambda n: n % 3), "new": knows(lambda n: n % 10)}
    arena.enter(**models, each=PRICES).project.write({"tasks.jsonl": numbered(60)})
    with monkeypatch.context() as patch:
        patch.setenv("HMAS_HOME", str(tmp_path / "plain"))
        plain = json.loads(arena.project.hmas(*LINE, "tasks.jsonl", "--jobs=1").stdout)
    gate = Gate(arena.calls.total() // 2)
    arena.requests.clear()
    arena.models = {name: gate.around(model) for name, model in models.items()}
    return plain, gate


def results_of(document):
    return document["comparisons"], [each["outcomes"] for each in document["candidates"]]


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_m6_a_stopped_run_resumes_without_paying_twice_and_totals_both_legs(arena, monkeypatch, tmp_path, ending):
    plain, gate = halfway(arena, monkeypatch, tmp_path)
    with started(arena, "tasks.jsonl") as child:
        wait_until(lambda: len(gate.held) == JOBS)
        child.send_signal(ending)
        child.communicate()
    gate.opened.set()
    resumed = json.loads(arena.project.hmas(*LINE, "tasks.jsonl", "--jobs=1").stdout)
    assert results_of(resumed) == results_of(plain)
    assert arena.calls.total() == plain["spending"]["calls"] + JOBS
    spending = resumed["spending"]
    assert spending["output_tokens"] == plain["spending"]["output_tokens"]
    assert spending["cost"] + spending["unsettled"] == pytest.approx(plain["spending"]["cost"] + JOBS * ITS_WORST)
    with Store.open_for_reading(arena.router.store) as store:
        assert audit(store).problem is None


@pytest.mark.slow
@needs_sandbox
def test_a_killed_attempt_of_many_calls_gives_back_the_budget_that_it_held(arena):
    gate = Gate(2)
    task = "input = 'Go.'\nfiles = { a = '' }\ngrader = { kind = 'tests', command = 'test -f b' }"
    arena.enter(old=gate.around(works("touch c", "touch b")), new=works(), each=PRICES).project.write({"t.toml": task})
    with started(arena, "t.toml", "--budget=1") as child:
        wait_until(lambda: gate.held and len(arena.rows("SELECT * FROM exposures")) == 6)
        child.kill()
    gate.opened.set()
    bakeoff = arena.run("t.toml", budget=1)
    assert (bakeoff.candidates[0].score, arena.calls) == (1, {"old": 4, "new": 1})
    assert (bakeoff.spending.cost, bakeoff.spending.unsettled) == pytest.approx((4 * A_CALL, ITS_WORST))


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_decides_the_same(arena, monkeypatch, tmp_path):
    plain, gate = halfway(arena, monkeypatch, tmp_path)
    monkeypatch.setenv("HMAS_HOME", str(tmp_path / "workers"))
    with dask_cluster() as cluster:
        monkeypatch.delenv("HMAS_HOME")
        with started(arena, "tasks.jsonl", f"--scheduler={cluster.address}") as child:
            wait_until(lambda: len(gate.held) == JOBS)
            cluster.kill_worker()
            gate.opened.set()
            spread = json.loads(child.communicate()[0])
    assert results_of(spread) == results_of(plain)
    assert arena.rows("SELECT count(*) - count(DISTINCT key) FROM attempts") == [(0,)]
    assert (spread["spending"]["calls"], spread["spending"]["unsettled"]) == (arena.calls.total() - 1, ITS_WORST)
    assert not (tmp_path / "workers").exists()


@pytest.mark.slow
def test_a_cluster_with_no_card_is_refused_and_what_was_paid_for_is_recorded(arena):
    on_a_card = {"new": {"kind": "hf", "model": "./never-loaded", "device": "cuda"}}
    arena.enter(old="0", each=PRICES, agents=on_a_card)
    with dask_cluster(1, threads=2) as cluster:
        done = arena.project.hmas(*LINE, "tasks.jsonl", f"--scheduler={cluster.address}")
    assert (done.returncode, "--resources GPU=1" in done.stderr) == (2, True)
    assert arena.rows("SELECT sum(nanos) / 1e9 FROM charges") == [(A_CALL * arena.calls["old"],)]
