"""What the store keeps of invariants. A store that is locked, damaged or read-only never costs the user an answer."""

import dataclasses
import functools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from hmas.harness.errors import NewerStoreError, StoreError
from hmas.harness.gates import GateStatus
from hmas.harness.store.artifacts import digest_of
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.location import DATABASE
from hmas.harness.store.store import Record, Store
from hmas.invariants.checks import Examples, Observation, merged
from hmas.invariants.model import Invariant
from hmas.invariants.project import Project
from hmas.invariants.results import CheckReport, Status, Violation
from hmas.invariants.schema import LATEST_RESULTS

Item = TypeVar("Item")

_MOST_EXAMPLES = 100


@dataclass(frozen=True)
class PastResult:
    at: str
    status: Status
    version: str
    tree: str


@dataclass(frozen=True)
class Work:
    """The code that a refuted report was about: a commit, and a patch to it that may be empty."""

    verification: int
    commit: str | None
    patch: str


class History:
    """Each call has its own connection, so any thread may make it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._worktree = str(project.repository.root)
        self.problem: str | None = None
        """Why something could not be recorded."""

    def recall(self, keys: Iterable[str]) -> dict[str, Observation]:
        """The cached observations among these."""

        def read(store: Store) -> Iterator[tuple[str, Observation]]:
            document = functools.cache(lambda payload: json.loads(store.artifact(payload) or b"{}"))
            for key in keys:
                rows = store.rows("SELECT payload FROM invariant_runs WHERE key = ? ORDER BY id DESC LIMIT 1", [key])
                yield from ((key, _observation(document(payload)[key])) for (payload,) in rows if document(payload))

        return dict(self._read(read))

    def remember(self, observations: Mapping[str, Observation]) -> None:
        payload = self._payload({key: dataclasses.asdict(seen) for key, seen in observations.items()})
        self._append(_sharing(payload, [("invariant_runs", {"key": key}) for key in observations]))

    def examples(self, id: str) -> Examples:
        """The latest counter-examples of an invariant."""

        def read(store: Store) -> Iterator[tuple[str, bytes | None]]:
            query = "SELECT test, payload FROM counter_examples WHERE invariant = ? ORDER BY id DESC LIMIT ?"
            return ((test, store.artifact(payload)) for test, payload in store.rows(query, [id, _MOST_EXAMPLES]))

        return merged(*({test: (example.decode(),)} for test, example in self._read(read) if example))

    def keep_examples(self, id: str, examples: Examples) -> None:
        self._append(
            [
                ("counter_examples", {"invariant": id, "test": test}, {"payload": example.encode()})
                for test, each in examples.items()
                for example in each
            ]
        )

    def results(self, id: str, *, limit: int = 1) -> list[PastResult]:
        """Those of this worktree, newest first."""
        rows = self._read(lambda store: store.rows(LATEST_RESULTS, [id, self._worktree, limit]))
        return [PastResult(row["at"], Status(row["status"]), row["version"], row["tree"]) for row in rows]

    def record_versions(self, invariants: Iterable[Invariant]) -> None:
        self._append(self._new_versions(invariants))

    def record_check(self, report: CheckReport, invariants: Mapping[str, Invariant]) -> str | None:
        """Returns the chain's head. Only the results of `invariants`, which are the working tree's, get rows."""
        shared: dict[str, Any] = {"worktree": self._worktree, "tree": self._project.code.digest}
        rows = []
        for result in (result for result in report.invariants if result.id in invariants):
            seen: dict[str, Any] = {"status": result.status.value, "value": result.value, "seconds": result.seconds}
            rows.append(("invariant_results", {**self._of(invariants[result.id]), **shared, **seen}))
        rows.append(("checks", shared | {"verdict": report.verdict.value, "base": report.base}))
        payload = json.dumps(report.to_json()).encode()
        return self._append([*self._new_versions(invariants.values()), *_sharing(payload, rows)])

    def record_proof(self, invariant: Invariant, status: GateStatus, details: Mapping[str, Any]) -> None:
        row = self._of(invariant) | {"status": status.value}
        self._append([*self._new_versions([invariant]), ("proofs", row, {"payload": self._payload(details)})])

    def keep_work(self, work: Work) -> bool:
        row = {"verification": work.verification, "commit_id": work.commit}
        return bool(self._append([("refuted_work", row, {"payload": work.patch.encode()} if work.patch else {})]))

    def work(self, verification: int) -> Work | None:
        """None if it was never kept, or has been pruned."""

        def read(store: Store) -> Iterator[Work]:
            query = "SELECT commit_id, payload FROM refuted_work WHERE verification = ? ORDER BY id DESC LIMIT 1"
            for commit, payload in store.rows(query, [verification]):
                if (patch := store.artifact(payload) if payload else b"") is not None:
                    yield Work(verification, commit, patch.decode())

        return next(iter(self._read(read)), None)

    def work_behind(self, invariant: Invariant) -> Work | None:
        """That of the report which its finding was opened from. The finding's file may be from another store."""
        query = (
            "SELECT verification FROM finding_events WHERE finding = ? AND event = 'opened' ORDER BY id DESC LIMIT 1"
        )
        opened = self._read(lambda store: store.rows(query, [invariant.finding or invariant.id]))
        return next((self.work(number) for (number,) in opened if number), None)

    def record_findings(
        self, event: str, ids: Iterable[str], *, invariant: str | None = None, verification: int | None = None
    ) -> None:
        shared = {"event": event, "invariant": invariant, "worktree": self._worktree, "verification": verification}
        self._append([("finding_events", {**shared, "finding": id}, {}) for id in ids])

    def _of(self, invariant: Invariant) -> dict[str, Any]:
        return {"invariant": invariant.id, "version": invariant.version(self._project.tree), "worktree": self._worktree}

    def _new_versions(self, invariants: Iterable[Invariant]) -> list[Record]:
        versions = {invariant.version(self._project.tree): invariant for invariant in invariants}
        query = "SELECT 1 FROM invariant_versions WHERE version = ? LIMIT 1"
        known = set(self._read(lambda store: (version for version in versions if store.rows(query, [version]))))
        unseen = {version: invariant for version, invariant in versions.items() if version not in known}
        payload = self._payload({each.id: self._project.tree.text(each.file) for each in unseen.values()})
        rows = [("invariant_versions", self._of(each) | {"kind": each.kind}) for each in unseen.values()]
        return _sharing(payload, rows)

    def _payload(self, document: object) -> bytes:
        return json.dumps(self._project.redactor.document(document)).encode()

    def _read(self, read: Callable[[Store], Iterable[Item]]) -> list[Item]:
        if not (self._project.store / DATABASE).exists():
            return []
        try:
            with Store.open_for_reading(self._project.store) as store:
                return list(read(store))
        except NewerStoreError:
            raise
        except StoreError:
            return []

    def _append(self, records: Sequence[Record]) -> str | None:
        if not records or self.problem:
            return None
        try:
            with Store.open(self._project.store, config=self._project.config.section("store", StoreConfig())) as store:
                return store.append_all(records)[-1].head
        except NewerStoreError:
            raise
        except StoreError as error:
            self.problem = f"Nothing was recorded. {error}"
            return None


def _sharing(payload: bytes, rows: Sequence[tuple[str, Mapping[str, Any]]]) -> list[Record]:
    """Rows with one payload, which is hashed and written once."""
    name = digest_of(payload)
    return [
        (table, row, {"payload": payload}) if index == 0 else (table, {**row, "payload": name}, {})
        for index, (table, row) in enumerate(rows)
    ]


def _observation(values: dict[str, Any]) -> Observation:
    restored: dict[str, Any] = {
        "status": GateStatus(values["status"]),
        "evidence": tuple(values["evidence"]),
        "violations": tuple(Violation(**violation) for violation in values["violations"]),
        "cached": True,
    }
    return Observation(**values | restored)
