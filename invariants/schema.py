"""The invariants' tables. Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, added_column, added_index, chained_table

_OF_A_VERSION = {"invariant": str, "version": str, "worktree": str}

MIGRATIONS: list[Migration] = [
    chained_table("invariant_versions", {**_OF_A_VERSION, "kind": str, "payload": str}, indexed=["version"]),
    chained_table("checks", {"verdict": str, "worktree": str, "base": str, "tree": str, "payload": str}),
    chained_table(
        "invariant_results",
        {**_OF_A_VERSION, "status": str, "tree": str, "value": float, "seconds": float, "payload": str},
        indexed=["invariant"],
    ),
    chained_table("invariant_runs", {"key": str, "payload": str}, indexed=["key"]),
    chained_table("proofs", {**_OF_A_VERSION, "status": str, "payload": str}),
    chained_table("counter_examples", {"invariant": str, "test": str, "payload": str}, indexed=["invariant"]),
    chained_table("finding_events", {"finding": str, "event": str, "invariant": str, "worktree": str}),
    added_index("invariant_results", "invariant", "worktree", "status"),
    added_column("finding_events", "verification", int),
    added_index("finding_events", "verification"),
    chained_table("refuted_work", {"verification": int, "commit_id": str, "payload": str}, indexed=["verification"]),
]

_WITH_STATUS = (
    "SELECT * FROM (SELECT * FROM invariant_results WHERE invariant = ?1 AND worktree = ?2 AND status = '{}' "
    "ORDER BY id DESC LIMIT ?3)"
)
# By invariant, worktree and number. Asked for all statuses at once, SQLite walks through other worktrees' rows too.
LATEST_RESULTS = (
    " UNION ALL ".join(map(_WITH_STATUS.format, ("pass", "fail", "undecided", "waived"))) + " ORDER BY id DESC LIMIT ?3"
)
