"""The store's own migrations. Stores made by them exist: add to the list, and never edit it."""

from typing import TYPE_CHECKING

from hmas.harness.store.migrations import Migration, added_index, chained_table, make_append_only

if TYPE_CHECKING:
    import sqlite_utils


def _chain(db: "sqlite_utils.Database") -> None:
    links = {"id": int, "table_name": str, "row_id": int, "artifacts": str, "hash": str}
    db.create_table("chain", links, pk="id").create_index(["table_name", "row_id"])
    db.create_table("chained_tables", {"id": int, "name": str}, pk="id")
    make_append_only(db, "chain")
    make_append_only(db, "chained_tables")


def _artifacts(db: "sqlite_utils.Database") -> None:
    held = {"digest": str, "size": int, "stored_at": str}
    db.create_table("artifacts", held, pk="digest").create_index(["stored_at"])
    # A running total, so that checking the cap costs the same in a store of any size.
    db.create_table("artifacts_total", {"size": int}).insert({"size": 0})
    for event, change in (("insert", "+ NEW.size"), ("delete", "- OLD.size")):
        db.execute(
            f"CREATE TRIGGER artifacts_total_{event} AFTER {event.upper()} ON artifacts "
            f"BEGIN UPDATE artifacts_total SET size = size {change}; END"
        )


MIGRATIONS: list[Migration] = [
    _chain,
    _artifacts,
    chained_table("removals", {"digest": str, "size": int, "reason": str}, indexed=["digest"]),
    chained_table(
        "verifications",
        {
            "verdict": str,
            "worktree": str,
            "base": str,
            "commit_id": str,
            "tree": str,
            "author": str,
            "task": str,
            "confidence": float,
            "payload": str,
        },
    ),
    chained_table("suite_runs", {"key": str, "worktree": str, "payload": str}, indexed=["key"]),
    added_index("verifications", "worktree", "verdict"),
    chained_table(
        "backups",
        {"event": str, "status": str, "path": str, "size": int, "made_at": str, "head": str, "problem": str},
    ),
    added_index("backups", "event", "status"),
]
