"""The health check's tables. Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, chained_table

MIGRATIONS: list[Migration] = [
    chained_table("gate_proofs", {"gate": str, "status": str, "reason": str}, indexed=["gate"]),
]
