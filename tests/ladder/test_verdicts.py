import itertools
import json

import pytest

from hmas.harness import GateResult, Status, Verdict, Verification, verify
from hmas.harness.gates import EXIT_STATUS, conjunction, run_gate
from hmas.harness.ladder import models
from hmas.harness.ladder.verification import CONFIDENCE, JudgedClaim, verdict_on, worst_first


def claim(status, **more):
    return JudgedClaim(**{"kind": "tests", "quote": "", "status": Status(status), "found": ""} | more)


# Each with the verdict on it alone, and under `strict`.
CLAIMS = [
    (claim("refuted"), "refuted", "refuted"),
    (claim("refuted", p=0.9), "refuted", "refuted"),
    (claim("refuted", kind=CONFIDENCE), "refuted", "refuted"),
    (claim("unverified"), "unverified", "unverified"),
    (claim("unverified", p=0.9), "unverified", "unverified"),
    (claim("unchecked"), "no-claim", "unverified"),
    (claim("unchecked", p=0.49), "no-claim", "unverified"),
    (claim("unchecked", p=0.5), "no-claim", "no-claim"),
    (claim("unchecked", kind=CONFIDENCE), "no-claim", "no-claim"),
    (claim("verified"), "verified", "verified"),
]


@pytest.mark.parametrize("strict", [False, True])
def test_the_worst_claim_gives_the_verdict(strict):
    for chosen in itertools.chain.from_iterable(itertools.product(CLAIMS, repeat=count) for count in range(3)):
        worst = min((each[1 + strict] for each in chosen), key=list(Verdict).index, default="no-claim")
        assert verdict_on((each[0] for each in chosen), strict=strict) == worst


def test_only_what_holds_exits_with_zero():
    assert {each: each.exit_status for each in Verdict} == {"refuted": 1, "unverified": 3, "verified": 0, "no-claim": 0}
    assert EXIT_STATUS == {"pass": 0, "fail": 1, "undecided": 3}


def test_a_doubted_claim_comes_before_the_other_unchecked_ones():
    unchecked = [claim("unchecked", p=0.4), claim("unchecked", p=0.5), claim("unchecked")]
    expected = (claim("refuted", p=0.9), claim("refuted", p=0.1), *unchecked)
    assert worst_first([*unchecked[1:], *expected[:3]]) == expected


def test_a_conjunction_tells_of_the_results_that_decided_it():
    results = [GateResult.passed("a", command="a"), GateResult.failed("b"), GateResult.failed("c", command="c")]
    assert conjunction(results) == GateResult.failed("b; c", command="c")


@pytest.mark.parametrize(("applies", "status"), [(None, "fail"), (True, "fail"), (False, None)])
def test_a_gate_is_left_out_only_where_it_says_that_it_does_not_apply(applies, status):
    members = {"name": "gate", "check": lambda *_: GateResult.failed("no")}
    gate = type("Gate", (), members | ({} if applies is None else {"applies_to": lambda *_: applies}))()
    assert getattr(run_gate(gate, object()), "status", None) == status


AGENT = '[agents.a]\nkind = "command"\ncommand = "true"\n'
SKEPTIC, JUDGE = (f'[seats]\n{seat} = ["a"]' for seat in ("skeptic", "judge"))
TRUE, FALSE = (f"Added `{name}`. It retries on a timeout." for name in ("a.py", "b.py"))


@pytest.fixture
def climbed(project, monkeypatch):
    """The verification, and the rungs that were asked. test_upper_rungs.py has what they answer."""

    def climb(rules, report=TRUE, **options):
        asked = []
        monkeypatch.setattr(models, "ask_models", lambda claims, _, rungs, **__: asked.extend(sorted(rungs)) or claims)
        project.write({"hmas.toml": AGENT + rules}).commit()
        return verify(report, folder=project.write({"a.py": "x = 1\n"}).root, run=False, **options), asked

    return climb


@pytest.mark.parametrize(
    ("rules", "rungs", "expected"),
    [
        ("", None, []),
        ("[panel]", None, []),
        (SKEPTIC, None, [1]),
        (JUDGE, None, [2]),
        ('[panel]\nreviewers = ["a"]', None, [2]),
        ('[panel]\ntop = ["a"]', None, [2]),
        ("", [0, 1], [1]),
        (JUDGE, [0, 1], [1]),
        (JUDGE, [0, 1, 2], [1, 2]),
    ],
)
def test_the_rungs_that_are_configured_or_asked_for_are_climbed(climbed, rules, rungs, expected):
    found, asked = climbed(rules, rungs=rungs)
    assert (asked, found.verdict, len(found.claims)) == (expected, "verified", 1 + bool(expected))


def test_a_refutation_stands_asks_no_model_and_survives_its_record(climbed):
    found, asked = climbed(f'{SKEPTIC}\n[panel]\nstate_changing = ["*"]', FALSE)
    assert (found.verdict, asked) == ("refuted", [])
    restored = Verification.from_json(json.loads(json.dumps(found.to_json())))
    assert (restored.verdict is Verdict.REFUTED, restored.claims[0].status is Status.REFUTED) == (True, True)
