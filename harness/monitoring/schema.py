"""Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, added_index, chained_table

MIGRATIONS: list[Migration] = [
    chained_table(
        "beats",
        {
            "name": str,
            "event": str,
            "key": str,
            "run": int,
            "exit_status": int,
            "seconds": float,
            "host": str,
            "pid": int,
        },
    ),
    added_index("beats", "name", "event"),
    added_index("beats", "name", "key"),
    chained_table("signals", {"name": str, "value": str, "since": str, "repeats": int}, indexed=["name"]),
    chained_table("errors", {"component": str, "cause": str, "beat": int, "payload": str}, indexed=["at", "beat"]),
    chained_table("notices", {"kind": str, "subject": str, "text": str}),
    chained_table("gate_runs", {"gate": str, "status": str}),
    added_index("gate_runs", "gate", "status"),
]
