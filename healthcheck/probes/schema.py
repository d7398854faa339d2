"""Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, added_index, chained_table

MIGRATIONS: list[Migration] = [
    chained_table(
        "probe_results",
        {"probe": str, "version": str, "worktree": str, "status": str, "cause": str, "since": str, "seconds": float},
    ),
    added_index("probe_results", "probe", "worktree"),
]
