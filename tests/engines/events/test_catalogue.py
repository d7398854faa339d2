import itertools
import json
import sqlite3
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmas.engines.events.catalogue.precedents import precedents
from hmas.engines.events.catalogue.view import View
from hmas.engines.events.signals import confirming
from hmas.engines.events.signals.confirming import confirm
from hmas.engines.events.signals.firing import signals
from hmas.engines.events.signals.overlay import regime_vector
from hmas.harness.panel.model import SUPPORTED, Opinion

from support.events import Newsroom, item, reviewer, top_tier
from support.models import ChatServer

START = datetime(2024, 3, 1)
TITLES = (
    *("Acme profit soars on record orders", "UPDATE 2-Acme profit soars on record orders", "Acme profit falls"),
    *("Strong earnings lift Acme", "Bolt sinks as Acme gains", "Fed raises rates", "War fears hit markets hard"),
)
news = st.lists(
    st.builds(
        lambda title, hours, publisher: item(title, (START + timedelta(hours=hours)).isoformat(), publisher),
        st.sampled_from(TITLES),
        st.integers(0, 100) | st.integers(0, 2400),
        st.sampled_from("abcd"),
    ),
    min_size=2,
    max_size=12,
)
VOICES = [
    item("Acme profit soars on record orders", "2024-03-01T09", "a"),
    item("Strong earnings lift Acme", "2024-03-01T10", "b"),
    item("Acme beats estimates as revenue surges", "2024-03-01T11", "c"),
]


@pytest.fixture(scope="module")
def chief():
    with ChatServer(reviewer()) as server:
        yield server


def answers(room, as_of):
    """Of every query, without the ids, which count what was ingested before."""

    def plain(value):
        if isinstance(value, dict):
            return {
                key: plain(each) for key, each in value.items() if key not in ("id", "item", "event", "events", "seen")
            }
        return [plain(each) for each in value] if isinstance(value, list | tuple) else value

    with room.view(as_of) as view:
        found = [*view.items(), *view.events(), *view.impacts(), *signals(view), regime_vector(view)]
        return json.dumps(plain([asdict(each) for each in (*found, precedents(view, "Acme profit rises"))]))


@pytest.mark.slow
@mock.patch.object(confirming, "hear", lambda *_: Opinion(role="top", reviewer="chief", verdict=SUPPORTED, reason=""))
@settings(max_examples=20)
@given(items=news, hours=st.integers(0, 120))
def test_later_items_never_change_an_answer(tmp_path_factory, chief, items, hours):
    """Its hundreds of reviews are not heard out, which would be most of its time."""
    as_of = (START + timedelta(hours=hours)).isoformat()
    earlier = [each for each in items if each.happened <= datetime.fromisoformat(as_of).replace(tzinfo=UTC)]
    stepwise, at_once = (Newsroom(tmp_path_factory.mktemp("news"), **top_tier(chief)) for _ in range(2))
    stepwise.add(*earlier)
    before = answers(stepwise, as_of)
    stepwise.now += timedelta(days=1)
    stepwise.add(*items)
    at_once.add(*items)
    assert answers(stepwise, as_of) == before == answers(at_once, as_of)


@pytest.mark.slow
@settings(max_examples=20)
@given(items=news, cut=st.integers(1, 11))
def test_the_order_of_archives_does_not_matter_and_twice_adds_nothing(tmp_path_factory, items, cut):
    stepwise, at_once = (Newsroom(tmp_path_factory.mktemp("news")) for _ in range(2))
    stepwise.add(*items[:cut])
    stepwise.add(*items[cut:])
    at_once.add(*items)
    assert answers(stepwise, "2024-12-01") == answers(at_once, "2024-12-01")
    count = "SELECT count(*) FROM chain WHERE table_name LIKE 'event%'"
    before = stepwise.rows(count)
    assert (stepwise.add(*items).added, stepwise.rows(count)) == (0, before)


def test_as_recorded_leaves_out_an_archive_that_came_later(tmp_path):
    room = Newsroom(tmp_path)
    room.add(item(TITLES[1], "2024-12-31T12", "b"))
    room.now += timedelta(days=9)
    before = room.ask(View.events, "2025-01-02", as_recorded=True)
    assert room.add(item(TITLES[0], "2024-12-31T09", "a")).revised == 1
    assert room.ask(View.events, "2025-01-02", as_recorded=True) == before
    assert [(each.reports, each.voices) for each in room.ask(View.events, "2025-01-02")] == [(2, ("a",))]
    assert room.ask(View.items, "2024-12-31T23:00", as_recorded=True) == []
    with room.project.store() as store, pytest.raises(sqlite3.IntegrityError, match="append-only"):
        store.database.connection.execute("UPDATE event_impacts SET direction = 0")


def test_a_live_item_counts_from_when_it_was_seen(tmp_path):
    (room := Newsroom(tmp_path)).add(item(TITLES[0], "2024-03-01"), backfill=False)
    assert (room.ask(View.items, "2024-12-31"), len(room.ask(View.items))) == ([], 1)


def test_surprises_are_followed_and_stale_news_is_faded(tmp_path):
    (room := Newsroom(tmp_path)).add(
        item(TITLES[0], "2024-03-01"), item(TITLES[1], "2024-03-10"), item(TITLES[2], "2024-03-11")
    )
    fresh, stale, turn = room.ask(View.impacts)[::-1]
    assert [(each.stance, each.direction) for each in (fresh, stale, turn)] == [
        ("follow", 1),
        ("fade", -1),
        ("follow", -1),
    ]
    assert (fresh.novelty, stale.novelty, fresh.surprise) == (1, 0, fresh.sentiment)
    assert turn.surprise < turn.sentiment


def test_good_news_that_was_expected_predicts_nothing(tmp_path):
    topics = ("Asia", "cloud unit", "small toys", "spare parts", "web shop", "new trucks", "farm tools")
    titles = (
        f"Acme {verb} {topic} {what}"
        for topic, verb, what in zip(
            topics, itertools.cycle(("lifts", "grows", "doubles")), itertools.cycle(("sales", "revenue"))
        )
    )
    (room := Newsroom(tmp_path)).add(*(item(title, f"2024-03-01T0{hour}") for hour, title in enumerate(titles)))
    last, *_, first = room.ask(View.impacts)
    assert (first.direction, last.direction, last.sentiment) == (1, 0, first.sentiment)


def test_a_signal_needs_three_independent_confirmations(tmp_path, chief):
    (room := Newsroom(tmp_path, **top_tier(chief))).add(*VOICES)
    assert [
        [each.fires for each in room.ask(signals, at)] for at in ("2024-03-01T10", "2024-03-01T11", "2024-03-09")
    ] == [[False], [True], []]
    (signal,) = room.ask(signals, "2024-03-02")
    assert (signal.channel, signal.direction, signal.voices, signal.graduated) == (
        "earnings",
        1,
        ("a", "b", "c"),
        False,
    )
    room.add(item("Acme sales plunge in Europe", "2024-03-01T12", "d"))
    assert not any(each.fires for each in room.ask(signals, "2024-03-02"))


@pytest.mark.parametrize(
    "others",
    [
        [(TITLES[1], "b"), (f"{TITLES[0]} - Daily Post", "c")],
        [("Strong earnings lift Acme", "A"), ("Acme beats estimates as revenue surges", "www.a.com")],
        [("Strong earnings lift Acme (Reuters)", "a"), ("Acme revenue surges, Bloomberg reports", "a")],
        [("Strong earnings lift Acme (Reuters)", "b"), ("Acme revenue surges, Reuters reports", "c")],
    ],
)
def test_copies_and_one_publisher_are_one_voice(tmp_path, chief, others):
    (room := Newsroom(tmp_path, **top_tier(chief))).add(
        VOICES[0], *(item(title, "2024-03-01T10", by) for title, by in others)
    )
    assert [each.fires for each in room.ask(signals, "2024-03-02")] == [False]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (reviewer("refuted"), "refuted"),
        ((400, {}, {}), "unreachable"),
        ('{"quote": "made up", "reason": "", "verdict": "supported"}', "unreachable"),
    ],
)
def test_what_is_not_confirmed_is_recorded_and_trusted_with_nothing(tmp_path, answer, status):
    with ChatServer(answer) as server:
        (room := Newsroom(tmp_path, **top_tier(server))).add(
            *VOICES[:2], item("War fears hit markets hard", "2024-03-01T12")
        )
        assert {each.review for each in room.ask(View.impacts)} == {status}
        assert {(each.strength, each.voices) for each in room.ask(signals, "2024-03-02")} == {(0, ())}
        assert room.ask(regime_vector, "2024-03-02").stress == 0
        server.answer = reviewer()
        with room.project.store() as store:
            assert confirm(room.project, store, room.project.router()).confirmed == 3 * (status == "unreachable")
    assert (room.ask(regime_vector, "2024-03-02").stress > 0) == (status == "unreachable")


@pytest.mark.parametrize(
    "shared",
    [
        lambda name: {"url": f"https://www.journal.example/{name}"},
        lambda name: {
            "text": f"{name} - The maker of anvils told its investors on Friday that it had never sold so many. More."
        },
    ],
)
def test_one_site_or_one_text_is_one_voice_and_not_one_story(tmp_path, chief, shared):
    (room := Newsroom(tmp_path, **top_tier(chief))).add(*(replace(each, **shared(each.publisher)) for each in VOICES))
    assert ([len(each.voices) for each in room.ask(signals, "2024-03-02")], len(room.ask(View.events))) == ([1], 3)


@pytest.mark.parametrize(("verdict", "fires"), [("supported", True), ("refuted", False)])
def test_each_voice_for_one_event_is_reviewed_on_its_own_words(tmp_path, verdict, fires):
    titles = [
        f"Acme profit warning sends shares plunging {words}"
        for words in ("in early trade", "across Europe today", "but hoax suspected")
    ]
    with ChatServer(lambda request: reviewer(verdict if "hoax" in str(request) else "supported")(request)) as server:
        (room := Newsroom(tmp_path, **top_tier(server))).add(
            *(item(each, f"2024-03-01T0{n}", f"p{n}") for n, each in enumerate(titles))
        )
    assert (len(room.ask(View.events)), [each.fires for each in room.ask(signals, "2024-03-02")]) == (1, [fires])
    assert sum(each.matures is not None for each in room.ask(View.impacts)) == 1


def test_a_new_figure_is_news(tmp_path):
    (room := Newsroom(tmp_path)).add(
        item("Acme stock falls 5%", "2024-03-01"), item("Acme stock falls 45%", "2024-03-05")
    )
    assert [each.direction for each in room.ask(View.impacts)] == [-1, -1]


def test_no_model_confirms_its_own_reading(tmp_path):
    with ChatServer(lambda request: reviewer()(request) if "artifact" in str(request) else "positive") as server:
        reviews = Newsroom(tmp_path, **top_tier(server)).add(VOICES[0], reader="chief").reviews
    assert (reviews.confirmed, "its own reading" in reviews.problem) == (0, True)


def test_one_voice_cannot_max_out_the_regime_and_stress_fades(tmp_path, chief):
    titles = (
        "War erupts, markets crash",
        "Missile attack hurts shipping",
        "Invasion sparks panic",
        "Sanctions batter trade",
    )
    one, many = (Newsroom(tmp_path / name, **top_tier(chief)) for name in ("one", "many"))
    one.add(*(item(title, "2024-03-01") for title in titles))
    many.add(*(item(title, "2024-03-01", title[:3]) for title in titles))
    stress = [
        room.ask(regime_vector, at).stress
        for room, at in ((many, "2024-04-20"), (one, "2024-03-02"), (many, "2024-03-02"))
    ]
    assert 0 < stress[0] < stress[1] < 0.33 < stress[2]
