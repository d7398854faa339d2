"""How the invariants and the findings stand, by this worktree's last results."""

import functools
import json
import sqlite3
from collections.abc import Callable, Iterator
from datetime import UTC, date

from hmas.harness.errors import StoreError
from hmas.harness.git.change import Base, Change
from hmas.harness.git.tree import working_tree
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.text import plural
from hmas.healthcheck.settings import thresholds
from hmas.invariants import catalogue
from hmas.invariants.findings import model as findings
from hmas.invariants.findings.standing import State, standing_of
from hmas.invariants.model import Invariant
from hmas.invariants.project import Project
from hmas.invariants.results import ProofState, Status
from hmas.invariants.schema import LATEST_RESULTS

_LAST_DAYS_OF_A_WAIVER = 7


def _read(checkup: Checkup) -> Iterator[Fact]:
    if (project := _project(checkup)) is None:
        return
    invariants, problems = catalogue.read_leniently(project.tree)
    for problem in problems:
        yield Fact("invariant-malformed", problem.partition(":")[0], Severity.ERROR, problem, "hmas check")
    active = {id: each for id, each in invariants.items() if not each.retired}
    checkup.count(len(active), "invariant")
    results = {id: row for id in active for row in checkup.rows(LATEST_RESULTS, [id, checkup.worktree, 1])}
    found_in = functools.cache(functools.partial(_found_in, checkup))
    for id, invariant in active.items():
        yield from _result(checkup, project, invariant, results.get(id), found_in)
        yield from _waiver(checkup, invariant)
        yield from _proof(project, invariant)
    yield from _findings(checkup, project, invariants, results)


def _project(checkup: Checkup) -> Project | None:
    if checkup.repository is None:
        return None
    tree = working_tree(checkup.repository)
    unchanged = Change(checkup.repository, Base(None, "no change is judged"), tree, tree)
    return Project.of(unchanged, checkup.config, has_base=False, store=checkup.store_folder)


def _result(
    checkup: Checkup,
    project: Project,
    invariant: Invariant,
    last: sqlite3.Row | None,
    found_in: Callable[[str], dict[str, str]],
) -> Iterator[Fact]:
    id, check = invariant.id, f"hmas check {invariant.id}"
    if last is None:
        text = f"Invariant {id} has never run in this worktree."
        yield Fact("invariant-never-run", id, Severity.WARNING, text, check, *_crowd("have never run here", invariant))
        return
    ago, since = checkup.ago(last["at"]), _changed_since(project, invariant, last)
    if last["status"] != Status.PASS and not _is_waived(checkup, invariant):
        kind, state = (
            ("undecided", "could not be decided") if last["status"] == Status.UNDECIDED else ("red", "was red")
        )
        found = found_in(last["payload"]).get(id)
        text = f"Invariant {id} {state} {ago}{since}{f': {found}' if found else ''}."
        yield Fact(f"invariant-{kind}", id, Severity.ERROR, text, check)
        return
    looks_at_the_machine = invariant.local or not (invariant.cache and invariant.check.is_cacheable)
    if since or (looks_at_the_machine and checkup.age(last["at"]) > thresholds(checkup).recent):
        text = f"Invariant {id} is stale: it last ran {ago}{since}."
        yield Fact("invariant-stale", id, Severity.WARNING, text, check, *_crowd("have stale results", invariant))


def _crowd(words: str, invariant: Invariant) -> tuple[str, str]:
    return (
        (f"local invariants {words}", "hmas check --local")
        if invariant.local
        else (f"invariants {words}", "hmas check")
    )


def _changed_since(project: Project, invariant: Invariant, last: sqlite3.Row) -> str:
    if last["tree"] != project.code.digest:
        return ", and the code has changed since"
    return ", and it has been edited since" if last["version"] != invariant.version(project.tree) else ""


def _found_in(checkup: Checkup, payload: str) -> dict[str, str]:
    """What each invariant saw in one run, unless that has been pruned."""
    try:
        document = json.loads((checkup.store and checkup.store.artifact(payload)) or b"{}")
    except StoreError:
        return {}
    return {
        result["id"]: "".join(
            [
                result["found"].rstrip("."),
                *(f", at {first['path']}" for first in result["violations"][:1] if first["path"]),
            ]
        )
        for result in document.get("invariants", ())
    }


def _today(checkup: Checkup) -> date:
    return checkup.now.astimezone(UTC).date()


def _is_waived(checkup: Checkup, invariant: Invariant) -> bool:
    return invariant.waiver is not None and _today(checkup) <= invariant.waiver.until


def _waiver(checkup: Checkup, invariant: Invariant) -> Iterator[Fact]:
    if (waiver := invariant.waiver) and 0 <= (days := (waiver.until - _today(checkup)).days) <= _LAST_DAYS_OF_A_WAIVER:
        when = f"in {plural(days, 'day')}" if days else "today"
        text = f"The waiver of {invariant.id} ends {when}, on {waiver.until}: {waiver.reason}"
        yield Fact("waiver-ending", invariant.id, Severity.WARNING, text, f"hmas invariant show {invariant.id}")


def _proof(project: Project, invariant: Invariant) -> Iterator[Fact]:
    id, state, listing = invariant.id, invariant.proof_state(project.code), "hmas invariant list"
    if state is ProofState.UNPROVEN:
        text, mend = (
            f"Invariant {id} is unproven: it has never been seen to fail.",
            f"hmas invariant prove {id} --bad REV",
        )
        yield Fact("invariant-unproven", id, Severity.WARNING, text, mend, "invariants are unproven", listing)
    elif state is ProofState.STALE:
        text, mend = f"The proof of {id} is stale: its check has changed since.", f"hmas invariant prove {id}"
        yield Fact("invariant-stale-proof", id, Severity.WARNING, text, mend, "proofs are stale", listing)


def _findings(
    checkup: Checkup, project: Project, invariants: dict[str, Invariant], results: dict[str, sqlite3.Row]
) -> Iterator[Fact]:
    every, problems = findings.read_leniently(project.tree)
    checkup.count(len(every), "finding")
    for problem in problems:
        yield Fact("finding-malformed", problem.partition(":")[0], Severity.WARNING, problem, "hmas finding list")
    statuses = {id: (Status(row["status"]), checkup.ago(row["at"])) for id, row in results.items()}
    for id, finding in every.items():
        standing, show = standing_of(invariants, finding, statuses), f"hmas finding show {id}"
        if standing.state is State.REGRESSED and finding.closed:
            guard = invariants[finding.closed.invariant]
            severity = Severity.WARNING if _is_waived(checkup, guard) else Severity.ERROR
            text = f"Finding {id} has regressed ({guard.id} was red {statuses[guard.id][1]}): {finding.title}"
            yield Fact("finding-regressed", id, severity, text, show)
        elif standing.state is State.OPEN:
            days = finding.opened and (_today(checkup) - finding.opened).days
            why = standing.found or (f"for {plural(days, 'day')}" if days else "")
            yield Fact(
                "finding-open",
                id,
                Severity.WARNING,
                f"Finding {id} is open{why and f' ({why})'}: {finding.title}",
                show,
            )


def _refresh(checkup: Checkup) -> None:
    from hmas.invariants.gate import run_gate
    from hmas.invariants.runner import Runner

    # Malformed ones are facts of their own.
    if (project := _project(checkup)) and not catalogue.read_leniently(project.tree)[1]:
        run_gate(Runner(project), local=True)


source = FactSource(_read, _refresh)
