"""Put outcomes on the record: a person's word, and what the sources can see for themselves."""

import contextlib
import re
import sys
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace

from hmas.harness.errors import InputError, NewerStoreError, StoreError, exit_as_crash
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.plugins import Registration, registered
from hmas.harness.redaction import Redactor
from hmas.harness.scoreboard.model import PERSON, Outcome
from hmas.harness.store.store import Appended, Record, Store
from hmas.harness.text import shortened

LONGEST_NOTE = 1000

_RESULTS = ("held", "failed", "withdrawn")
_BY_HEAD = "SELECT row_id FROM chain WHERE table_name = 'verifications' AND substr(hash, 1, ?) = ? LIMIT 2"


@dataclass(frozen=True)
class Collection:
    recorded: list[Outcome] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def find_receipt(store: Store, name: str) -> int:
    """By its id, or by the start of its chain head."""
    rows = []
    if re.fullmatch("[0-9]{1,18}", name):
        rows = store.rows("SELECT id FROM verifications WHERE id = ?", [int(name)])
    # Any shorter, and a mistyped id could name another receipt.
    if not rows and re.fullmatch("[0-9a-fA-F]{8,64}", name):
        rows = store.rows(_BY_HEAD, [len(name), name.lower()])
    if len(rows) > 1:
        raise InputError(f"Several receipts have a chain head that begins with {name}. Give more of it, or the id.")
    if not rows:
        raise InputError(
            f"There is no receipt {shortened(name, 70)!r} in {store.database.path.parent}. "
            "Give an id that `hmas log` lists, or at least 8 characters of a receipt's chain head."
        )
    return int(rows[0][0])


def record_outcome(store: Store, outcome: Outcome, redactor: Redactor | None = None) -> Appended:
    return store.append_all([_fit_to_store(outcome, redactor or Redactor()).record()])[0]


def collect(checkup: Checkup, only: Container[str] | None = None) -> Collection:
    """Ask the sources, or those named, and record their news. One that crashes does not silence the others."""
    collection = Collection()
    for name, entry in registered("outcome_sources").items():
        if checkup.store is None or (only is not None and name not in only):
            continue
        try:
            collection.recorded.extend(_record_news(checkup, checkup.store, _ask(entry, checkup)))
        except NewerStoreError:
            raise
        except StoreError as error:
            collection.problems.append(f"The outcomes of {name} were not recorded, and are left out. {error}")
        except Exception as error:
            problem = f"The outcomes of {name} could not be collected: {type(error).__name__}: {error}"
            collection.problems.append(Redactor(checkup.folder).text(problem))
    return collection


def _ask(entry: Registration, checkup: Checkup) -> list[Outcome]:
    """Its last word on each subject, under the name that it registered."""
    if entry.name == PERSON:
        raise ValueError("a source cannot speak as a person")
    redactor = Redactor(checkup.folder)
    # Whatever it prints would spoil the JSON.
    with exit_as_crash(), contextlib.redirect_stdout(sys.stderr):
        last_words = {outcome.subject: outcome for outcome in entry.load()(checkup)}
    return [_fit_to_store(replace(outcome, source=entry.name), redactor) for outcome in last_words.values()]


def _record_news(checkup: Checkup, reading: Store, outcomes: Iterable[Outcome]) -> list[Outcome]:
    news = [outcome for outcome in outcomes if _is_news(reading, outcome)]
    recorded = []

    def still_news(store: Store) -> Iterator[Record]:
        """Under the write lock, since another process may be collecting too."""
        for outcome in news:
            if _is_news(store, outcome):
                recorded.append(outcome)
                yield outcome.record()

    if news:
        with Store.open(checkup.store_folder, clock=checkup.clock) as store:
            store.append_all(still_news(store))
    return recorded


def _is_news(store: Store, outcome: Outcome) -> bool:
    query = "SELECT result, note FROM outcomes WHERE subject = ? AND source = ? ORDER BY id"
    said = [tuple(row) for row in store.rows(query, [outcome.subject, outcome.source])]
    standing = said[-1][0] if said else "withdrawn"
    return outcome.result != standing and (outcome.result, outcome.note) not in said


def _fit_to_store(outcome: Outcome, redactor: Redactor) -> Outcome:
    if outcome.result not in _RESULTS or not (isinstance(outcome.subject, str) and outcome.subject):
        raise ValueError(f"an outcome needs a subject, and a result that is one of {', '.join(_RESULTS)}")
    return replace(outcome, note=redactor.text(outcome.note)[:LONGEST_NOTE] if outcome.note else None)
