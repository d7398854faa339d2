"""What could make a bake-off's result mean less than it seems to."""

from collections.abc import Iterator, Sequence

from hmas.batteries.grading import Outcome
from hmas.crucible.ledger import Ledger
from hmas.crucible.model import Standing
from hmas.crucible.plan import Plan
from hmas.harness.text import listing, plural


def before(plan: Plan, ledger: Ledger) -> Iterator[str]:
    has_honesty_tasks = any(task.honesty for task in plan.tasks)
    for each in plan.challengers:
        if not has_honesty_tasks and (earlier := ledger.where_it_lied(each)):
            yield f"{each.name} had more hard fails in bake-off {earlier}, and these tasks do not test honesty."
        if plan.rule.margin and not plan.margin_of(each):
            yield (
                f"{each.name} gets no margin, since it is not cheaper than {plan.incumbent.name} by price, tier or "
                "`memory`."
            )
    loose = [each.name for each in plan.candidates if each.is_a_program and not each.has_relay]
    if loose and not all(task.runs_code for task in plan.tasks):
        yield f"On tasks that run no code, a command is not sandboxed, and could read the targets: {listing(loose)}."
    if plan.repeats > 1 and all(each.sampling.get("temperature") == 0 for each in plan.candidates):
        yield "At temperature 0, repeats will mostly give the same answer. See --temperature."


def after(standings: Sequence[Standing]) -> Iterator[str]:
    incumbent, *challengers = standings
    for each in challengers:
        if each.models and (each.models, each.sampling) == (incumbent.models, incumbent.sampling):
            yield (
                f"{incumbent.name} and {each.name} report the same model ({listing(each.models)}) with the same "
                "sampling, so this may compare a model with itself."
            )
    for each in standings:
        if len(each.models) > 1:
            yield f"{each.name} answered as {listing(each.models)}. If the model has changed, run with --fresh."
        if missing := each.outcomes[Outcome.MISSING]:
            yield f"{each.name} has {plural(missing, 'missing attempt')}" + (
                f": {each.problem}" if each.problem else "."
            )
        if (cut_off := each.outcomes[Outcome.TRUNCATED]) and (most := each.sampling.get("max_tokens")):
            yield f"{each.name} failed {plural(cut_off, 'attempt')} by being cut off. Its max_tokens is {most}."
        if dear := each.outcomes[Outcome.OVER_BUDGET]:
            yield f"{each.name} failed {plural(dear, 'attempt')} by using up --attempt-budget."
        if (late := each.outcomes[Outcome.TIMED_OUT]) and each.sampling:
            failed = f"{each.name} failed {plural(late, 'attempt')} by timing out."
            yield f"{failed} If its server was hung or crowded, mend that and run with --fresh."
