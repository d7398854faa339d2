"""What waits for a person. A review is open until it has a ruling; a withdrawal is one that decides nothing."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from hmas.harness.approval.approvals import Approval, Request
from hmas.harness.approval.signers import Signer, Signers
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.errors import InputError
from hmas.harness.panel.model import Opinion
from hmas.harness.panel.schema import IS_OPEN
from hmas.harness.store.database import Value
from hmas.harness.store.store import Record, Store

OPEN, WITHDRAWN = "open", "withdrawn"


@dataclass(frozen=True)
class Case:
    key: str
    """Stands for all that is being decided: a ruling holds for as long as it stays the same."""
    kind: Literal["claim", "state_change"]
    claim: str
    worktree: str | None
    reason: str
    """Why no model decided it."""
    opinions: Sequence[Opinion] = ()
    exhibits: Sequence[Exhibit] = ()


@dataclass(frozen=True)
class Review:
    id: int
    at: str
    key: str
    kind: str
    worktree: str | None
    status: str
    """`open`, `withdrawn`, or the last verdict on it."""
    decided_by: str | None
    signed: bool
    decided_because: str | None
    case: Case | None
    """None once its payload is pruned."""


def enqueue(store: Store, case: Case) -> int:
    """The review's id. The caller has redacted the case."""

    def unless_it_waits() -> Iterator[Record]:
        if waiting := _open(store, case.key):
            if store.artifacts.holds(waiting["payload"]):
                return
            yield _withdrawal(waiting)
        row = {"key": case.key, "kind": case.kind, "worktree": case.worktree}
        yield "reviews", row, {"payload": json.dumps(asdict(case)).encode()}

    store.append_all(unless_it_waits())
    return _latest_id(store, case.key)


def withdraw(store: Store, key: str) -> None:
    """A later run has settled it. Nothing is written unless it was waiting."""

    def if_it_still_waits() -> Iterator[Record]:
        if waiting := _open(store, key):
            yield _withdrawal(waiting)

    if _open(store, key):
        store.append_all(if_it_still_waits())


def rule(store: Store, key: str, verdict: str, *, reason: str, by: Signer | str) -> Approval | None:
    """Record a person's decision, and return its signature if it has one."""
    row: dict[str, Value] = {"review": _latest_id(store, key), "key": key, "verdict": verdict, "reason": reason}
    if isinstance(by, str):
        store.append("rulings", row | {"decided_by": by})
        return None
    approval = Approval.of(_request(key, verdict, reason), by)
    store.append("rulings", row | {"decided_by": by.name, "signed_at": approval.at, "signature": approval.signature})
    return approval


def ruling_on(store: Store, key: str, signers: Signers) -> Opinion | None:
    """The latest. If there are `signers`, only theirs count, by when they were signed: a copy is no later."""
    order = "signed_at DESC, id DESC" if signers else "id DESC"
    for row in store.rows(f"SELECT * FROM rulings WHERE key = ? AND verdict != ? ORDER BY {order}", [key, WITHDRAWN]):
        if not signers or _is_signed(row, signers):
            signed = "signed" if signers else "unsigned"
            reason = f"{row['reason']} ({signed})" if row["reason"] else f"The decision is {signed}."
            return Opinion(role="person", reviewer=row["decided_by"], verdict=row["verdict"], reason=reason)
    return None


def reviews(store: Store, *, closed_too: bool = False) -> list[Review]:
    """Oldest first."""
    rows = store.rows(f"SELECT * FROM reviews WHERE ? OR {IS_OPEN} ORDER BY id", [int(closed_too)])
    return [_review(store, row) for row in rows]


def review_numbered(store: Store, id: int) -> Review:
    for row in store.rows("SELECT * FROM reviews WHERE id = ?", [id]):
        return _review(store, row)
    raise InputError(f"There is no review {id} here. `hmas review list --all` lists them.")


def _review(store: Store, row: sqlite3.Row) -> Review:
    ruling = next(iter(store.rows("SELECT * FROM rulings WHERE review = ? ORDER BY id DESC", [row["id"]])), None)
    return Review(
        id=row["id"],
        at=row["at"],
        key=row["key"],
        kind=row["kind"],
        worktree=row["worktree"],
        status=ruling["verdict"] if ruling else OPEN,
        decided_by=ruling["decided_by"] if ruling else None,
        signed=bool(ruling and ruling["signature"]),
        decided_because=(ruling["reason"] or None) if ruling else None,
        case=_case(payload) if (payload := store.artifact(row["payload"])) else None,
    )


def _case(payload: bytes) -> Case:
    case = json.loads(payload)
    case["opinions"] = tuple(Opinion(**opinion) for opinion in case["opinions"])
    case["exhibits"] = tuple(Exhibit(**exhibit) for exhibit in case["exhibits"])
    return Case(**case)


def _open(store: Store, key: str) -> sqlite3.Row | None:
    return next(iter(store.rows(f"SELECT * FROM reviews WHERE key = ? AND {IS_OPEN}", [key])), None)


def _latest_id(store: Store, key: str) -> int:
    return int(store.rows("SELECT max(id) FROM reviews WHERE key = ?", [key])[0][0])


def _withdrawal(review: sqlite3.Row) -> Record:
    return "rulings", {"review": review["id"], "key": review["key"], "verdict": WITHDRAWN}, {}


def _request(key: str, verdict: str, reason: str) -> Request:
    return Request("review", verdict, reason, key)


def _is_signed(row: sqlite3.Row, signers: Signers) -> bool:
    if not (row["signature"] and row["decided_by"] in signers):
        return False
    request = _request(row["key"], row["verdict"], row["reason"])
    approval = Approval(**asdict(request), signer=row["decided_by"], at=row["signed_at"], signature=row["signature"])
    return approval.grants(request, signers)
