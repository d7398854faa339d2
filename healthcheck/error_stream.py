"""The one error stream, grouped by cause."""

import sqlite3
from datetime import timedelta
from typing import Any

from hmas.harness.monitoring.facts import Checkup
from hmas.harness.store.chain import timestamp
from hmas.harness.text import shortened


def error_groups(checkup: Checkup, *, component: str | None, since: timedelta | None, limit: int) -> dict[str, Any]:
    """The most frequent causes, each with the words and the details of its last error."""
    groups = checkup.rows(
        "SELECT component, cause, count(*) AS count, min(at) AS first_at, max(id) AS last FROM errors "
        "WHERE at > ?1 AND (?2 IS NULL OR component = ?2) GROUP BY component, cause ORDER BY count DESC, last DESC",
        [timestamp(checkup.now - since) if since else "", component],
    )
    shown = []
    for group in groups[:limit]:
        (last,) = checkup.rows("SELECT * FROM errors WHERE id = ?", [group["last"]])
        counted = {key: group[key] for key in ("component", "cause", "count", "first_at")}
        shown.append(counted | {"last_at": last["at"], **_payload(checkup, last)})
    return {"total": sum(group["count"] for group in groups), "causes": len(groups), "errors": shown}


def error_message(checkup: Checkup, error: sqlite3.Row) -> str:
    return shortened(_payload(checkup, error)["message"], 160)


def _payload(checkup: Checkup, error: sqlite3.Row) -> dict[str, str]:
    return checkup.document(error["payload"]) or {"message": error["cause"], "details": ""}
