"""How the invariants and the findings stand, by this worktree's last results."""

import functools
import sqlite3
from collections.abc import Callable, Iterator
from datetime import UTC, date

from hmas.harness.git.change import Base, Change
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.text import plural
from hmas.healthcheck.settings import thresholds
from hmas.invariants.overview import FindingOverview, InvariantOverview, overview
from hmas.invariants.schema import LATEST_RESULTS

_LAST_DAYS_OF_A_WAIVER = 7
_RED = {"fail", "waived"}
_WITH_KEPT_WORK = "SELECT finding FROM finding_events JOIN refuted_work USING (verification) WHERE verification > 0"


def _read(checkup: Checkup) -> Iterator[Fact]:
    if checkup.repository is None:
        return
    rules = overview(checkup.repository)
    invariants = {each["id"]: each for each in rules["invariants"]}
    checkup.count(len(invariants), "invariant")
    checkup.count(len(rules["findings"]), "finding")
    for problem in rules["malformed_invariants"]:
        yield Fact("invariant-malformed", problem.partition(":")[0], Severity.ERROR, problem, "hmas check")
    for problem in rules["malformed_findings"]:
        yield Fact("finding-malformed", problem.partition(":")[0], Severity.WARNING, problem, "hmas finding list")
    latest = (row for id in invariants for row in checkup.rows(LATEST_RESULTS, [id, checkup.worktree, 1]))
    results = {row["invariant"]: row for row in filter(checkup.is_from_here, latest)}
    found_in = functools.cache(functools.partial(_found_in, checkup))
    for id, invariant in invariants.items():
        yield from _result(checkup, invariant, results.get(id), rules["code"], found_in)
        yield from _waiver(checkup, invariant)
    for finding in rules["findings"]:
        guard = finding["guard"] or ""
        yield from _finding(checkup, finding, invariants.get(guard), results.get(guard))
    from_reports = {finding for (finding,) in checkup.rows(_WITH_KEPT_WORK)}
    for id, invariant in invariants.items():
        yield from _proof(invariant, has_kept_work=id in from_reports)


def _result(
    checkup: Checkup,
    invariant: InvariantOverview,
    last: sqlite3.Row | None,
    code: str,
    found_in: Callable[[str], dict[str, str]],
) -> Iterator[Fact]:
    id, check = invariant["id"], f"hmas check {invariant['id']}"
    crowd, check_all = (
        ("local invariants", "hmas check --local") if invariant["local"] else ("invariants", "hmas check")
    )
    if last is None:
        text = f"Invariant {id} has never run in this worktree."
        yield Fact("invariant-never-run", id, Severity.WARNING, text, check, f"{crowd} have never run here", check_all)
        return
    changed = (
        "the code has changed" if last["tree"] != code else "it was edited" * (last["version"] != invariant["version"])
    )
    when = checkup.ago(last["at"]) + (changed and f", and {changed} since")
    if last["status"] != "pass" and not _is_waived(checkup, invariant):
        kind, state = ("red", "was red") if last["status"] in _RED else ("undecided", "could not be decided")
        found = found_in(last["payload"]).get(id, "")
        yield Fact(
            f"invariant-{kind}", id, Severity.ERROR, f"Invariant {id} {state} {when}{found and f': {found}'}.", check
        )
    elif changed or (invariant["looks_at_the_machine"] and checkup.age(last["at"]) > thresholds(checkup).recent):
        text = f"Invariant {id} is stale: it last ran {when}."
        yield Fact("invariant-stale", id, Severity.WARNING, text, check, f"{crowd} have stale results", check_all)


def _found_in(checkup: Checkup, payload: str) -> dict[str, str]:
    """What each invariant saw in one run."""
    found = {}
    for result in checkup.document(payload).get("invariants", ()):
        places = [
            ":".join(str(first[key]) for key in ("path", "line") if first[key]) for first in result["violations"][:1]
        ]
        found[result["id"]] = ", at ".join(filter(None, [result["found"].rstrip("."), *places]))
    return found


def _days_until(checkup: Checkup, day: str) -> int:
    return (date.fromisoformat(day) - checkup.now.astimezone(UTC).date()).days


def _is_waived(checkup: Checkup, invariant: InvariantOverview) -> bool:
    return invariant["waived_until"] is not None and _days_until(checkup, invariant["waived_until"]) >= 0


def _waiver(checkup: Checkup, invariant: InvariantOverview) -> Iterator[Fact]:
    id, until = invariant["id"], invariant["waived_until"]
    if until and 0 <= (days := _days_until(checkup, until)) <= _LAST_DAYS_OF_A_WAIVER:
        when = f"in {plural(days, 'day')}" if days else "today"
        text = f"The waiver of {id} ends {when}, on {until}: {invariant['waiver_reason']}"
        yield Fact("waiver-ending", id, Severity.WARNING, text, f"hmas invariant show {id}")


def _proof(invariant: InvariantOverview, *, has_kept_work: bool) -> Iterator[Fact]:
    id, prove, listing = invariant["id"], f"hmas invariant prove {invariant['id']}", "hmas invariant list"
    if invariant["proof"] == "unproven":
        text = f"Invariant {id} is unproven: no fault has been shown to fail it."
        mend = prove if has_kept_work else f"{prove} --bad REV"
        yield Fact("invariant-unproven", id, Severity.WARNING, text, mend, "invariants are unproven", listing)
    elif invariant["proof"] == "stale":
        text = f"The proof of {id} is stale: its check has changed since."
        yield Fact("invariant-stale-proof", id, Severity.WARNING, text, prove, "proofs are stale", listing)


def _finding(
    checkup: Checkup, finding: FindingOverview, guard: InvariantOverview | None, last: sqlite3.Row | None
) -> Iterator[Fact]:
    id, show = finding["id"], f"hmas finding show {finding['id']}"
    if finding["is_open"]:
        days = -_days_until(checkup, finding["opened"]) if finding["opened"] else 0
        why = finding["why_open"] or f"for {plural(days, 'day')}" * (days > 0)
        text = f"Finding {id} is open{why and f' ({why})'}: {finding['title']}"
        yield Fact("finding-open", id, Severity.WARNING, text, show)
    elif guard and last and last["status"] in _RED:
        text = f"Finding {id} has regressed ({guard['id']} was red {checkup.ago(last['at'])}): {finding['title']}"
        yield Fact(
            "finding-regressed", id, Severity.WARNING if _is_waived(checkup, guard) else Severity.ERROR, text, show
        )


def _refresh(checkup: Checkup) -> None:
    from hmas.invariants.gate import run_gate
    from hmas.invariants.project import Project
    from hmas.invariants.runner import Runner

    # A malformed invariant stops them all, and is a fact of its own.
    if checkup.repository and not overview(checkup.repository)["malformed_invariants"]:
        change = Change.since(checkup.repository, Base(checkup.repository.head, "HEAD"))
        project = Project.of(change, checkup.config, has_base=False, store=checkup.store_folder)
        run_gate(Runner(project), local=True)


source = FactSource(_read, _refresh)
