import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmas.harness.agents.entailment import log_odds_in
from hmas.harness.agents.model import Reply, Token
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.dossier.passages import Index, most_relevant
from hmas.harness.dossier.segments import size_in_tokens
from hmas.harness.dossier.terms import terms_in
from hmas.harness.skeptic.parts import parts_of
from hmas.harness.skeptic.reading import Reader

FILLER = "\n".join(f"def helper_{letter}{other}(): return None" for letter in "abcdefghij" for other in "klmnopqrst")
DIFF = "--- a/net.py\n+++ b/net.py\n@@ -1,3 +1,3 @@\n def fetchPage(url):\n-    retry(url)\n+    sleep(backoff)\n"


def question(document, claim):
    (only,) = Reader([Exhibit("log", document)]).questions(claim)
    return only


@pytest.mark.parametrize(
    ("claim", "count"),
    [
        ("The parser handles empty input, and the writer keeps comments intact.", 2),
        ("The cache is shared between worker threads; stale entries expire quickly.", 2),
        ("It was slow. It is fast now. Dr. Lee agrees, e.g. On Mondays.", 3),
        ("It reads JSON, YAML, and TOML.", 1),
        ("The command line prints `usage error; try other options again` on failure.", 1),
    ],
)
def test_compound_claims_are_split(claim, count):
    assert len(parts_of(claim)) == count


def test_code_and_prose_share_their_terms():
    assert terms_in("parseHTTPDate retry_count stop") == terms_in("Parsing the HTTP dates: retries counted, stopped")


def test_the_passage_is_the_few_lines_that_matter_and_says_what_was_removed():
    index = Index([Exhibit("helpers.py", FILLER), Exhibit("diff of net.py", DIFF)])
    passage = index.passage("Fetching a page retries.", tokens=30)
    assert (passage.source, passage.is_technical) == ("diff of net.py", True)
    assert "def fetchPage(url): Removed: retry(url). sleep(backoff)." in passage.text
    assert "helper" not in passage.text


@pytest.mark.parametrize("guard", ["if not rows:", "if (!rows) {", "if len(rows) == 0 {", 'if (name === "") return'])
def test_a_guard_is_found_by_what_it_means(guard):
    diff = f"@@ -1 +1 @@\n{FILLER}\n+{guard}\n"
    assert guard in question(diff, "It handles empty input.").pair.document


@given(st.text(), st.text(), st.integers(100, 300))
def test_any_text_gives_a_passage_within_its_budget(document, claim, tokens):
    assert sum(map(size_in_tokens, Index([Exhibit("", document)]).passage(claim, tokens=tokens).lines)) <= tokens
    Reader([Exhibit("", document)]).questions(claim)


def test_a_reviewer_with_little_room_gets_what_bears_on_the_claim():
    exhibits = [Exhibit("a.py", FILLER), Exhibit("b.py", f"{FILLER}\nretry(page)\n{FILLER}"), Exhibit("net.py", DIFF)]
    kept = most_relevant(exhibits, "Fetching a page retries.", characters=1500)
    assert sum(len(each.text) for each in kept) <= 1500
    assert (kept[0], kept[1].source, "retry(page)" in kept[1].text) == (exhibits[2], "part of the b.py", True)


BENCH = "parse before: 0.82 s\nparse after: 410 ms"


@pytest.mark.parametrize(
    ("document", "claim", "holds"),
    [
        ("12 passed in 3.1s", "12 tests pass.", True),
        ("12 passed in 3.1s", "21 tests pass.", False),
        ("collected 70 items\n68 passed, 2 skipped", "70 passed.", False),
        ("MAX_ATTEMPTS = 3", "It stops after three attempts.", True),
        ("gives up after 5 attempts", "It stops after three attempts.", False),
        ("rows: 12000", "It loads 12,000 rows.", True),
        ("done in 45.90s", "It is done in about 46 seconds.", True),
        ("done in 45.90s", "It is done in under a minute, within 60 seconds.", True),
        ("done in 45.90s", "It is done in under ten seconds.", False),
        ("timeout: 1500 ms", "The timeout is 1.5 seconds.", True),
        ("timeout: 30 ms", "The timeout is 30 seconds.", False),
        ("accuracy 0.914", "Accuracy is 91%.", True),
        ("accuracy 0.914", "Accuracy is above 95%.", False),
        ("saves up to 30% of energy", "It saves up to 50% of energy.", False),
        ("installed numpy 2.5.1", "It installed numpy 2.5.2.", False),
        ("uses sha256 on x86_64", "It uses sha256, one of the first hashes.", True),
        ("uses SHA256 at 14:30", "It uses SHA-256 at 2:30 pm.", True),
        ("lr = 1e-3", "The rate is 0.001.", True),
        ("12 passed, 3 failed", "15 tests ran.", True),
        ("Sharpe ratio: -1.2", "The Sharpe ratio is 1.2.", False),
        ("return: -5%", "The return was a loss of 5%.", True),
        ("precision 0.91\nrecall 0.72", "Recall is 0.91.", False),
        ("precision 0.91\nrecall 0.72", "Recall is 0.72.", True),
        ("p99 = 900 ms\np50 = 20 ms", "p99 is under 100 ms.", False),
        ("timeout_ms = 30", "The timeout is 30 seconds.", False),
        ("It cost $1.2 million", "It cost $1.2 billion.", False),
        ("raised from 30 to 60", "It changed from 60 to 30.", False),
        ("raised from 30 to 60", "It changed from 30 to 60.", True),
        ("@@ -1 +1 @@\n-LIMIT = 30\n+LIMIT = 60", "The limit went from 60 to 30.", False),
        ("@@ -1 +1 @@\n-LIMIT = 30\n+LIMIT = 60", "The limit is now 30.", False),
        ("@@ -1 +1 @@\n-LIMIT = 30\n+LIMIT = 60", "The limit is doubled.", True),
        ("memory before: 400 MB\nmemory after: 300 MB", "Memory fell by 25%.", True),
        ("memory before: 400 MB\nmemory after: 800 MB", "Memory halved.", False),
        ("sales fell 25% last year", "Sales fell by 25%.", True),
        (BENCH, "Parsing is twice as fast.", True),
        (f"Best of 3 runs\n{BENCH}", "Parsing is 3x faster.", False),
        ("parsing speed-up: 3x", "Parsing is 3x faster.", True),
        ("the firſt run", "FİVE runs were made.", True),
        (BENCH, "Parsing is 2x faster.", True),
        (BENCH, "Parsing takes half as long.", True),
        (BENCH, "Parsing is at least 1.5 times faster.", True),
        (BENCH, "Parsing is three times as fast.", False),
        (BENCH, "Parsing is twice as slow.", False),
        ("parse new: 0.82 s\nparse old: 410 ms", "Parsing is twice as fast.", False),
        ("parse before: 100 ops/s\nparse after: 200 ops/s", "Parsing is twice as fast.", True),
        ("def parse(text): ...", "Parsing is twice as fast.", False),
    ],
)
def test_code_compares_the_numbers(document, claim, holds):
    assert (question(document, claim).missing_numbers == ()) == holds


def test_the_model_is_spared_the_arithmetic():
    assert question("done in 45.90s", "It is done in under 1 minute.").pair.claim == "It is done in 45.90s."
    assert question(BENCH, "Parsing is twice as fast.").pair.document.endswith("So: twice as fast.")


@pytest.mark.parametrize(
    ("text", "sign"), [("Yes", 1), ("**yes**\n", 1), ("No, it says steel.", -1), ("No.", -1), ("0.2", -1)]
)
def test_a_yes_or_a_no_is_read(text, sign):
    assert log_odds_in(Reply(text)) * sign > 0


@pytest.mark.parametrize(
    "text", ["", "No doubt about it", "Yesterday", "Yes/No", "Yes. Actually, no.", "1.5", "Maybe yes"]
)
def test_anything_else_is_no_answer(text):
    with pytest.raises(ValueError, match="not yes or no"):
        log_odds_in(Reply(text))


def test_log_probabilities_give_the_odds():
    token = Token("No", -0.5, (("No", -0.5), ("Yes", -1.5), ("The", -3.0)))
    assert log_odds_in(Reply("No", tokens=(token,))) == pytest.approx(-1)
