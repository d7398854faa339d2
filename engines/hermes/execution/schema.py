"""Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, chained_table

MIGRATIONS: list[Migration] = [
    chained_table(
        "venue_orders", {"key": str, "proposal": int, "venue": str, "gates": str, "document": str}, indexed=["key"]
    ),
    chained_table("order_reports", {"key": str, "status": str, "reason": str, "document": str}, indexed=["key"]),
    chained_table("breaker_events", {"event": str, "reason": str, "signer": str, "signed_at": str, "signature": str}),
    chained_table("paper_venue", {"key": str, "status": str, "document": str}, indexed=["key"]),
]
