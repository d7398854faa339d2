import base64
import hashlib
import itertools
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmas.crucible.model import BakeOff, Comparison, Decision, Difference, Side, Spending, Standing
from hmas.crucible.page import render
from hmas.harness.pages.plot import Axis
from hmas.harness.pages.scatter import LONGEST_LABEL, Scatter, Spot, axis_from_zero

COMPARISON = Comparison(
    incumbent="old",
    challenger="new",
    decision=Decision.PROMOTE,
    reason="new is better than old.",
    gap=0.2,
    interval=(0.04, 0.36),
    tasks_used=61,
    tasks_paired=61,
    tasks_independent=61,
    tasks_needed=0,
    tasks_missing=0,
    incumbent_score=0.5,
    challenger_score=0.7,
    wins=14,
    losses=2,
    incumbent_hard_fails=0,
    challenger_hard_fails=0,
    level=0.05,
    margin=0.0,
)
OLD = Standing(name="old", outcomes={"passed": 30}, score=0.5, cost_per_attempt=0.04, median_seconds=1.0)
NEW = Standing(name="new", outcomes={"passed": 43}, score=0.7, cost_per_attempt=0.01, median_seconds=3.0)


class Page(HTMLParser):
    def __init__(self, comparison=COMPARISON, candidates=(OLD, NEW), **rest):
        super().__init__()
        self.tags, self.texts = [], []
        rest = {"id": 1, "sources": ("coding",), "rule": "The fixed rule."} | rest
        self.feed(render(BakeOff(comparisons=(comparison,), candidates=candidates, **rest)))
        self.style = next(text for text in self.texts if text.startswith(":root"))
        self.words = " ".join(" ".join(text for text in self.texts if text != self.style).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def each(self, name, style=None):
        return [each for tag, each in self.tags if tag == name and style in (None, each.get("class"))]


@pytest.mark.parametrize(
    ("changes", "headline", "needed"),
    [
        ({}, "Promote new over old", "None"),
        ({"decision": Decision.KEEP}, "Keep old over new", "None"),
        ({"decision": Decision.UNDECIDED, "tasks_needed": 1200}, "Undecided between old and new", "About 1,200"),
        ({"decision": Decision.UNDECIDED, "tasks_needed": None}, "Undecided between old and new", "Unknown"),
    ],
)
def test_the_decision_comes_first(changes, headline, needed):
    words = Page(replace(COMPARISON, **changes), warnings=("Same model.",)).words
    parts = (headline, "+20 between +4 and +36", "Tasks used 61", f"More needed {needed}", "Same model.", "fixed rule")
    places = [words.index(part) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize(("margin", "bar", "label"), [(0, "50.0%", "no difference"), (0.1, "37.5%", "the margin, −10")])
def test_the_interval_is_drawn_against_what_it_must_clear(margin, bar, label):
    page = Page(replace(COMPARISON, margin=margin))
    [reach] = page.each("line", "reach")
    assert (page.each("line", "bar")[0]["x1"], reach["x1"], reach["x2"]) == (bar, "55.0%", "95.0%")
    assert label in page.texts


def test_only_the_challenger_that_took_the_seat_is_said_to():
    assert "The challenger took the seat coder." in Page(seat="coder", seated="new").words
    assert "The seat coder went to other." in Page(seat="coder", seated="other").words


def test_missing_data_hard_fails_and_unsettled_money_stand_out():
    assert Page().each("span", "badge bad") == Page().each("span", "badge warning") == []
    troubled = replace(NEW, outcomes={"hard_fail": 2, "missing": 5}, problem="HTTP 429", sampling={"seed": 1})
    page = Page(candidates=(OLD, troubled), spending=Spending(cost=1.5, unsettled=0.25))
    assert len(page.each("span", "badge bad")) == len(page.each("span", "badge warning")) == 1
    assert all(part in page.words for part in ("HTTP 429", "seed=1", "Cost $1.50", "$0.25 was reserved"))


def test_each_plot_has_its_own_measure():
    points = [(each["class"], float(each["cx"]), float(each["cy"])) for each in Page().each("circle")[-4:]]
    assert points == [("point", 140, 83), ("ring", 392, 129), ("point", 392, 83), ("ring", 168, 129)]


def test_costs_that_are_zero_or_unknown_are_explained():
    page = Page(candidates=(replace(OLD, cost_per_attempt=0), replace(NEW, cost_per_attempt=None)))
    assert (
        "Each is at $0.00, so only the scores differ. Left out, for want of a score or a known cost: new." in page.words
    )


def test_a_bakeoff_with_no_results_draws_nothing():
    nothing = replace(COMPARISON, decision=Decision.UNDECIDED, gap=None, tasks_paired=0, wins=0, losses=0)
    page = Page(nothing, tuple(Standing(name=name, outcomes={}, score=None) for name in ("old", "new")), id=None)
    assert page.each("svg") == []
    assert "None" not in page.words
    assert "No task has a result on both sides." in page.words


def test_names_that_a_plot_cuts_can_be_told_apart():
    page = Page(candidates=tuple(replace(NEW, name=f"{'a' * 30}{letter}{'z' * 30}") for letter in "bcd"))
    assert len({text for text in page.texts if "…" in text}) == 3


@given(st.lists(st.tuples(*[st.sampled_from([0, 0.02, 0.5, 0.98, 1])] * 2), min_size=6, max_size=6))
def test_no_label_hides_another(points):
    axis = Axis("", {0: "", 1: ""})
    placed = Scatter(axis, axis, [Spot(x, y, "x" * LONGEST_LABEL, "") for x, y in points]).placed()
    assert not any(one.box.overlaps(other.box) for one, other in itertools.combinations(placed, 2))


@given(st.floats(1e-9, 1e6))
def test_an_axis_reaches_its_greatest_value_in_few_steps(greatest):
    axis = axis_from_zero("", greatest, str)
    assert 3 <= len(axis.ticks) <= 5
    assert 50 <= axis.place(greatest, 0, 100) <= 100


def test_differences_are_side_by_side_and_the_rest_are_counted():
    difference = Difference(
        challenger="new",
        task="sum",
        input="2 + 2?",
        incumbent_side=Side(score=0, outcome="timed_out", reason="Too slow.", answer="5"),
        challenger_side=Side(score=1, outcome="passed", diff="-five\n+four"),
    )
    words = Page(differences=(difference, replace(difference, challenger="another"))).words
    assert words.endswith(
        "They differ on 16 of the tasks: 1 shown, 15 left out. sum Challenger better Input 2 + 2? "
        "old incumbent Timed out Reason Too slow. Answer 5 new challenger Passed Diff -five +four"
    )


def test_hostile_text_stays_text_and_nothing_is_fetched():
    def page_of(text):
        side = Side(score=0, outcome=text, reason=text, answer=text, diff=f"+{text}")
        return Page(
            replace(COMPARISON, incumbent=text, challenger=text, reason=text),
            (replace(OLD, name=text, models=(text,), sampling={text: text}, problem=text),),
            **dict.fromkeys(("rule", "seat", "seated"), text),
            **dict.fromkeys(("sources", "warnings"), (text,)),
            differences=(
                Difference(challenger=text, task=text, input=text, incumbent_side=side, challenger_side=side),
            ),
        )

    hostile = '"></pre></title></svg><script src=x></script><img src=x>{{ 7 * 7 }}'
    page, plain = page_of(f"{hostile}\u202e\ud800"), page_of("x" * 80)
    assert [(tag, list(each)) for tag, each in page.tags] == [(tag, list(each)) for tag, each in plain.tags]
    assert page.words.count(hostile) > 20
    assert not {"\u202e", "\ud800"} & set(page.words)
    assert [value for _, each in page.tags for key, value in each.items() if key in {"src", "href", "style"}] == [
        "data:,"
    ]
    [policy] = (each["content"] for each in page.each("meta") if "http-equiv" in each)
    assert ".decision" in page.style
    assert base64.b64encode(hashlib.sha256(page.style.encode()).digest()).decode() in policy
