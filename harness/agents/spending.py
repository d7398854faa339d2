"""What was spent, and on what. Amounts are sums of the same charges that the budgets count."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from hmas.harness.agents.purse import NANOS, Purse
from hmas.harness.store.chain import timestamp
from hmas.harness.store.store import Store

Grouping = Literal["agent", "seat", "day", "run"]

_CALLS = """
    SELECT {key} AS name, sum(status != 'refused') AS calls, sum(status IN ('error', 'invalid')) AS failures,
        sum(status = 'refused') AS refused, coalesce(sum(input_tokens), 0) AS input_tokens,
        coalesce(sum(output_tokens), 0) AS output_tokens, total(cost) AS cost, total(cost * estimated) AS estimated,
        coalesce(sum(problem LIKE 'it wrote % above the cap of %'), 0) AS above_cap
    FROM calls WHERE at >= ? GROUP BY 1
"""
_IS_OPEN = "charges.settles IS NULL AND NOT EXISTS (SELECT 1 FROM charges AS later WHERE later.settles = charges.id)"
_CHARGES = f"""
    SELECT {{key}} AS name, sum(charges.nanos) AS nanos, sum(charges.nanos * ({_IS_OPEN})) AS reserved
    FROM charges JOIN charges AS held ON held.id = coalesce(charges.settles, charges.id) WHERE held.at >= ? GROUP BY 1
"""
_OPEN = f"SELECT * FROM charges WHERE {_IS_OPEN} AND at >= ? ORDER BY id"


@dataclass
class Row:
    name: str | None
    calls: int = 0
    failures: int = 0
    refused: int = 0
    """Never made, for want of budget."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    estimated: float = 0.0
    """The part of `cost` that is the worst case of calls which gave no usage."""
    reserved: float = 0.0
    """The part of `cost` that is the worst case of calls which have not ended."""
    above_cap: int = 0


@dataclass(frozen=True)
class BudgetUse:
    owner: str
    period: str
    limit: float
    spent: float | None
    left: float | None
    """Both are None for the budget of a run, unless one is named."""


@dataclass(frozen=True)
class OpenReservation:
    at: str
    agent: str
    run: str
    amount: float


@dataclass(frozen=True)
class Spending:
    total: float
    """Of the rows."""
    day: float
    month: float
    budgets: list[BudgetUse]
    reservations: list[OpenReservation]
    by: Grouping
    rows: list[Row]
    calls: list[dict[str, Any]]


def spending(
    purses: Sequence[Purse], *, by: Grouping = "agent", since: datetime | None = None, last: int = 0, run: str = ""
) -> Spending:
    """Of the project, whose purse is the first. `last` is how many calls to list, newest first."""
    project, start = purses[0], timestamp(since) if since else ""
    with Store.open_for_reading(project.folder) as store, store.database.transaction(write=False):
        charges = store.rows(_CHARGES.format(key="NULL" if by == "seat" else f"charges.{by}"), [start])
        rows = _rows(store.rows(_CALLS.format(key="substr(at, 1, 10)" if by == "day" else by), [start]), charges, by)
        reservations = [
            OpenReservation(row["at"], row["agent"], row["run"], row["nanos"] / NANOS)
            for row in store.rows(_OPEN, [start])
        ]
        calls = store.rows("SELECT * FROM calls WHERE at >= ? ORDER BY id DESC LIMIT ?", [start, last]) if last else []
    return Spending(
        total=sum(row["nanos"] for row in charges) / NANOS,
        day=project.spent("day"),
        month=project.spent("month"),
        budgets=[use for purse in purses for use in _uses(purse, run)],
        reservations=reservations,
        by=by,
        rows=rows,
        calls=[dict(call) | {"estimated": bool(call["estimated"])} for call in calls],
    )


def _rows(calls: list[sqlite3.Row], charges: list[sqlite3.Row], by: Grouping) -> list[Row]:
    rows = {tally["name"]: Row(**dict(tally)) for tally in calls}
    # A charge has no seat, so there the calls' own costs are added up.
    for row in rows.values():
        row.cost, row.estimated = round(row.cost, 9) if by == "seat" else 0.0, round(row.estimated, 9)
    for charge in charges:
        if nanos := charge["reserved" if by == "seat" else "nanos"]:
            row = rows.setdefault(charge["name"], Row(charge["name"]))
            row.cost, row.reserved = round(row.cost + nanos / NANOS, 9), charge["reserved"] / NANOS
    by_name = sorted(rows.values(), key=lambda row: row.name or "")
    return by_name if by == "day" else sorted(by_name, key=lambda row: (-row.cost, -row.calls))


def _uses(purse: Purse, run: str) -> Iterator[BudgetUse]:
    for period, limit in purse.limits.items():
        spent = purse.spent(period, run=run) if run or period != "run" else None
        left = None if spent is None else round(max(limit - spent, 0.0), 9)
        yield BudgetUse(purse.owner.removesuffix("'s"), period, limit, spent, left)
