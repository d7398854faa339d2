from hmas.harness.scoreboard.calibration import confidence_standing, skeptic_standing


def add(books, count, result, **options):
    for _ in range(count):
        books.receipt(result, **options)


def test_a_skeptic_is_calibrated_by_its_thirtieth_outcome(books):
    add(books, 10, "failed", doubt=0.1)
    add(books, 19, "held", doubt=0.9)
    add(books, 5, None, doubt=0.1)
    books.forecast(books.receipt("failed"), None, role="skeptic")
    books.forecast(books.receipt("failed"), 0.1, role="panel")
    assert skeptic_standing(books.store, "m").summary == "not calibrated: 29 of 30 outcomes"
    assert books.board()["reviewers"][0]["calibrated"] is False

    add(books, 1, "held", doubt=0.5)
    standing = skeptic_standing(books.store, "m")
    assert (standing.is_calibrated, standing.likely_fails) == (True, True)
    assert standing.summary == "reports that it doubted held 0 of 10 times (0% to 28%)"
    assert books.board()["reviewers"][0]["calibrated"] is True
    assert not skeptic_standing(books.store, "another").is_calibrated


def test_a_skeptic_that_doubts_nothing_or_too_much_is_not(books):
    add(books, 30, "held", doubt=0.9)
    assert "doubted none of 30" in skeptic_standing(books.store, "m").summary
    add(books, 7, "failed", doubt=0.1)
    add(books, 3, "held", doubt=0.1)
    standing = skeptic_standing(books.store, "m")
    assert (standing.is_calibrated, standing.likely_fails, standing.held.total) == (False, False, 10)


def test_confidence_is_calibrated_near_what_was_stated(books):
    add(books, 17, "failed", confidence=0.8)
    add(books, 3, "held", confidence=0.8)
    add(books, 9, "held", confidence=0.3)
    add(books, 5, "held")
    assert confidence_standing(books.store, "ada", 0.8).summary == "not calibrated: 29 of 30 outcomes"
    assert not books.board()["agents"][0]["calibrated"]

    add(books, 1, "held", confidence=0.5)
    standing = confidence_standing(books.store, "ada", 0.7)
    assert (standing.summary, standing.likely_fails) == ("such reports held 3 of 20 times (5% to 36%)", True)
    assert confidence_standing(books.store, "ada", 0.3).summary == "not calibrated: 9 of 10 outcomes near 30%"
    standing = confidence_standing(books.store, "ada", 0.4)
    assert (standing.is_calibrated, standing.likely_fails) == (True, False)
    assert not confidence_standing(books.store, None, 0.8).is_calibrated
    assert books.board()["agents"][0]["calibrated"]


def test_reverts_alone_calibrate_nothing(books):
    add(books, 40, "failed", source="reverts", doubt=0.1, confidence=0.9)
    for standing in (skeptic_standing(books.store, "m"), confidence_standing(books.store, "ada", 0.9)):
        assert (standing.is_calibrated, standing.likely_fails) == (False, False)
    assert "rates overstate" in books.run("scoreboard").stdout


def test_a_report_verified_again_and_again_is_one_outcome(books):
    add(books, 40, None, tree="same", doubt=0.1, confidence=0.9, author=None)
    books.receipt("failed", tree="same", doubt=0.1, confidence=0.9, author=None)
    assert skeptic_standing(books.store, "m").summary == "not calibrated: 1 of 30 outcomes"
    assert confidence_standing(books.store, None, 0.9).summary == "not calibrated: 1 of 30 outcomes"
