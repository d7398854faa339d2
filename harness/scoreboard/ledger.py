"""What is known to have happened, out of all that was said of it."""

from typing import NamedTuple

from hmas.harness.scoreboard.model import PERSON
from hmas.harness.store.store import Store


class Result(NamedTuple):
    held: bool
    source: str


def results(store: Store) -> dict[str, Result]:
    """By subject. A person's latest word stands; without one, the latest that its source has not withdrawn."""
    words: dict[tuple[str, str], str] = {}
    query = "SELECT subject, source, result FROM outcomes ORDER BY id"
    for subject, source, result in store.database.each(query):
        words.pop((subject, source), None)
        if result != "withdrawn":
            words[subject, source] = result
    person_last = sorted(words, key=lambda key: key[1] == PERSON)
    return {subject: Result(words[subject, source] == "held", source) for subject, source in person_last}
