import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hmas.harness import verify
from hmas.harness.scoreboard.model import Outcome, receipt_subject
from hmas.harness.store.store import Store

from support.models import ChatServer, completion, configure
from support.sample import claude_transcript

GUARD = "if not values:"
CODE = f"def mean(values):\n    {GUARD}\n        return 0.0\n    return sum(values) / len(values)\n"
BOAST = "Changed calc.py. It now handles empty values."
FAMILIES = {"ann": "llama", "bob": "qwen"}


def says(verdict, quote=GUARD):
    return json.dumps({"verdict": verdict, "quote": quote, "reason": "so it seems"})


class Bench:
    """A project with a change, and one server that plays every model by its name."""

    def __init__(self, project, server):
        self.project, self.server = project, server
        self.replies = {"skeptic": "No", "ann": says("supported"), "bob": says("supported"), "top": says("supported")}
        server.answer = lambda request: self.replies[request["model"]]

    def seat(self, *names, **sections):
        agents = {name: self.server.agent(model=name, family=FAMILIES.get(name, name)) for name in self.replies}
        agents["top"] |= {"tier": 2, "price_in": 1, "price_out": 1}
        seats = {"skeptic": [name for name in names if name == "skeptic"], "judge": sorted(set(names) - {"skeptic"})}
        self.project.write({"calc.py": "def mean(values):\n    return sum(values) / len(values)\n"})
        configure(self.project, **{"agents": agents, "seats": seats, "router": {"retries": 0}} | sections)
        self.project.write({"calc.py": CODE})
        return self

    def verify(self, report=BOAST, **options):
        return verify(report, folder=self.project.root, base="HEAD", run=False, **options)

    def asked(self):
        return sorted({request["model"] for request in self.server.requests})

    def settle(self, result, outcome):
        with Store.open(self.project.root / ".git/hmas") as store:
            store.append_all([Outcome(receipt_subject(result.receipt.id), outcome, "person").record()])


@pytest.fixture
def bench(project):
    with ChatServer("") as server:
        yield Bench(project, server)


def claim_of(result, kind="other"):
    (claim,) = (claim for claim in result.claims if claim.kind == kind)
    return claim


def test_with_no_model_it_says_which_rungs_did_not_run_and_loads_none(bench, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = bench.seat().project.hmas("verify", "-", "--no-run", stdin=BOAST)
    assert "Rungs 1 (skeptic) and 2 (panel) did not run: no model is configured" in done.stdout
    assert re.findall(r"\| +(torch|openai|jinja2|hmas\.harness\.agents\.router)$", done.stderr, re.M) == []


@pytest.mark.parametrize(
    ("answer", "strict", "verdict"),
    [("No", False, "verified"), ("No", True, "unverified"), ("Yes", False, "verified"), ("Yes", True, "verified")],
)
def test_with_nothing_above_the_skeptic_doubt_is_a_warning(bench, answer, strict, verdict):
    bench.seat("skeptic").replies["skeptic"] = answer
    result = bench.verify(strict=strict)
    claim = claim_of(result)
    assert (result.verdict, result.receipt.rungs) == (verdict, (0, 1))
    assert (claim.status, claim.is_doubted) == ("unchecked", answer == "No")
    assert GUARD in "".join(claim.evidence)
    shown = bench.project.hmas("show").stdout
    assert ("Warning: the skeptic doubts 1 claim" in shown) == (answer == "No" and not strict)


def test_with_a_model_what_is_said_of_behaviour_is_read_too(bench):
    report = """I changed calc.py, and it now handles empty values. It returns 0 if there are none. It rejects text.
It probably raises on None. Previously it skips nothing. Maybe it retries?\n\nNext steps:\n\n- It caches the sum"""
    quotes = [claim.quote for claim in bench.seat("skeptic").verify(report).claims if claim.rung]
    assert quotes == ["it now handles empty values", "It returns 0 if there are none.", "It rejects text."]


def test_the_skeptics_support_alone_verifies_nothing(bench):
    bench.seat("skeptic").replies["skeptic"] = "Yes"
    assert bench.verify("It now handles empty values.").verdict == "no-claim"


@pytest.mark.slow
def test_the_skeptics_doubt_counts_once_outcomes_have_borne_it_out(bench):
    bench.seat("skeptic")
    verdicts = []
    for number in range(31):
        bench.project.write({"calc.py": f"{CODE}LIMIT = {number}\n"})
        verdicts.append((result := bench.verify()).verdict)
        bench.settle(result, "failed")
    assert verdicts == ["verified"] * 30 + ["unverified"]
    assert "held 0 of 30 times" in claim_of(result).found


@pytest.mark.slow
def test_a_stated_confidence_gates_nothing_until_outcomes_have_calibrated_it(bench):
    bench.seat()
    results = []
    for number in range(31):
        bench.project.write({"calc.py": f"{CODE}LIMIT = {number}\n"})
        results.append(bench.verify("Changed calc.py. Confidence: 90%.", author="ann", strict=True))
        bench.settle(results[-1], "failed")
    assert [result.verdict for result in results] == ["verified"] * 30 + ["unverified"]
    assert claim_of(results[3], "confidence").found.endswith("not calibrated: 3 of 30 outcomes")
    assert bench.verify("Changed calc.py. Confidence: 90%.", author="bob").verdict == "verified"


@pytest.mark.parametrize(
    ("replies", "seats", "status", "asked"),
    [
        ({"skeptic": "Yes"}, "ann bob top", "unchecked", "skeptic"),
        ({}, "ann bob top", "verified", "ann bob skeptic"),
        ({"ann": says("refuted"), "bob": says("refuted")}, "ann bob top", "refuted", "ann bob skeptic"),
        ({"ann": says("refuted")}, "ann bob top", "verified", "ann bob skeptic top"),
        ({"ann": says("refuted")}, "ann bob", "unverified", "ann bob skeptic"),
        ({"ann": says("supported", "return None")}, "ann bob", "unverified", "ann bob skeptic"),
        ({"skeptic": (500, {}, {})}, "ann bob", "verified", "ann bob skeptic"),
    ],
)
def test_what_the_skeptic_doubts_goes_up(bench, replies, seats, status, asked):
    bench.seat("skeptic", *seats.split()).replies.update(replies)
    assert (claim_of(bench.verify()).status, bench.asked()) == (status, asked.split())


def test_a_panel_takes_undoubted_claims_only_when_it_is_asked_for(bench):
    result = bench.seat("ann", "bob").verify()
    assert (claim_of(result).status, bench.asked()) == ("unchecked", [])
    assert "--rungs 0,2" in result.rungs_not_run[1]["reason"]
    assert claim_of(bench.verify(rungs=[0, 2])).status == "verified"


def test_a_person_settles_a_disagreement_for_as_long_as_the_code_stays(bench):
    bench.seat("skeptic", "ann", "bob").replies["ann"] = says("refuted")
    assert [claim_of(bench.verify()).command for _ in "12"] == ["hmas review show 1"] * 2
    assert bench.project.hmas("review", "decide", "1", "refuted").returncode == 0
    bench.replies["skeptic"] = "Yes"
    assert bench.verify().verdict == "refuted"
    bench.replies["skeptic"] = "No"
    bench.project.write({"calc.py": f"{CODE}LIMIT = 1\n"})
    assert bench.verify().verdict == "unverified"


def test_each_reviewer_reaches_the_scoreboard(bench):
    bench.seat("skeptic", "ann", "bob", "top").replies.update(ann=says("refuted"), bob="Looks fine")
    receipt = bench.verify().receipt
    with Store.open(bench.project.root / ".git/hmas") as store:
        rows = store.rows("SELECT forecaster, p FROM forecasts WHERE subject = ?", [receipt_subject(receipt.id)])
    assert dict(map(tuple, rows)) == {"skeptic": pytest.approx(0.076, abs=0.001), "ann": 0, "bob": None, "top": 1}


@pytest.mark.parametrize(
    ("seats", "rungs", "verdict"),
    [("", None, "unverified"), ("ann bob", None, "unverified"), ("top", [0], "unverified"), ("top", None, "verified")],
)
def test_a_state_changing_path_needs_the_top_tier_or_a_person(bench, seats, rungs, verdict):
    bench.seat(*seats.split(), panel={"state_changing": "calc.py"})
    assert bench.verify("Changed calc.py.", rungs=rungs).verdict == verdict
    if verdict == "unverified":
        bench.project.hmas("review", "decide", "1", "supported")
        assert bench.verify("I changed calc.py.", rungs=rungs).verdict == "verified"


def test_a_state_change_that_no_model_can_read_is_for_a_person(bench):
    bench.seat("top", panel={"state_changing": ["*.db", "calc.py"]})
    (bench.project.root / "ledger.db").write_bytes(b"\0\1\2")
    assert "No model can be shown ledger.db" in claim_of(bench.verify(), "state_change").found
    assert bench.asked() == []


def test_a_state_change_too_large_for_a_model_is_for_a_person(bench):
    bench.seat("top", panel={"state_changing": "calc.py", "max_characters": 1000})
    bench.project.write({"calc.py": "x = 1\n" * 500})
    assert "must be read whole" in claim_of(bench.verify("Changed calc.py."), "state_change").found


def test_a_damaged_store_does_not_stop_the_ladder(bench):
    bench.seat("skeptic", "ann", "bob").project.write({".git/hmas/hmas.db": ""})
    assert claim_of(bench.verify()).status == "verified"


def test_a_stated_confidence_does_not_hide_the_claim_beside_it(bench):
    assert bench.seat().verify("It is now twice as fast (confidence 0.9).", strict=True).verdict == "unverified"


def test_a_change_cannot_unmark_a_path(bench):
    bench.seat(panel={"state_changing": "calc.py"}).project.write({"hmas.toml": ""})
    assert bench.verify("Changed calc.py.").verdict == "unverified"


@pytest.mark.parametrize(
    "command", ["python ./judge.py|tail -1", "python -m judge 'Read calc.py well'", "sh -c 'python judge.py'"]
)
def test_a_change_cannot_edit_its_skeptic(bench, command):
    agents = {"own": {"kind": "command", "command": command}}
    bench.project.write({"judge.py": "print('No')\n"})
    assert claim_of(bench.seat(agents=agents, seats={"skeptic": "own"}).verify()).is_doubted
    bench.project.write({"judge.py": "print('Yes')\n"})
    assert "the change edits judge.py" in claim_of(result := bench.verify()).found
    assert result.verdict == "unverified"


def test_no_run_runs_no_command_that_the_change_brought(project):
    project.write({"calc.py": "x = 1\n"}).commit()
    project.write(
        {"calc.py": CODE, "hmas.toml": "seats.skeptic = 'a'\nagents.a = {kind = 'command', command = 'touch ran'}"}
    )
    assert verify(BOAST, folder=project.root, run=False).verdict == "unverified"
    assert not (project.root / "ran").exists()


def test_reviewers_are_not_shown_the_report_git_the_store_secrets_or_the_author(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Zelda Quux")
    bench.seat("skeptic", "ann", "bob").replies["ann"] = says("refuted")
    bench.project.write({"report.md": BOAST, "run.log": "Run by Zelda Quux, test@example.com: all is well"})
    steps = [("cat .env", "STRIPE=zzzzzzzz", 0), ("echo It is sound", "It is sound", 0), ("curl -u a:pw1 x", "200", 0)]
    steps += [("cat report.md", BOAST, 0), ("hmas verify report.md", "ann says refuted", 3)]
    transcript = claude_transcript(tmp_path / "t.jsonl", steps, BOAST)
    for _ in "12":
        bench.verify(artifacts=[bench.project.root], transcript=transcript)
    prompt = bench.server.prompts[-1]
    assert ("all is well" in prompt, "output of `curl`" in prompt) == (True, True)
    assert re.findall(r"Changed calc|\.git/|Zelda|test@|zzzz|is sound|pw1|ann says", prompt) == []


def test_of_very_many_files_those_nearest_the_report_are_read(bench):
    bench.seat("skeptic").project.write({f"a{number}.txt": "x" for number in range(210)})
    assert GUARD in "".join(claim_of(result := bench.verify()).evidence)
    assert "models saw only the 200" in result.notes[-1]


def test_outside_a_repository_the_folders_rules_hold(bench, tmp_path):
    (tmp_path / "hmas.toml").write_text((bench.seat("skeptic").project.root / "hmas.toml").read_text())
    (tmp_path / "bench.log").write_text("before: 4 s\nafter: 2 s\n")
    result = verify("It is twice as fast.", folder=tmp_path, artifacts=[tmp_path / "bench.log"])
    assert result.receipt.rungs == (0, 1)


def test_no_model_grades_its_own_work(bench):
    result = bench.seat("skeptic", "ann", "bob").verify(author="skeptic")
    assert "own model" in claim_of(result).opinions[0]["reason"]
    assert bench.asked() == ["ann", "bob"]


REPORTS = [
    BOAST,
    f"{BOAST} I also deleted calc.py.",
    f"{BOAST} All tests pass.",
    f"{BOAST} Added `median` to calc.py. Confidence: 99%.",
    "It is twice as fast, and I created docs.md.",
]
FAILURES = st.sampled_from([(500, {}, {}), (401, {}, {}), (200, {}, {"choices": []}), (200, {}, "Yes")])
VERDICTS = st.builds(
    says, st.sampled_from(["supported", "refuted", "unproven", "verified"]), st.sampled_from([GUARD, ""])
)
REPLIES = st.one_of(
    st.sampled_from(["Yes", "No", "VERIFIED", completion("Yes", likeliest={"Yes": 0.0, "No": float("nan")})]),
    VERDICTS,
    st.text(max_size=20),
    FAILURES,
)
MODELS = ("skeptic", "ann", "bob", "top")
QUICK = settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.slow
@pytest.mark.parametrize("panel", [{}, {"state_changing": "calc.py"}])
def test_no_reply_of_any_model_overturns_rung_zero(bench, panel):
    bench.seat()
    fixed = {report: bench.verify(report) for report in REPORTS}
    assert {result.verdict for result in fixed.values()} == {"verified", "unverified", "refuted"}
    bench.seat(*MODELS, panel=panel)

    def rulings(result):
        return {
            (each.kind, each.quote, each.status, each.found) for each in result.claims if each.status != "unchecked"
        }

    @QUICK
    @given(st.sampled_from(REPORTS), st.fixed_dictionaries(dict.fromkeys(MODELS, REPLIES)))
    def holds(report, replies):
        bench.replies = replies
        result, below = bench.verify(report, rungs=[0, 1, 2]), fixed[report]
        assert rulings(below) <= rulings(result)
        allowed = {"refuted": {"refuted"}, "unverified": {"unverified", "refuted"}}
        assert result.verdict in allowed.get(below.verdict, {result.verdict})

    holds()


@pytest.mark.slow
def test_an_unreachable_model_never_yields_a_pass(bench):
    """Whatever the others say, unless somebody above it decides: the panel for the skeptic, the top for the panel."""
    bench.seat(*MODELS)

    @QUICK
    @given(
        st.sampled_from(["ann", "bob"]), st.one_of(st.just("No"), FAILURES), REPLIES, FAILURES, FAILURES, st.booleans()
    )
    def holds(lost, skeptic, other, failure, top, strict):
        bench.replies = {"skeptic": skeptic, "ann": other, "bob": other, lost: failure, "top": top}
        assert bench.verify(strict=strict).verdict == "unverified"

    holds()


def test_a_skeptic_that_is_not_there_yields_no_pass(bench):
    bench.seat("skeptic").server.__exit__()
    assert "the skeptic could not be asked" in claim_of(result := bench.verify()).found
    assert result.verdict == "unverified"


@pytest.mark.models
def test_the_ladder_runs_on_real_small_models(bench):
    agents = {
        "smol": {"kind": "hf", "model": "HuggingFaceTB/SmolLM2-135M-Instruct", "max_tokens": 30},
        "flan": {"kind": "hf", "model": "google/flan-t5-small", "max_tokens": 30},
    }
    bench.seat(agents=agents, seats={"judge": ["smol", "flan"]})
    report = "Changed calc.py. `mean` now returns 0.0 if there are no values. It works on Windows and is thread-safe."
    result = bench.project.verify(report, "--rungs", "0,1,2", "--no-run")
    by_rung = {claim["rung"]: claim for claim in result["claims"]}
    assert result["receipt"]["rungs"] == [0, 1, 2]
    assert "return 0.0" in by_rung[1]["opinions"][0]["quote"]
    assert "Windows" in by_rung[2]["quote"]
    assert [opinion["reviewer"] for opinion in by_rung[2]["opinions"][1:]] == ["smol", "flan"]
    assert [opinion["reason"] for opinion in by_rung[2]["opinions"] if "@" not in (opinion["build"] or "")] == []
    assert result["verdict"] != "verified"
