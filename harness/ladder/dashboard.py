"""The dashboard's page of reports: each claim beside its evidence."""

import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from hmas.harness.dashboard import ROWS_A_PAGE, Figures, Listing, Page, Section, Strips, Text, Visit, standing, when
from hmas.harness.errors import InputError
from hmas.harness.pages.table import Cell, Column, Link, Table
from hmas.harness.scoreboard.model import receipt_subject
from hmas.harness.text import shortened

_IN_THE_STRIP, _MOST_CLAIMS, _LONGEST_REPORT = 60, 500, 50_000


def _sections(visit: Visit) -> Iterator[Section]:
    if (id := visit.number("id")) is not None:
        yield from _report(visit, id)
        return
    results = visit.strip("verifications", "verdict", most=_IN_THE_STRIP, opens=_opened)
    yield Strips("", [(Cell("The latest, oldest first"), results)] if results else [])
    yield _listing(visit)


def _listing(visit: Visit) -> Listing:
    """With each report's first line, and only the columns that say something on this page."""
    rows = visit.latest("verifications", ROWS_A_PAGE, visit.number("before.verifications"))
    columns = [name for name in ("author", "task", "confidence") if any(row[name] is not None for row in rows)]
    columns += ["worktree"] * any(row["worktree"] not in {None, visit.checkup.worktree} for row in rows)
    listing = visit.listing("Verifications", "verifications", ["verdict", *columns], opens=_opened)
    cells = [
        [*shown[:2], _first_line(visit, row), *shown[2:]] for shown, row in zip(listing.table.rows, rows, strict=True)
    ]
    headings = [*listing.table.columns[:2], Column("Report", is_number=False), *listing.table.columns[2:]]
    return replace(listing, table=Table(headings, cells))


def _first_line(visit: Visit, row: sqlite3.Row) -> Cell:
    if not (document := visit.checkup.document(row["payload"])):
        return Cell("(details removed)", is_faint=True)
    return Cell(shortened(document["report"].lstrip().partition("\n")[0], 120) or "(no words)", link=_opened(row))


def _opened(row: sqlite3.Row) -> Link:
    return Link.to("reports", id=row["id"])


def _report(visit: Visit, id: int) -> Iterator[Section]:
    if not (row := visit.checkup.latest("verifications", id=id)):
        raise InputError("There is no such report.")
    document, record = visit.checkup.document(row["payload"]), Link.record("verifications", id)
    about = {
        "Author": Cell(row["author"] or "not named", row["task"] or ""),
        "Base": Cell((row["base"] or "none")[:7], link=record),
    }
    yield Figures(
        {
            "Verdict": standing(row["verdict"], link=record),
            "Receipt": Cell(f"#{id}", when(row["at"]), link=record),
            **about,
        }
    )
    if not document:
        yield Text("Claims", "The report and its evidence have been pruned or purged.")
    claims = document.get("claims", [])
    columns = [Column(name, is_number=False) for name in ("Status", "Claim", "Evidence")]
    rows = [
        [standing(each["status"], each["kind"].replace("_", " ")), Cell(each["quote"] or "(none)"), _evidence(each)]
        for each in claims[:_MOST_CLAIMS]
    ]
    yield Listing("Claims", Table(columns, rows, left_out=len(claims) - len(rows)), " ".join(document.get("notes", ())))
    gates = [[Cell(each["name"]), standing(each["status"]), Cell(each["reason"])] for each in document.get("gates", ())]
    yield Listing("Gates", Table([Column(name, is_number=False) for name in ("Gate", "Status", "Reason")], gates))
    yield visit.listing(
        "What came of it", "outcomes", ["result", "source", "note"], where={"subject": receipt_subject(id)}
    )
    yield Text("The report", document.get("report", "")[:_LONGEST_REPORT])


def _evidence(claim: Mapping[str, Any]) -> Cell:
    opinions = (
        f"{each['reviewer']}: {each['verdict']}. {each.get('reason', '')}" for each in claim.get("opinions", ())
    )
    command = [f"`{claim['command']}`"] if claim.get("command") else []
    return Cell(claim["found"] or "none", "\n".join([*claim["evidence"], *opinions, *command]))


page = Page(
    sections=_sections, empty="No report has been checked. Try `echo 'Done, all tests pass' | hmas verify -`.", rank=10
)
