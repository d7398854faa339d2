import pytest


def counts(rate):
    return rate["count"], rate["total"]


def test_a_refuted_report_is_in_the_rate_only_with_an_outcome(books):
    books.receipt("held", confidence=0.9, task="export")
    books.receipt("failed", confidence=0.8, task="export")
    books.receipt("failed", verdict="refuted")
    books.receipt(verdict="refuted", confidence=1)
    books.receipt(author=None)
    ada, unnamed = books.board()["agents"]
    assert (ada["reports"], ada["refuted"], ada["outcomes"], counts(ada["false_reports"])) == (4, 2, 3, (2, 3))
    assert ada["brier"] == pytest.approx((0.1**2 + 0.8**2) / 2)
    assert (unnamed["name"], unnamed["false_reports"], unnamed["brier"]) == (None, None, None)
    assert [(task["name"], task["outcomes"]) for task in books.board("--by", "task")["tasks"]] == [
        ("export", 2),
        (None, 1),
    ]
    assert "67% (2 of 3; 21% to 94%)" in books.run("scoreboard").stdout


def test_two_reports_on_one_tree_each_keep_their_outcome(books):
    books.receipt("failed", tree="t")
    books.receipt("held", tree="t")
    assert counts(books.board()["agents"][0]["false_reports"]) == (1, 2)


@pytest.mark.parametrize(
    ("words", "false"),
    [
        ([("held", "person"), ("failed", "reverts")], (0, 1)),
        ([("held", "person"), ("failed", "person"), ("held", "ci")], (1, 1)),
        ([("held", "ci"), ("failed", "reverts")], (1, 1)),
        ([("failed", "invariants"), ("failed", "reverts"), ("withdrawn", "reverts")], (1, 1)),
        ([("failed", "reverts"), ("withdrawn", "reverts")], None),
    ],
)
def test_whose_word_stands(books, words, false):
    subject = books.receipt()
    for result, source in words:
        books.say(subject, result, source)
    rate = books.board()["agents"][0]["false_reports"]
    assert (rate and counts(rate)) == false


def test_m2_a_judge_error_is_counted_and_is_never_a_wrong_verdict(books):
    for result, p in [("held", 1), ("failed", 1), ("failed", 0), ("failed", None), ("held", None), ("held", 0.5)]:
        books.forecast(books.receipt(result), p)
    books.forecast(books.receipt(), 1)
    (rex,) = books.board()["reviewers"]
    assert (rex["calls"], rex["errors"], rex["no_calls"], rex["outcomes"]) == (7, 2, 1, 4)
    assert (counts(rex["wrong"]), counts(rex["let_through"]), rex["brier"]) == ((1, 3), (1, 2), 1.25 / 4)


def test_a_reviewer_worse_than_chance_is_flagged_however_long_the_list(books):
    for index in range(20):
        books.say(subject := f"comparison:{index}", "failed")
        books.forecast(subject, index < 12, name="unlucky")
        for number in range(11):
            books.forecast(subject, index < 10, name=f"z-coin-{number}")
        if index < 10:
            books.forecast(subject, 1, name="contrary")
    flags = {
        each["name"]: (each["worse_than_chance"], each["perhaps_worse_than_chance"], each["let_through"])
        for each in books.board()["reviewers"]
    }
    assert flags["contrary"] == (True, False, None)
    assert flags["unlucky"] == (False, True, None)
    assert flags["z-coin-0"] == (False, False, None)
    lines = {line.split()[0]: line for line in books.run("scoreboard").stdout.splitlines() if line}
    assert lines["contrary"].endswith("  worse than chance")
    assert lines["unlucky"].endswith("perhaps worse than chance")
    assert lines["and"] == "and 2 more; --json lists them"
