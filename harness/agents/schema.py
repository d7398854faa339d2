"""Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, added_index, chained_table

MIGRATIONS: list[Migration] = [
    chained_table(
        "calls",
        {
            "run": str,
            "seat": str,
            "agent": str,
            "kind": str,
            "model": str,
            "build": str,
            "tier": int,
            "status": str,
            "problem": str,
            "input_tokens": int,
            "output_tokens": int,
            "cost": float,
            "estimated": int,
            "seconds": float,
            "payload": str,
        },
        indexed=["at"],
    ),
    chained_table("charges", {"day": str, "run": str, "agent": str, "nanos": int, "settles": int}, indexed=["settles"]),
    added_index("charges", "day", "nanos"),
    added_index("charges", "run", "nanos"),
    chained_table(
        "seat_changes",
        {"seat": str, "holders": str, "event": str, "previous": int, "reason": str, "changed_by": str},
        indexed=["seat"],
    ),
]
