"""Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, added_index, chained_table

MIGRATIONS: list[Migration] = [
    chained_table(
        "forecasts",
        {"subject": str, "role": str, "forecaster": str, "model": str, "task": str, "p": float},
        indexed=["subject"],
    ),
    added_index("forecasts", "role", "model"),
    chained_table("outcomes", {"subject": str, "result": str, "source": str, "note": str}, indexed=["subject"]),
    added_index("verifications", "tree", "base", "author"),
]
