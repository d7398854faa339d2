"""Stores made by these migrations exist: add to the list, and never edit it."""

from hmas.harness.store.migrations import Migration, chained_table

MIGRATIONS: list[Migration] = [
    chained_table("hermes_runs", {"underlying": str, "brief": str}),
    chained_table("hermes_steps", {"run": int, "stage": str, "summary": str, "output": str}, indexed=["run"]),
    chained_table("hermes_calls", {"run": int, "stage": str, "author": str, "reply": str}, indexed=["run"]),
    chained_table("playbooks", {"name": str, "definition": str, "author": str}, indexed=["name"]),
    chained_table(
        "proposals",
        {"run": int, "kind": str, "subject": str, "book": str, "expires": str, "hash": str, "document": str},
        indexed=["run"],
    ),
    chained_table(
        "proposal_decisions",
        {"proposal": int, "decision": str, "summary": str, "signer": str, "signed_at": str, "signature": str},
        indexed=["proposal"],
    ),
    chained_table(
        "journal_entries",
        {"proposal": int, "playbook": str, "event": str, "profit": float, "entry": str},
        indexed=["proposal"],
    ),
    chained_table(
        "playbook_outcomes",
        {"playbook": str, "proposal": int, "journal_entry": int, "profit": float, "expected": float, "verdict": str},
        indexed=["playbook", "journal_entry"],
    ),
]
