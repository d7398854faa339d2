"""Put what a run or a transcript showed into words."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import Ruling, worst
from hmas.harness.claims.runs import Runs
from hmas.harness.suites.model import SuiteRun, TestResult

if TYPE_CHECKING:
    from hmas.harness.transcripts.proof import Sighting

MOST_LINES = 10


def run_line(run: SuiteRun) -> str:
    return f"{run.suite.name}: {run.summary}"


def describe_failures(runs: Runs, run: SuiteRun, failures: list[TestResult]) -> list[str]:
    """A line for each failure, which says whether it is older than the change; else the end of the output."""
    lines = []
    for test in failures[:MOST_LINES]:
        age = " (it failed at the base too)" if runs.failed_at_base(run.suite, test) else ""
        cause = test.message.strip().partition("\n")[0][:160]
        lines.append(f"{test.id}{age}{': ' * bool(cause)}{cause}")
    if len(failures) > MOST_LINES:
        lines.append(f"and {len(failures) - MOST_LINES} more")
    return lines or last_lines(run.output)


def last_lines(output: str) -> list[str]:
    return [line[:200] for line in output.splitlines() if line.strip()][-MOST_LINES:]


def latest_sightings(evidence: Evidence, purpose: str, *, narrow: bool, command: str | None) -> list["Sighting"]:
    """The last run of each tool in the transcript that bears on a claim."""
    if evidence.transcript is None:
        return []
    from hmas.harness.transcripts.proof import Purpose, sightings

    seen = sightings(evidence.transcript, Purpose(purpose))
    if command:
        seen = [one for one in seen if command in one.command.text or one.invocation in command] or seen
    latest = {(one.tool, one.folder): one for one in seen}
    if not narrow:
        # A passing run of one file does not make up for a failing run of the whole suite.
        latest |= {
            (one.tool, one.folder): one for one in seen if not one.narrowed and not one.stale and one.passed is False
        }
        latest |= {(one.tool, one.folder): one for one in seen[-1:] if not one.narrowed}
    in_order = sorted(latest.values(), key=lambda one: one.command.step)
    return [one for one in in_order if not one.stale] or in_order[-1:]


def from_transcript(evidence: Evidence, purpose: str, *, narrow: bool = False, command: str | None = None) -> Ruling:
    """Rule on a claim that a run went well, where HMAS cannot make the run itself."""
    why_not = evidence.why_nothing_runs or f"the project has no {purpose} command"
    if evidence.transcript is None:
        return Ruling.unverified(why_not)
    seen = latest_sightings(evidence, purpose, narrow=narrow, command=command)
    if not seen:
        return Ruling.unverified(f"the transcript shows no {purpose} run, and {why_not}")
    return worst(_rule_on_sightings(seen))


def _rule_on_sightings(seen: Iterable["Sighting"]) -> Iterable[Ruling]:
    for one in seen:
        found = f"in the transcript, `{one.invocation}`: {one.why}"
        if one.passed is None:
            yield Ruling.unverified(found)
        else:
            yield (
                Ruling.verified(found) if one.passed else Ruling.refuted(found, evidence=last_lines(one.command.output))
            )
