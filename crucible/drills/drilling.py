"""A drill, from its start to its record."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from hmas.crucible.candidates import Candidate
from hmas.crucible.drills import findings, records
from hmas.crucible.drills.course import Course
from hmas.crucible.drills.model import Drill, DrilledStep, Mode
from hmas.crucible.drills.run import Run, Terms
from hmas.crucible.runbooks.model import Runbook, Step
from hmas.crucible.runbooks.rehearsal import Rehearsal, prove
from hmas.crucible.runbooks.scratch import Scratches
from hmas.crucible.runbooks.walk import SetUpError
from hmas.harness.agents.inventory import callable_agent
from hmas.harness.agents.model import AgentError, Flooded, InvalidReply, Message, Reply, Request
from hmas.harness.agents.router import Router
from hmas.harness.errors import GitError, InputError, StoreError
from hmas.harness.gates import GateResult, GateStatus, conjunction
from hmas.harness.sandbox.box import SandboxError

_SEAT = "operator"
_SAMPLING = 0.7
_LONGEST_REPLY = 100_000


@dataclass(frozen=True, kw_only=True)
class DrillOptions:
    """Those of `hmas drill run`."""

    guided: bool = False
    repeats: int = 1
    commands: int = 8
    temperature: float | None = None
    record: bool = False
    sandbox: bool = True

    def __post_init__(self) -> None:
        if self.repeats < 1 or self.commands < 1:
            raise InputError("--repeat and --commands must be at least 1.")
        if self.temperature is not None and not 0 <= self.temperature <= 2:
            raise InputError(f"--temperature {self.temperature:g}: give a number from 0 to 2.")


def drill(
    runbook: Runbook,
    operator: str,
    router: Router,
    options: DrillOptions | None = None,
    *,
    progress: Callable[[str], None] = lambda _: None,
) -> Drill:
    """Have the agent `operator` follow `runbook` in a scratch project, and record how it went, or how far it got."""
    options = options or DrillOptions()
    candidate = _operator_named(operator, router, options)
    if options.record:
        findings.require_a_project(router.folder)
    scratches = Scratches(runbook, router.folder, sandbox=options.sandbox)
    with records.open_log(router) as log:
        terms = Terms(
            runbook=runbook,
            rehearsal=prove(scratches, lambda text: progress(f"Checking the runbook. {text}")),
            ask=functools.partial(_ask, router, candidate),
            mode=Mode.GUIDED if options.guided else Mode.UNGUIDED,
            commands=options.commands,
            progress=progress,
        )
        runs: list[Run] = []

        def so_far(**remarks: Any) -> Drill:
            return records.redacted(replace(_summary(runs, terms, candidate, options), **remarks), router.redactor)

        try:
            problem = _make_runs(runs, terms, scratches, options.repeats)
        except KeyboardInterrupt:
            if any(run.results for run in runs):
                log.add(so_far(notes=("It was interrupted.",)), runbook)
            raise
        done = so_far(problem=problem)
        return log.add(findings.recorded(done, runbook, router.folder) if options.record else done, runbook)


def _summary(runs: Sequence[Run], terms: Terms, operator: Candidate, options: DrillOptions) -> Drill:
    steps = tuple(_tallied(step, runs, wanted=options.repeats) for step in terms.runbook.steps)
    return Drill(
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        runbook=terms.runbook.name,
        operator=operator.name,
        mode=terms.mode,
        temperature=operator.temperature,
        runs=options.repeats,
        verdict=conjunction(GateResult(step.status, "") for step in steps).status,
        steps=steps,
        gaps=tuple(gap for run in runs for gap in run.gaps),
        reports=tuple(run.report for run in runs if run.report),
    )


def _operator_named(name: str, router: Router, options: DrillOptions) -> Candidate:
    settings = callable_agent(router, name).settings
    if settings.relay:
        raise InputError(
            f"{name} is a coding agent, with a shell of its own. An operator only replies: try {settings.relay}."
        )
    # Greedy runs would all be the same run.
    samples = options.repeats > 1 and options.temperature is None and "temperature" not in settings.options
    return Candidate.named(name, router, temperature=_SAMPLING if samples else options.temperature)


def _ask(router: Router, operator: Candidate, messages: tuple[Message, ...]) -> Reply:
    try:
        reply = router.ask(operator.spec, Request(messages, temperature=operator.temperature), seat=_SEAT).reply
    except InvalidReply as error:
        return Reply("", finish="length" if isinstance(error, Flooded) else "stop")
    return replace(reply, text=reply.text[:1000], finish="length") if len(reply.text) > _LONGEST_REPLY else reply


def _make_runs(runs: list[Run], terms: Terms, scratches: Scratches, count: int) -> str | None:
    """Adds each to `runs` as it begins. Returns what ended one early, which is no fault of the operator's."""
    if flaw := _flaw_in(terms.rehearsal):
        return flaw
    problem = None
    for number in range(1, count + 1):
        label = f"Run {number} of {count}. " * (count > 1)
        with Course(scratches) as course:
            runs.append(Run(number, replace(terms, progress=functools.partial(_labelled, terms, label)), course))
            try:
                runs[-1].go()
            except SetUpError as error:
                problem = label + str(error)
            except (AgentError, SandboxError, GitError, StoreError, OSError) as error:  # Or the disk has filled.
                return label + str(error)
    return problem


def _labelled(terms: Terms, label: str, text: str) -> None:
    terms.progress(label + text)


def _flaw_in(rehearsal: Rehearsal) -> str | None:
    """A reference command that fails is for the drill to show. A broken set-up or check is not."""
    for step in rehearsal.steps:
        if step.status is GateStatus.FAIL and not step.fails_before:
            return "\n  ".join((f"Step {step.number} cannot be drilled: {step.found}.", *step.evidence))
    return None


def _tallied(step: Step, runs: Sequence[Run], *, wanted: int) -> DrilledStep:
    results = [run.results[step.number - 1] for run in runs if len(run.results) >= step.number]
    results += [GateResult.undecided("the run ended before it was decided")] * (wanted - len(results))
    decided = [result for result in results if result.status is not GateStatus.UNDECIDED]
    passed = sum(result.status is GateStatus.PASS for result in decided)
    return DrilledStep(
        number=step.number,
        id=step.id,
        title=step.title,
        status=conjunction(results).status,
        passed=passed,
        decided=len(decided),
        pass_rate=passed / len(decided) if decided else None,
        found=next((result.reason for result in results if result.status is GateStatus.UNDECIDED), ""),
    )
