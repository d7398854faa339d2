"""Approval, execute, journal and feedback."""

from hmas.engines.hermes.approval import decision_on, is_used, withdraw
from hmas.engines.hermes.execution import executor
from hmas.engines.hermes.execution.breaker import Halted
from hmas.engines.hermes.feedback import record_outcomes
from hmas.engines.hermes.journal import write_journal
from hmas.engines.hermes.loop.model import Proposed, Step
from hmas.engines.hermes.loop.run import Run, Waiting
from hmas.engines.hermes.proposals import filed
from hmas.harness.gates import GateStatus
from hmas.harness.text import plural


def approval(run: Run) -> Proposed:
    if (id := run.output("propose", Proposed).proposal) is None:
        return Proposed(summary="nothing to approve")
    proposal = filed(run.hermes.store, id)
    if is_used(run.hermes, proposal):
        return Proposed(summary="it was approved, and has become an order", proposal=id)
    if (decision := decision_on(run.hermes, proposal)).status == "waiting":
        raise Waiting(f"{decision.words}: `hmas hermes approve {id}`, or `reject`")
    is_approved = decision.status == "approved"
    return Proposed(
        summary=decision.words,
        proposal=id if is_approved else None,
        status=GateStatus.PASS if is_approved else GateStatus.FAIL,
    )


def execute(run: Run) -> Step:
    if (id := run.output("approval", Proposed).proposal) is None:
        return Step(summary="nothing to execute")
    hermes, proposal = run.hermes, filed(run.hermes.store, id)
    if not is_used(hermes, proposal) and (decision := decision_on(hermes, proposal)).status != "approved":
        return Step(summary=f"no order: {decision.words}", status=GateStatus.FAIL)
    try:
        done = executor.execute(hermes, proposal)
    except (executor.SwitchedOff, Halted) as error:
        raise Waiting(str(error).rstrip(".")) from error
    if done.status == "refused":
        withdraw(hermes, proposal)
    if done.status == "working":
        raise Waiting("the order is working")
    summary = f"{done.status}{f': {done.reason}' * bool(done.reason)}"
    return Step(summary=summary, status=GateStatus.PASS if done.fills else GateStatus.FAIL)


def journal(run: Run) -> Step:
    new = write_journal(run.hermes)
    exits = [
        f"Proposal {each.proposal} made {each.profit:+,.2f} in {each.days_held:g} days." for each in new if each.exited
    ]
    return Step(
        summary=f"{plural(len(new) - len(exits), 'trade')} entered, and {len(exits)} exited", notes=tuple(exits)
    )


def feedback(run: Run) -> Step:
    found = record_outcomes(run.hermes)
    return Step(
        summary=f"{plural(len(found), 'playbook')} with closed trades" if found else "too early: no trade has closed",
        notes=tuple(f"{each.playbook}: {each.verdict}; {each.reason}" for each in found),
    )
