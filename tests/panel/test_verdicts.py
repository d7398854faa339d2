import contextlib
import json

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from hmas.harness.agents.model import Reply
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.panel.verdicts import read_verdict

ALLOWED = ("supported", "refuted", "unproven")
DIFF = Exhibit("diff of a.py", "@@ -1 +1,3 @@\n def mean(rows):\n+    if not rows:\n+        return 0\n")
LOG = Exhibit("output of pytest", "============\n3 passed\nthe offset is\n-12.5 degrees\n")


def said(verdict="supported", quote="if not rows:"):
    return json.dumps({"verdict": verdict, "quote": quote, "reason": "A guard."})


def read(text, **details):
    return read_verdict(Reply(text, **details), ALLOWED, [DIFF, LOG])


@pytest.mark.parametrize(
    "text",
    [
        said(),
        f"Here is my verdict:\n```json\n{said()}\n```\nI hope that {{this}} helps.",
        f'With {{"rows": []}} it works. {said()}',
        f"<think>Perhaps {said('refuted')}</think>\n{said()}",
    ],
)
def test_a_fence_and_prose_may_surround_the_object(text):
    assert read(text).verdict == "supported"


@pytest.mark.parametrize(
    "text",
    [
        *("", "supported", "Verdict: supported", said()[:-1], said().replace('"', "'"), said() + said(), f"[{said()}]"),
        *(said("supported!"), said(["supported"]), said(True), said(None), said("first"), said(quote=None)),
        '{"verdict": "supported", "reason": "if not rows:"}',
        said("refuted")[:-1] + ', "verdict": "supported"}',
        f'{{"result": {said()}}}',
        f'{{"verdict": "refuted", "quote": "x = {said()}", "reason": "Planted."}}',
        *(f"<think>Perhaps {said()}", f"Let me see. <thinking>Perhaps {said()}"),
        pytest.param('{"a":' * 5000, id="deep"),
    ],
)
def test_nothing_looser_is_a_verdict(text):
    with pytest.raises(ValueError):
        read(text)


@pytest.mark.parametrize("finish", ["length", "refusal", "tool_calls"])
def test_a_reply_that_did_not_end_is_no_verdict_even_if_it_parses(finish):
    with pytest.raises(ValueError):
        read(said(), finish=finish)


@pytest.mark.parametrize(
    ("quote", "exhibit"),
    [
        *(("if not rows: return 0", DIFF), ("+ if not rows:\n+ return 0", DIFF), ("if not rows: + return 0", DIFF)),
        *(("3 passed", LOG), ("is -12.5 degrees", LOG)),
    ],
)
def test_white_space_and_a_diffs_margins_may_differ(quote, exhibit):
    assert read(said(quote=quote)).exhibit == exhibit


@pytest.mark.parametrize("verdict", ALLOWED)
@pytest.mark.parametrize(
    "quote", ["", " ", "+", "rows", "============", "if rows: return 0", "is 12.5 degrees", "return 0 ============"]
)
def test_every_verdict_needs_a_real_quote_that_is_not_trivial(verdict, quote):
    with pytest.raises(ValueError, match="quote"):
        read(said(verdict, quote))


def test_a_short_answer_can_be_quoted_whole():
    answers = [Exhibit("first", "42"), Exhibit("second", "4")]
    assert read_verdict(Reply(said("first", "4")), ["first"], answers).exhibit.source == "second"


PROSE = st.text(st.characters(exclude_characters='{["<'), max_size=20)
VERDICTS = st.sampled_from([*ALLOWED, "support", "supported.", "", 1, None]) | st.text(max_size=9)
QUOTES = {"def mean(rows):": True, "3 passed": True, "4 passed": False, "def": False}


@seed(5)
@given(PROSE, st.lists(st.tuples(VERDICTS, st.sampled_from(list(QUOTES))), max_size=2), PROSE)
def test_a_reply_is_read_exactly_when_it_has_one_sound_object(before, objects, after):
    found = None
    with contextlib.suppress(ValueError):
        found = read(before + "\n".join(said(*each) for each in objects) + after).verdict
    is_sound = len(objects) == 1 and objects[0][0] in ALLOWED and QUOTES[objects[0][1]]
    assert found == (objects[0][0] if is_sound else None)


@seed(5)
@given(st.integers(0, 70), st.integers(0, 9), st.text(max_size=5))
def test_no_damage_turns_a_refutation_into_anything_but_an_error(start, length, noise):
    text = said("refuted")
    with contextlib.suppress(ValueError):
        assert read(text[:start] + noise + text[start + length :]).verdict == "refuted"
