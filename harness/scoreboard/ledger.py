"""What is known to have happened, out of all that was said of it.

Receipts with one tree, base and author are twins: one report, verified again. The first one's subject stands for all.
"""

from typing import NamedTuple

from hmas.harness.scoreboard.model import PERSON, RECEIPT
from hmas.harness.store.store import Store

_IS_TWIN = "twin.tree = receipt.tree AND twin.base IS receipt.base AND twin.author IS receipt.author"

REPORT = f"'{RECEIPT}' || coalesce((SELECT min(id) FROM verifications twin WHERE {_IS_TWIN}), receipt.id)"
"""SQL for the subject that stands for `receipt`, a row of `verifications`."""

WITH_RECEIPT = (
    f"LEFT JOIN verifications receipt ON subject GLOB '{RECEIPT}*' "
    f"AND receipt.id = CAST(substr(subject, {len(RECEIPT) + 1}) AS INTEGER)"
)
"""SQL that joins a row that has a `subject` to its `receipt`, if it is about one."""

SETTLED_RECEIPTS = (
    f"SELECT coalesce(twin.id, receipt.id) FROM outcomes {WITH_RECEIPT} LEFT JOIN verifications twin ON {_IS_TWIN}"
)
"""SQL for the ids of the receipts that an outcome may apply to. Its cost grows with the outcomes alone."""


class Result(NamedTuple):
    held: bool
    source: str


def results(store: Store) -> dict[str, Result]:
    """By subject. A person's latest word stands; without one, the latest that its source has not withdrawn."""
    words: dict[tuple[str, str], str] = {}
    query = f"SELECT coalesce({REPORT}, subject), source, result FROM outcomes {WITH_RECEIPT} ORDER BY outcomes.id"
    for subject, source, result in store.database.each(query):
        words.pop((subject, source), None)
        if result != "withdrawn":
            words[subject, source] = result
    person_last = sorted(words, key=lambda key: key[1] == PERSON)
    return {subject: Result(words[subject, source] == "held", source) for subject, source in person_last}
