"""The watcher's tables. Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, added_index, chained_table

MIGRATIONS: list[Migration] = [
    chained_table("watch_rounds", {"worktree": str, "every": float, "receivers": str}, indexed=["worktree"]),
    chained_table(
        "alerts",
        {"worktree": str, "receiver": str, "kind": str, "subject": str, "state": str, "severity": str, "text": str},
    ),
    added_index("alerts", "worktree", "receiver", "kind", "subject"),
    chained_table(
        "deliveries",
        {
            "worktree": str,
            "receiver": str,
            "label": str,
            "status": str,
            "notice": int,
            "reason": str,
            "failures": int,
            "since": str,
        },
        indexed=["receiver"],
    ),
    added_index("deliveries", "worktree", "receiver"),
]
