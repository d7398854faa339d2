"""Verifications and passing runs in the store."""

import contextlib
import functools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hmas.harness.errors import InputError, NewerStoreError, StoreError
from hmas.harness.ladder.verification import Verification
from hmas.harness.redaction import Redactor
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.store import Record, Store
from hmas.harness.suites.model import SuiteRun

_LONGEST_TASK = 200


class Recorder(contextlib.AbstractContextManager["Recorder"]):
    """Records what it can. A store that is locked, damaged or read-only never costs the user their answer."""

    def __init__(self, folder: Path, config: StoreConfig, *, worktree: str | None) -> None:
        self._folder = folder
        self._worktree = worktree
        self._store: Store | None = None
        self._problem: StoreError | None = None
        try:
            self._store = Store.open(folder, config=config)
        except NewerStoreError:
            raise
        except StoreError as error:
            self._problem = error

    def __exit__(self, *_: object) -> None:
        if store := self._store or vars(self).get("readable"):
            store.close()

    @functools.cached_property
    def readable(self) -> Store | None:
        """A store that cannot be written still says who holds the seats, and what people have ruled."""
        with contextlib.suppress(StoreError):
            return self._store or Store.open_for_reading(self._folder)
        return None

    def get(self, key: str) -> bytes | None:
        """A cached run."""
        with contextlib.suppress(StoreError):
            if self._store:
                for row in self._store.rows(
                    "SELECT payload FROM suite_runs WHERE key = ? ORDER BY id DESC LIMIT 1", [key]
                ):
                    return self._store.artifact(row["payload"])
        return None

    def put(self, key: str, value: bytes) -> None:
        with contextlib.suppress(StoreError):
            self._writable().append(
                "suite_runs", {"key": key, "worktree": self._worktree}, artifacts={"payload": value}
            )

    def record(self, verification: Verification, runs: Iterable[SuiteRun], redactor: Redactor) -> Verification:
        """The verification, redacted, with its place in the record or with a note that says why it has none."""
        verification = Verification.from_json(redactor.document(verification.to_json()))
        tests = {run.suite.name: {redactor.text(test.id): test.outcome for test in run.tests} for run in runs}
        receipt = verification.receipt
        row = {
            "verdict": verification.verdict.value,
            "worktree": receipt.worktree,
            "base": receipt.base,
            "commit_id": receipt.commit,
            "tree": receipt.tree,
            "author": receipt.author,
            "task": receipt.task and receipt.task[:_LONGEST_TASK],
            "confidence": receipt.confidence,
        }
        payload = json.dumps(verification.to_json() | {"tests": tests}, default=str).encode()
        try:
            store = self._writable()
            *_, appended = store.append_all(_records(store, verification, ("verifications", row, {"payload": payload})))
        except StoreError as error:
            return replace(verification, notes=(*verification.notes, f"Nothing was recorded. {error}"))
        return replace(verification, receipt=replace(receipt, id=appended.id, head=appended.head, at=appended.at))

    def _writable(self) -> Store:
        if self._store is None:
            raise self._problem or StoreError("The store is closed.")
        return self._store


def _records(store: Store, verification: Verification, own: Record) -> Iterator[Record]:
    """Its own comes last, so that the receipt's head covers the rest. This runs under the write lock."""
    for gate in verification.gates:
        yield "gate_runs", {"gate": gate["name"], "status": gate["status"]}, {}
    if any(claim.opinions for claim in verification.claims):
        from hmas.harness.ladder.forecasts import forecast_records

        yield from forecast_records(
            verification, store.rows("SELECT coalesce(max(id), 0) + 1 FROM verifications")[0][0]
        )
    yield own


@dataclass(frozen=True)
class LogEntry:
    id: int
    at: str
    verdict: str
    worktree: str | None
    base: str | None
    commit: str | None
    author: str | None
    task: str | None
    summary: str | None
    """The first line of the report; None once the payload is pruned."""


def recent(folder: Path, *, limit: int, verdict: str | None = None) -> list[LogEntry]:
    """Newest first."""
    with Store.open_for_reading(folder) as store:
        rows = store.rows(
            "SELECT * FROM verifications WHERE ?1 IS NULL OR verdict = ?1 ORDER BY id DESC LIMIT ?2", [verdict, limit]
        )
        return [
            LogEntry(
                **{key: row[key] for key in ("id", "at", "verdict", "worktree", "base", "author", "task")},
                commit=row["commit_id"],
                summary=_first_line(store, row["payload"]),
            )
            for row in rows
        ]


def recall(folder: Path, id: int | None) -> tuple[Verification, dict[str, Any]]:
    """A past verification, the latest for None, and the result of each test by suite."""
    with Store.open_for_reading(folder) as store:
        rows = store.rows(
            "SELECT * FROM verifications WHERE id = coalesce(?, (SELECT max(id) FROM verifications))", [id]
        )
        if not rows:
            raise InputError(f"There is no verification{f' {id}' if id else ''} in {folder}. `hmas log` lists them.")
        row = rows[0]
        payload = store.artifact(row["payload"])
        if payload is None:
            raise InputError(
                f"Verification {row['id']} ({row['verdict']}, {row['at']}) had its details pruned or purged."
            )
        document = json.loads(payload)
        document["receipt"] |= {"id": row["id"], "at": row["at"], "head": store.hash_of("verifications", row["id"])}
        return Verification.from_json(document), document["tests"]


def _first_line(store: Store, digest: str) -> str | None:
    try:
        payload = store.artifact(digest)
    except StoreError:
        return None
    return json.loads(payload)["report"].strip().partition("\n")[0][:120] if payload else None
