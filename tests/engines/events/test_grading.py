from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from hmas.engines.events.catalogue.precedents import precedents
from hmas.engines.events.demo import run_demo
from hmas.engines.events.grading.moves import Prices
from hmas.engines.events.grading.scoring import score
from hmas.engines.events.grading.standings import lower_bound, standings

from support.events import Newsroom, item
from support.rules import answer, ok

DAYS = pd.bdate_range("2024-01-01", "2024-04-30")


def prices(**moves):
    returns = pd.Series(0.001, DAYS)
    for day, move in moves.items():
        returns[f"2024-03-{day[1:]}"] += move
    return Prices("test", {"ACME": returns}, UTC)


@pytest.mark.parametrize(
    ("at", "entered", "exited"), [("08T15:59", "08", "11"), ("08T16:00", "11", "12"), ("09T10:00", "11", "12")]
)
def test_a_prediction_is_entered_at_the_first_close_after_it_was_known(tmp_path, at, entered, exited):
    (room := Newsroom(tmp_path)).add(item("Acme slumps", f"2024-03-{at}"))
    done = score(room.project, prices(**{f"d{entered}": 0.5, f"d{exited}": -0.02}))
    assert room.rows("SELECT entered, exited FROM event_scores") == [(f"2024-03-{entered}", f"2024-03-{exited}")]
    assert (done.scored, done.right, done.types[0].effect) == (1, 1, pytest.approx(0.02))
    assert score(room.project, prices()).scored == 0
    assert room.rows("SELECT role, result FROM forecasts JOIN outcomes USING (subject)") == [("events", "held")]


def test_no_move_is_known_before_its_close(tmp_path):
    (room := Newsroom(tmp_path)).add(item("Acme profit soars", "2024-03-04T10"))
    assert score(room.project, prices(), as_of=datetime(2024, 3, 5, 15)).immature == 1
    assert score(room.project, prices(d05=0.03), as_of=date(2024, 3, 5)).scored == 1
    for given in (None, prices(d05=0.03)):
        early, late = (
            room.ask(precedents, at, wanted="Acme profit jumps", prices=given) for at in ("2024-03-05T12", "2024-03-06")
        )
        assert (len(early.precedents), early.measured, late.mean_abnormal_return) == (1, 0, pytest.approx(0.03))
    assert room.ask(precedents, wanted="Acme profit falls").precedents == ()
    assert room.ask(standings, "2024-03-05T12") == []


def test_a_score_gives_way_to_an_earlier_report_of_its_event(tmp_path):
    room = Newsroom(tmp_path)
    for day in ("05", "04"):
        room.add(item("Acme slumps", f"2024-03-{day}T10"))
        (standing,) = score(room.project, prices(d05=0.01, d06=-0.01)).types
    assert (standing.predictions, standing.right) == (1, 0)
    assert room.rows("SELECT result FROM outcomes ORDER BY id") == [("held",), ("failed",), ("withdrawn",)]


def test_a_study_knows_a_calendars_word_for_after_the_close(project):
    closes = pd.DataFrame({"date": DAYS, "close": 100 + np.arange(len(DAYS)) % 7})
    project.write({"closes.csv": closes.to_csv(index=False), "e.csv": "date,time\n2024-03-04,AMC\n2024-04-02,BMO\n"})
    found = answer(project, "events", "study", "e.csv", "--prices", "closes.csv")
    assert [each["session"] for each in found["reactions"]] == ["2024-03-05", "2024-04-02"]


def test_only_the_planted_type_graduates():
    found = run_demo()
    assert {each.type: each.graduated for each in found.scored.types} == {
        "conflict/follow": False,
        "rates/follow": True,
    }
    assert found.ingested.events == found.ingested.copies == 200


@pytest.mark.parametrize(("fees", "graduates"), [(0.001, True), (0.006, False)])
def test_an_effect_must_clear_the_fees(tmp_path, fees, graduates):
    days = pd.bdate_range("2015-01-01", periods=2000)
    returns = pd.Series(np.random.default_rng(0).normal(0, 0.001, 2000), days) + 0.005 * (np.arange(2000) % 40 == 21)
    (room := Newsroom(tmp_path, {"fees": fees})).add(
        *(item("Acme profit soars", f"{day:%Y-%m-%d}T10") for day in days[60::40])
    )
    assert score(room.project, Prices("test", {"ACME": returns}, UTC)).types[0].graduated == graduates
    assert room.rows("SELECT kind, subject FROM notices") == [("promotion", "earnings/follow")] * graduates


def test_noise_does_not_graduate_however_often_it_is_looked_at_or_overlaps():
    generator, days, crossed = np.random.default_rng(0), np.arange(300).astype("M8[D]"), 0
    for _ in range(100):
        gains = np.convolve(generator.normal(size=304), np.ones(5), "valid")
        crossed += any(
            lower_bound(*(np.repeat(each[:n], 3) for each in (gains, days, days + 5))) > 0 for n in range(30, 301, 30)
        )
    assert crossed <= 2


@pytest.mark.slow
def test_from_a_file_to_the_scoreboard_and_the_health_check(project):
    closes = pd.DataFrame({"date": DAYS, "ACME": 100 + np.arange(len(DAYS)) % 7})
    project.write(
        {
            "closes.csv": closes.to_csv(index=False),
            "news.csv": "date,title\n2024-03-04,$ACME soars\n2024-03-05,$GONE sinks",
        }
    )
    assert "Added 2 of 2 items" in ok(project, "events", "ingest", "news.csv").stdout
    assert "2 matured predictions of events have no score" in project.hmas("health").stdout
    assert answer(project, "events", "score", "--prices", "closes.csv")["unscored"] == {"no prices": {"GONE": 1}}
    assert "1 matured prediction of events has no score" in project.hmas("health").stdout
    assert "Gave up on 1" in ok(project, "events", "score", "--give-up", "gone").stdout
    assert "no score" not in project.hmas("health").stdout
    assert [each["outcomes"] for each in answer(project, "scoreboard")["reviewers"]] == [1]
    assert [
        len(answer(project, "events", "list", "--as-of", day)["events"]) for day in ("2024-03-03", "2024-03-04")
    ] == [0, 1]
    assert project.hmas("events", "confirm").returncode == 3
    for command in (["items"], ["show", "1"], ["signals"], ["regime"], ["types"], ["precedents", "2"]):
        assert ok(project, "events", *command, "--as-of", "2024-03-07").stdout
