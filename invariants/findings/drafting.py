"""Start a finding, and its invariant, from a refuted verification."""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hmas.harness.claims.model import Status
from hmas.harness.errors import InputError
from hmas.harness.ladder import history
from hmas.harness.ladder.verification import JudgedClaim, Receipt, Verdict, Verification
from hmas.harness.store.store import Store
from hmas.harness.suites.layout import from_root
from hmas.harness.text import MEGABYTE, read_text, shortened
from hmas.invariants.project import Project

_MOST_TESTS = 20
_LINES_OF_EVIDENCE = 5
_LONGEST_TITLE = 120


@dataclass(frozen=True)
class Draft:
    receipt: Receipt
    title: str
    details: str
    invariant: dict[str, Any] | None
    """Its keys; None if what was refuted leaves nothing that a check could watch."""


def draft_from(project: Project, receipt: str) -> Draft:
    """`receipt` is a verification's number, its chain head, or a file with its JSON. The store's record is used."""
    verification, tests = history.recall(project.store, _number(project, receipt))
    number = verification.receipt.id or 0
    if verification.verdict is not Verdict.REFUTED:
        raise InputError(
            f"Verification {number} is {verification.verdict}, not refuted. See `hmas log --verdict refuted`."
        )
    refuted = [claim for claim in verification.claims if claim.status is Status.REFUTED]
    keys = _of_failures(project, verification, tests) or next(filter(None, map(_of_claim, refuted)), None)
    failed = [id for outcomes in tests.values() for id, outcome in outcomes.items() if outcome == "failed"]
    return Draft(verification.receipt, shortened(_title(refuted, failed), _LONGEST_TITLE), _details(refuted), keys)


def _title(refuted: list[JudgedClaim], failed: list[str]) -> str:
    """What is wrong with the code, since it becomes the invariant's reason."""
    if not failed:
        claim = next(filter(_of_claim, refuted), refuted[0])
        return f'Reported "{shortened(claim.quote, 60).rstrip(".")}", but {claim.found}' if claim.quote else claim.found
    causes = dict(line.partition(": ")[::2] for claim in refuted for line in claim.evidence)
    test = next((id for id in failed if id in causes), failed[0])
    fails = "fails" if len(failed) == 1 else f"and {len(failed) - 1:,} more fail"
    return f"{test.rpartition('::')[2]} {fails}: {causes.get(test, '')}".removesuffix(": ")


def _details(refuted: list[JudgedClaim]) -> str:
    """One failing test often refutes several claims, and one sentence often makes several."""
    quotes: dict[str, list[str]] = {}
    for claim in refuted:
        quotes.setdefault(claim.quote and f'"{claim.quote}"', []).extend(
            [f"  {claim.found}", *(f"    {line}" for line in claim.evidence[:_LINES_OF_EVIDENCE])]
        )
    lines = (line for quote, found in quotes.items() for line in (quote, *found) if line)
    return "".join(f"{line}\n" for line in dict.fromkeys(lines))


def _number(project: Project, receipt: str) -> int:
    if number := re.fullmatch(r"#?0*([1-9][0-9]{0,6})", receipt) if len(receipt) < 8 else None:
        return int(number[1])
    head = receipt
    if not re.fullmatch(r"[0-9a-f]{8,64}", receipt):
        try:
            head = str(json.loads(read_text(Path(receipt), what="receipt", limit=64 * MEGABYTE))["receipt"]["head"])
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"{receipt}: this is not the output of `hmas verify --json`.") from None
    with Store.open_for_reading(project.store) as store:
        query = "SELECT row_id FROM chain WHERE table_name = 'verifications' AND substr(hash, 1, ?) = ?"
        for (number,) in store.rows(query, [len(head), head]):
            return int(number)
    raise InputError(f"{receipt}: this store has no such verification. `hmas log` lists them.")


def _of_failures(project: Project, verification: Verification, tests: dict[str, Any]) -> dict[str, Any] | None:
    suites = {suite.name: suite for suite in project.suites}
    for run in verification.suites:
        suite = suites.get(run["name"])
        if suite is None or run["status"] not in {"failed", "broken"}:
            continue
        failed = [id for id, outcome in tests.get(suite.name, {}).items() if outcome == "failed"]
        if suite.runner == "pytest" and failed:
            return {"kind": "pytest", "tests": list(dict.fromkeys(id.partition("[")[0] for id in failed))[:_MOST_TESTS]}
        return {"kind": "command", "command": from_root(suite.command, suite.folder)}
    return None


def _of_claim(claim: JudgedClaim) -> dict[str, Any] | None:
    """A report's words stay data: they are quoted, and never taken for a command."""
    path, name = claim.details.get("path"), claim.details.get("name")
    if path and claim.kind in {"file_created", "file_deleted"}:
        test = "-s" if claim.kind == "file_created" else "! -e"
        return {"kind": "command", "command": f"test {test} {shlex.quote(path)}"}
    if path and name and claim.kind in {"symbol_added", "symbol_removed"}:
        kind = "require" if claim.kind == "symbol_added" else "forbid"
        return {"kind": kind, "pattern": rf"\b{re.escape(name)}\b", "files": [path]}
    return None
