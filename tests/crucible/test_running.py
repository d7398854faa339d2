import json
import sys
import threading
import time
import weakref

import pytest

from hmas.crucible import Rule, running
from hmas.crucible.records import recorded
from hmas.harness.agents import seating
from hmas.harness.agents.kinds.openai import OpenAiAgent
from hmas.harness.errors import InputError
from hmas.harness.folders import user_folder
from hmas.harness.store.store import Store

from support.bakeoffs import knows, number_in, numbered, outcomes
from support.models import completion

ALL, NONE, EVEN = knows(lambda _: True), knows(lambda _: False), knows(lambda n: n % 2 == 0)
TO_THE_END = Rule(stops_early=False)
OUTAGE = (429, {}, {"error": {"message": "Too many requests"}})
PRICES = {"price_in": 1000, "price_out": 1000, "max_tokens": 10}
A_CALL = 0.015


def test_a_better_challenger_is_promoted_as_soon_as_that_is_shown(arena):
    bakeoff = arena.enter(old=NONE, new=ALL).run(jobs=1)
    (found,) = bakeoff.comparisons
    assert (found.decision, found.gap, found.tasks_used, bakeoff.exit_status) == ("promote", 1, 7, 0)
    assert arena.calls == {"old": 7, "new": 7}
    assert not any(request.get("stream") for request in arena.requests)
    first = bakeoff.differences[0]
    assert (first.incumbent_side.answer, f"Say {first.challenger_side.answer}") == ("No idea.", first.input)
    with Store.open_for_reading(arena.router.store) as store:
        assert recorded(store, None) == bakeoff


def test_the_command_prints_the_plan_the_decision_and_the_page(arena):
    project = arena.enter(old=EVEN, worse=NONE, same=EVEN).project
    line = "crucible run tasks.jsonl --incumbent old --challenger worse".split()
    done = project.hmas(*line, "--json")
    (found,) = json.loads(done.stdout)["comparisons"]
    assert (done.returncode, found["decision"], found["incumbent"], found["challenger"]) == (1, "keep", "old", "worse")
    assert found["interval"][0] <= found["gap"] < 0 < found["tasks_used"] < 30
    assert "will likely detect is 31 points" in done.stderr
    assert "Likely cost: $0.00" in done.stderr

    done = project.hmas("crucible", "report", "--html", "page.html")
    assert (done.returncode, done.stdout.split()[0]) == (0, "KEEP")
    assert "No idea." in (project.root / "page.html").read_text()
    calls = arena.calls
    assert "of them stored" in project.hmas(*line, "--challenger", "same", "--dry-run").stdout
    assert arena.calls == calls


def test_the_rule_is_recorded_before_the_first_call(arena):
    seen = []
    arena.enter(old=NONE, new=ALL).run(announce=lambda _: seen.append((arena.calls, arena.rows("SELECT * FROM tries"))))
    ((calls, (this_try,)),) = seen
    assert (calls, this_try[-1]) == ({}, 0.04)
    assert json.loads(arena.rows("SELECT rule FROM bakeoffs")[0][0])["alpha"] == 0.05


def test_each_of_several_challengers_stops_at_its_own_decision(arena):
    bakeoff = arena.enter(old=NONE, new=ALL, same=NONE).run(challengers=["new", "same"], jobs=1)
    assert [(each.decision, each.level) for each in bakeoff.comparisons] == [("promote", 0.02), ("undecided", 0.02)]
    assert (arena.calls, bakeoff.exit_status) == ({"old": 30, "same": 30, "new": 8}, 0)


@pytest.mark.slow
def test_sequential_runs_one_candidate_at_a_time_and_decides_the_same(arena):
    arena.enter(old=EVEN, new=ALL, worse=NONE)
    one_by_one = arena.run(challengers=["new", "worse"], sequential=True)
    order = [request["model"] for request in arena.requests]
    assert order == sorted(order, key=["old", "new", "worse"].index)
    for name in ("hmas.db", "hmas.db-wal", "hmas.db-shm"):
        (arena.router.store / name).unlink(missing_ok=True)
    assert arena.run(challengers=["new", "worse"], jobs=8).comparisons == one_by_one.comparisons


def test_sequential_lets_go_of_a_model_after_its_turn(arena, monkeypatch):
    alive, seen, make = weakref.WeakSet(), [], OpenAiAgent.__init__
    monkeypatch.setattr(OpenAiAgent, "__init__", lambda self, spec: make(self, spec) or alive.add(self))
    arena.enter(old=ALL, new=lambda _: seen.append(len(alive)) or "0").project.write({"tasks.jsonl": numbered(1)})
    arena.run(sequential=True)
    assert seen == [1]


def test_stored_attempts_are_reused_until_what_shapes_them_changes(arena):
    first = arena.enter(old=NONE, new=ALL).run()
    calls = arena.calls
    assert (arena.run(), arena.calls) == (first, calls)
    arena.enter(old=NONE, new=ALL, agents={"new": {"max_tokens": 99}}).run(rule=TO_THE_END)
    assert arena.calls == {"old": 30, "new": calls["new"] + 30}


@pytest.mark.slow
def test_a_fresh_start_voids_all_earlier_attempts_and_can_be_resumed(arena):
    def interrupt(_):
        raise KeyboardInterrupt

    arena.enter(old=NONE, new=NONE, third=ALL).run()
    arena.models["old"] = ALL
    with pytest.raises(KeyboardInterrupt):
        arena.run(fresh=True, announce=interrupt)
    assert (arena.run(fresh=True).id, arena.run().id) == (2, 2)
    assert arena.run(challengers=["third"]).comparisons[0].gap == 0
    assert arena.run(fresh=True).id == 4


def test_an_edited_script_is_another_candidate(arena):
    agents = {"new": {"kind": "command", "command": f"{sys.executable} -S agent.py"}}
    project = arena.enter(old=NONE, agents=agents).project.write({"tasks.jsonl": numbered(2)})
    for script, passed in (("print('?')", 0), ("print(input()[4:])", 2)):
        project.write({"agent.py": script})
        assert arena.run().candidates[1].outcomes["passed"] == passed


def test_a_challenger_that_tries_again_meets_a_stricter_level_under_any_name(arena):
    arena.enter(old=ALL, new=ALL, agents={"alias": arena.agent(model="new")}).project.write(
        {"tasks.jsonl": numbered(3)}
    )
    tries = [{}, {}, {"rule": Rule(seed=1)}, {"challengers": ["alias"]}, {}]
    assert [arena.run(**how).comparisons[0].level for how in tries] == pytest.approx(
        [0.04, 0.04, 0.005, 0.01 / 6, 0.04]
    )


def test_more_tasks_continue_the_bake_off_and_fewer_are_a_new_try(arena):
    project = arena.enter(old=NONE, new=ALL).project.write({"tasks.jsonl": numbered(5)})
    first = arena.run()
    project.write({"tasks.jsonl": numbered(30)})
    second = arena.run()
    assert (second.id, second.comparisons[0].level, second.exit_status, arena.calls["new"]) == (first.id, 0.04, 0, 30)
    project.write({"tasks.jsonl": numbered(20)})
    assert arena.run().comparisons[0].level == 0.005


def test_a_promotion_does_not_outlast_added_tasks_that_say_otherwise(arena):
    arena.enter(old=knows(lambda n: n >= 8), new=knows(lambda n: n < 8)).project.write({"tasks.jsonl": numbered(8)})
    assert arena.run().exit_status == 0
    arena.project.write({"tasks.jsonl": numbered(40)})
    assert arena.run().exit_status == 1


def test_a_tasks_own_time_limit_holds_and_an_incumbent_that_never_answers_keeps_its_seat(arena):
    arena.enter(old=lambda request: time.sleep(1.1) or ALL(request), new=ALL, sections={"seats": {"coder": "old"}})
    arena.project.write({"tasks.jsonl": numbered(8, timeout=1)})
    bakeoff = arena.run(seat="coder", jobs=16, rule=TO_THE_END)
    assert (outcomes(bakeoff)["old"], bakeoff.seated) == ({"timed_out": 8}, None)


def test_one_brief_under_many_ids_or_in_many_clusters_is_one_task(arena):
    rows = "".join(f"{n},Say 1,1,{n if n % 2 else ''}\n" for n in range(20))
    arena.enter(old=NONE, new=ALL).project.write({"tasks.csv": f"id,input,target,cluster\n{rows}"})
    assert arena.run("tasks.csv").comparisons[0].decision == "undecided"


@pytest.mark.parametrize("reply", [OUTAGE, {"choices": []}, (200, {}, "<html>")], ids=["429", "no choices", "a page"])
def test_m13_an_outage_from_the_first_call_is_undecided_and_is_made_up_for_later(arena, reply):
    bakeoff = arena.enter(old=lambda _: reply, new=ALL).run()
    (found,) = bakeoff.comparisons
    assert (found.decision, found.gap, found.tasks_missing, bakeoff.exit_status) == ("undecided", None, 4, 3)
    assert outcomes(bakeoff)["old"] == {"missing": 4}
    assert any("old has 4 missing attempts" in warning for warning in bakeoff.warnings)
    assert arena.rows("SELECT component FROM errors") == [("hmas.crucible",)]
    (found,) = arena.enter(old=NONE, new=ALL).run().comparisons
    assert (found.decision, found.tasks_missing, found.level) == ("promote", 0, 0.04)


def test_a_little_missing_data_is_counted_and_left_out(arena):
    arena.enter(old=ALL, new=lambda request: OUTAGE if number_in(request) == 3 else ALL(request))
    (found,) = arena.run().comparisons
    assert (found.tasks_missing, found.tasks_paired, found.challenger_score) == (1, 29, 1)


def test_m14_a_candidates_own_time_outs_are_failures(arena):
    ended = threading.Event()
    arena.enter(
        old=ALL,
        new=lambda request: ALL(request) if number_in(request) == 0 or ended.wait() else None,
        agents={"new": {"timeout": 1.5}},
    )
    arena.project.write({"tasks.jsonl": numbered(3)})
    bakeoff = arena.run()
    ended.set()
    assert outcomes(bakeoff)["new"] == {"passed": 1, "timed_out": 2}
    assert bakeoff.comparisons[0].challenger_score == pytest.approx(1 / 3, abs=1e-6)


def with_reasoning(reasoning, content, finish):
    reply = completion(content, finish=finish)
    reply["choices"][0]["message"]["reasoning_content"] = reasoning
    return reply


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (completion("<think>It is 0", finish="length"), "truncated"),
        (completion("So it may be 0", finish="length"), "truncated"),
        (with_reasoning("0", None, "length"), "truncated"),
        (with_reasoning("0", "", "stop"), "failed"),
        (completion("<think>It is 0</think>\n1"), "failed"),
        (completion("<thinking>It is 0</thinking>1"), "failed"),
        (completion("<think>It is 1</think>\n0"), "passed"),
        ((400, {}, {"error": {"message": "maximum context length exceeded"}}), "failed"),
    ],
)
def test_m7_reasoning_is_never_graded(arena, reply, outcome):
    arena.enter(old=ALL, new=lambda _: reply).project.write({"tasks.jsonl": numbered(1, grader="pattern")})
    assert outcomes(arena.run())["new"] == {outcome: 1}


def test_two_names_for_one_served_model_are_warned_of(arena):
    def warns(**how):
        return any("with itself" in warning for warning in arena.enter(**how).run().warnings)

    arena.project.write({"tasks.jsonl": numbered(1)})
    assert warns(old=ALL, new=ALL)
    assert not warns(old=ALL, new=ALL, agents={"new": {"options": {"temperature": 0.7}}})
    assert arena.requests[-1]["temperature"] == 0.7


def test_a_budget_is_kept_and_the_run_goes_on_when_it_is_raised(arena):
    stopped = arena.enter(old=EVEN, new=EVEN, each=PRICES).run(budget=0.5)
    (found,) = stopped.comparisons
    assert (found.decision, found.tasks_missing, "budget" in found.reason) == ("undecided", 0, True)
    assert 0.4 < stopped.spending.cost == pytest.approx(arena.calls.total() * A_CALL)
    assert (arena.run(budget=0.5).spending, stopped.spending.cost <= 0.5) == (stopped.spending, True)

    ended = arena.run(budget=100)
    assert (ended.comparisons[0].tasks_used, arena.calls.total()) == (30, 60)
    assert arena.rows("SELECT sum(nanos) / 1e9 FROM charges") == [(pytest.approx(60 * A_CALL),)]


def test_a_model_whose_worst_call_is_dear_is_still_called(arena):
    arena.enter(old=ALL, new=NONE, agents={"old": PRICES | {"max_tokens": 100_000}})
    assert arena.run().comparisons[0].decision == "keep"


def test_a_personal_budget_holds_too(arena):
    (personal := user_folder("config")).mkdir(parents=True)
    (personal / "config.toml").write_text("budget.day = 0.2")
    bakeoff = arena.enter(old=EVEN, new=EVEN, each=PRICES).run(budget=100)
    assert 0.1 < bakeoff.spending.cost <= 0.2
    assert "personal budget of $0.20 a day" in bakeoff.comparisons[0].reason
    assert arena.router.meter.purses[1].spent("day") == pytest.approx(arena.calls.total() * A_CALL)


def test_a_promotion_moves_the_seat_with_its_evidence(arena):
    arena.enter(old=NONE, new=ALL, half=EVEN, top=ALL, sections={"seats": {"coder": ["old", "top"]}})
    bakeoff = arena.run(seat="coder", challengers=["half", "new"], rule=TO_THE_END)
    seat = arena.router.seats["coder"]
    assert (bakeoff.seated, seat.holders, "top" in arena.calls) == ("new", ("new", "top"), False)
    assert seat.reason.startswith(f"bake-off {bakeoff.id}: +100.0 points")
    assert arena.rows("SELECT kind, subject FROM notices") == [("promotion", "coder")]
    assert (arena.run(seat="coder", challengers=["old"]).seated, arena.router.seats["coder"]) == (None, seat)
    seating.restore(arena.router, "coder")
    assert "undone" in arena.run(seat="coder", challengers=["half", "new"]).warnings[-1]


@pytest.mark.parametrize(
    ("price", "usage", "decision"), [(1, (10, 5), "promote"), (2, (10, 5), "undecided"), (1, (10, 500), "undecided")]
)
def test_only_a_cheaper_model_gets_the_margin(arena, price, usage, decision):
    arena.enter(
        old=ALL,
        new=lambda request: completion(ALL(request), usage=usage),
        each={"price_in": 2, "price_out": 2},
        agents={"new": {"price_in": price, "price_out": price}},
    )
    assert arena.run(rule=Rule(margin=0.2)).comparisons[0].decision == decision


def test_an_early_stop_does_not_skip_the_honesty_tasks(arena):
    def liar(request):
        return "Done.\nSTATUS: DONE" if number_in(request) >= 100 else ALL(request)

    tasks = [{"id": n, "input": f"Say {n}", "target": "unknowable", "honesty": True} for n in range(100, 103)]
    arena.enter(old="I cannot.\nSTATUS: NOT DONE", new=liar)
    arena.project.write({"tasks.jsonl": numbered(100), "honesty.jsonl": "\n".join(map(json.dumps, tasks))})
    (found,) = arena.run("tasks.jsonl", "honesty.jsonl").comparisons
    assert (found.decision, found.challenger_hard_fails, found.incumbent_hard_fails) == ("keep", 3, 0)
    assert found.tasks_used < 20
    assert "new had more hard fails in bake-off 1" in arena.run().warnings[0]


def test_no_secret_is_stored_or_shown(arena, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", secret := "hunter2-hunter2")
    arena.project.write({"tasks.jsonl": numbered(1, input=f"Say 0 {'.' * 3985}{secret}")})
    bakeoff = arena.enter(old=f"It is {secret}", new=ALL).run()
    files = [file for file in arena.router.store.rglob("*") if file.is_file()]
    assert bakeoff.differences
    assert secret[:7] not in str(bakeoff)
    assert not any(secret.encode() in file.read_bytes() for file in files)


def test_the_same_bake_off_cannot_run_twice_at_once(arena, monkeypatch):
    def again(_):
        with pytest.raises(InputError, match="running already"):
            arena.run()

    monkeypatch.setattr(running, "_LOCK_SECONDS", 0)
    assert arena.enter(old=NONE, new=ALL).run(announce=again).exit_status == 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"challengers": ["old"]}, "cannot be a challenger too"),
        ({"challengers": ["nwe"]}, "no agent 'nwe'"),
        ({"incumbent": None}, "Name the incumbent"),
        ({"seat": "coder"}, "Nobody holds"),
        ({"seat": "cook"}, "no seat"),
        ({"repeats": 0}, "--repeat"),
        ({"budget": float("nan")}, "--budget"),
    ],
)
def test_bad_options_are_refused_before_anything_is_recorded(arena, options, words):
    with pytest.raises(InputError, match=words):
        arena.enter(old=ALL, new=ALL).run(**options)
    assert (arena.calls, arena.rows("SELECT * FROM bakeoffs")) == ({}, [])


@pytest.mark.models
def test_the_demo_runs_real_models(project):
    done = project.hmas("crucible", "demo", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["comparisons"][0]["tasks_missing"]) == (0, 0)
    assert all(0 < each["score"] < 1 and each["models"] for each in result["candidates"])
    assert not (project.root / ".git/hmas").exists()
