"""What is known to have happened, out of all that was said of it."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from hmas.harness.scoreboard.model import PERSON
from hmas.harness.store.store import Store


class Result(NamedTuple):
    held: bool
    source: str


def results(store: Store, subjects: Sequence[str] | None = None) -> dict[str, Result]:
    """By subject. A person's latest word stands; without one, the latest that its source has not withdrawn."""
    words: dict[tuple[str, str], str] = {}
    among, values = (
        ("", []) if subjects is None else ("WHERE subject IN (SELECT value FROM json_each(?))", [json.dumps(subjects)])
    )
    for subject, source, result in store.database.each(
        f"SELECT subject, source, result FROM outcomes {among} ORDER BY id", values
    ):
        words.pop((subject, source), None)
        if result != "withdrawn":
            words[subject, source] = result
    person_last = sorted(words, key=lambda key: key[1] == PERSON)
    return {subject: Result(words[subject, source] == "held", source) for subject, source in person_last}
