"""Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, chained_table

MIGRATIONS: list[Migration] = [
    chained_table("bakeoffs", {"terms": str, "run": str, "rule": str}, indexed=["terms"]),
    chained_table("bakeoff_tasks", {"bakeoff": int, "batteries": str, "units": str}, indexed=["bakeoff"]),
    chained_table("fresh_starts", {"bakeoff": int, "fingerprint": str}, indexed=["fingerprint"]),
    chained_table(
        "tries",
        {"bakeoff": int, "pair": str, "challenger": str, "seat": str, "number": int, "level": float},
        indexed=["pair"],
    ),
    chained_table(
        "attempts",
        {
            "bakeoff": int,
            "key": str,
            "battery": str,
            "task": str,
            "candidate": str,
            "repeat": int,
            "outcome": str,
            "reason": str,
            "build": str,
            "cost": float,
            "seconds": float,
            "payload": str,
        },
        indexed=["key", "bakeoff"],
    ),
    chained_table("saved_steps", {"bakeoff": int, "key": str, "step": int, "payload": str}, indexed=["key"]),
    chained_table("exposures", {"run": str, "reservations": str, "amount": float}, indexed=["run"]),
    chained_table(
        "decisions",
        {
            "bakeoff": int,
            "seat": str,
            "incumbent": str,
            "challenger": str,
            "decision": str,
            "reason": str,
            "gap": float,
            "low": float,
            "high": float,
            "level": float,
            "tasks_used": int,
            "tasks_paired": int,
            "tasks_missing": int,
            "incumbent_hard_fails": int,
            "challenger_hard_fails": int,
            "payload": str,
        },
        indexed=["bakeoff"],
    ),
]
