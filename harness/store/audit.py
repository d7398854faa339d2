"""Check the whole store against its chain."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from hmas.harness.store import chain
from hmas.harness.store.artifacts import digest_of
from hmas.harness.store.database import quoted
from hmas.harness.store.failures import DAMAGED, failure
from hmas.harness.store.store import Store

_OWN_TABLES = ("chain", "chained_tables", "artifacts", "artifacts_total", "removals")

Kind = Literal["altered", "removed", "unchained", "dropped-table", "altered-artifact", "missing-artifact", "cut-off"]


@dataclass(frozen=True)
class Problem:
    kind: Kind
    message: str
    table: str | None = None
    id: int | None = None
    mend: str | None = DAMAGED[1]


@dataclass(frozen=True)
class Audit:
    """The counts and the head are of what was found whole before the problem, if there is one."""

    records: int
    artifacts: int
    head: str | None
    problem: Problem | None


def audit(store: Store, *, head: str | None = None) -> Audit:
    """Find the first problem. `head` is a hash kept elsewhere, or its start, that the chain must pass through."""
    walk = _Walk(store, head)
    with store.database.transaction(write=False):
        problem = next(walk.record_problems(), None)
    # Outside the transaction, to see the removals that others record while the files are read.
    problem = problem or next(walk.artifact_problems(), None)
    # An index can be damaged under a whole chain, and would then give wrong answers to queries.
    if problem is None and (verdict := store.rows("PRAGMA integrity_check(1)")[0][0]) != "ok":
        raise failure(store.database.path, DAMAGED, " ".join(verdict.split()))
    return Audit(walk.records, walk.artifacts, walk.head if walk.records else None, problem)


def damaged_artifacts(store: Store) -> list[str]:
    """The digests of those that are listed as held, and are missing or altered."""
    contents = ((digest, store.artifacts.on_disk(digest)) for (digest,) in store.rows("SELECT digest FROM artifacts"))
    return [digest for digest, content in contents if content is None or digest_of(content) != digest]


class _Walk:
    """Only the first problem that a method yields means anything: later steps rely on the earlier ones."""

    def __init__(self, store: Store, wanted_head: str | None) -> None:
        self.records = self.artifacts = 0
        self.head = chain.GENESIS
        self._store = store
        self._wanted_head = wanted_head
        self._tables: set[str] = set()
        # By digest, the first record that has needed an artifact since its last removal.
        self._owners: dict[str, tuple[str, int]] = {}

    def record_problems(self) -> Iterator[Problem]:
        self._tables = self._store.database.tables()
        yield from (_dropped(table) for table in _OWN_TABLES if table not in self._tables)
        yield from self._broken_links()
        for table in chain.chained_tables(self._store.database):
            yield from self._unchained(table) if table in self._tables else [_dropped(table)]
        if self._wanted_head:
            yield Problem(
                "cut-off",
                f"No record has the hash {self._wanted_head}: the chain's end was cut off or rewritten, "
                "or the hash is from another store.",
                mend=None,
            )

    def _broken_links(self) -> Iterator[Problem]:
        for link in self._store.database.each("SELECT * FROM chain ORDER BY id"):
            table, row_id = link["table_name"], link["row_id"]
            if link["id"] != self.records + 1:
                yield from self._gap()
            if not isinstance(table, str) or not isinstance(row_id, int):
                yield _about("altered", "chain", link["id"], "was altered")
            if table not in self._tables:
                yield _dropped(table)
            rows = self._store.rows(f"SELECT * FROM {quoted(table)} WHERE rowid = ?", [row_id])
            if not rows:
                yield _about("removed", table, row_id, "was removed")
            if chain.link_hash(self.head, table, rows[0], link["artifacts"]) != link["hash"]:
                yield _about("altered", table, row_id, "was altered: it does not match its hash")
            self.records, self.head = link["id"], link["hash"]
            if self._wanted_head and self.head.startswith(self._wanted_head):
                self._wanted_head = None
            for digest in link["artifacts"].split():
                self._owners.setdefault(digest, (table, row_id))
            if table == "removals":
                self._owners.pop(rows[0]["digest"], None)

    def _gap(self) -> Iterator[Problem]:
        """The link said which row it was for. A table whose ids skip one says so too."""
        for table in chain.chained_tables(self._store.database):
            links = self._store.rows("SELECT row_id FROM chain WHERE table_name = ? ORDER BY id", [table])
            for expected, (row_id,) in enumerate(links, start=1):
                if row_id != expected:
                    yield _about("removed", table, expected, "was removed from the chain")
        yield _about("removed", "chain", self.records + 1, "was removed, and with it the record that it linked")

    def _unchained(self, table: str) -> Iterator[Problem]:
        linked = "SELECT 1 FROM chain WHERE table_name = ? AND row_id = record.rowid"
        sql = f"SELECT rowid FROM {quoted(table)} AS record WHERE NOT EXISTS ({linked}) ORDER BY rowid LIMIT 1"
        for (row_id,) in self._store.rows(sql, [table]):
            yield _about("unchained", table, row_id, "is not in the chain: it was put in by other means")

    def artifact_problems(self) -> Iterator[Problem]:
        artifacts = self._store.artifacts
        for digest, (table, row_id) in self._owners.items():
            content = artifacts.on_disk(digest) if artifacts.holds(digest) else None
            if content is None and self._removed_since(digest):
                continue
            if content is None:
                lost = f"has lost its artifact {artifacts.path(digest)}, and no removal is recorded"
                yield self._with_purge(_about("missing-artifact", table, row_id, lost), digest)
            elif digest_of(content) != digest:
                altered = f"has an altered artifact, {artifacts.path(digest)}"
                yield self._with_purge(_about("altered-artifact", table, row_id, altered), digest)
            self.artifacts += 1

    def _with_purge(self, problem: Problem, digest: str) -> Problem:
        mend = (
            f"Run `hmas store purge {digest}` to give it up and keep every record, or `hmas store purge --damaged` "
            "for all such. `hmas store restore` goes back to the last backup instead."
        )
        # Only what the store lists can be purged.
        return replace(problem, mend=mend) if self._store.artifacts.holds(digest) else problem

    def _removed_since(self, digest: str) -> bool:
        sql = (
            "SELECT 1 FROM removals JOIN chain ON table_name = 'removals' AND row_id = removals.id "
            "WHERE digest = ? AND chain.id > ?"
        )
        return bool(self._store.rows(sql, [digest, self.records]))


def _about(kind: Kind, table: str, row_id: int, what: str) -> Problem:
    return Problem(kind, f"Record {row_id} of {table} {what}.", table, row_id)


def _dropped(table: str) -> Problem:
    return Problem("dropped-table", f"The table {table} was dropped.", table)
