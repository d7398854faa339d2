"""Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, chained_table

MIGRATIONS: list[Migration] = [
    chained_table("reviews", {"key": str, "kind": str, "worktree": str, "payload": str}, indexed=["key"]),
    chained_table(
        "rulings",
        {
            "review": int,
            "key": str,
            "verdict": str,
            "reason": str,
            "decided_by": str,
            "signed_at": str,
            "signature": str,
        },
        indexed=["review", "key"],
    ),
]

IS_OPEN = "NOT EXISTS (SELECT 1 FROM rulings WHERE review = reviews.id)"
"""A condition on `reviews`."""
