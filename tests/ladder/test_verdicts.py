import itertools

import pytest

from hmas.harness import GateResult, Status, Verdict
from hmas.harness.gates import EXIT_STATUS, conjunction, run_gate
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
