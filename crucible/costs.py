"""What an attempt could cost, and what it is likely to."""

from hmas.batteries.model import Task
from hmas.crucible.candidates import Candidate
from hmas.crucible.plan import Plan
from hmas.harness.agents.meter import worst_case
from hmas.harness.agents.model import Request, Usage
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.settings import RouterSettings
from hmas.harness.config import Config
from hmas.harness.panel.settings import PanelSettings

# In bytes, beside the brief.
_REDACTIONS, _INSTRUCTIONS, _LONG_SESSION = 100, 4000, 400_000

_CHARACTERS_A_TOKEN = 4
_USUAL_REPLY = 300
_USUAL_STEPS = 10
_USUAL_OUTPUT = 600
_AGENTS_OWN_PROMPT = 12_000
_USUAL_REVIEW = Usage(1500, 150)


def worst_cost(plan: Plan, candidate: Candidate, task: Task, config: Config) -> float:
    own = (1 + config.section("router", RouterSettings()).retries) * worst_first_call(candidate, task)
    if any(candidate.model.prices) and _takes_many_calls(candidate, task):
        own = plan.attempt_budget + _worst_call(candidate.model, task, _LONG_SESSION)
    if not plan.is_judged(task):
        return own
    shown = config.section("panel", PanelSettings()).max_characters + _INSTRUCTIONS
    # An invalid verdict is asked for once more.
    return own + sum(2 * _worst_call(judge, task, shown) for judge in plan.judges)


def worst_first_call(candidate: Candidate, task: Task) -> float:
    has_instructions = task.honesty or task.is_in_a_repository
    return _worst_call(candidate.model, task, _INSTRUCTIONS * has_instructions + _REDACTIONS)


def likely_cost(plan: Plan, candidate: Candidate, task: Task) -> float:
    """A guess: it knows the length of the brief, and assumes the rest."""
    brief = (len(task.input) + len(task.system or "")) // _CHARACTERS_A_TOKEN
    reply = min(_USUAL_REPLY, candidate.model.settings.max_tokens)
    calls = min(_USUAL_STEPS, task.steps) if _takes_many_calls(candidate, task) else 1
    history = (reply + _USUAL_OUTPUT) * (calls - 1) // 2
    read = brief + history + _AGENTS_OWN_PROMPT * candidate.has_relay
    reviews = (plan.panel.reviewers if len(plan.panel.reviewers) > 1 else plan.judges) if plan.is_judged(task) else ()
    return candidate.model.cost(Usage(calls * read, calls * reply)) + sum(each.cost(_USUAL_REVIEW) for each in reviews)


def _takes_many_calls(candidate: Candidate, task: Task) -> bool:
    return candidate.has_relay or (task.is_in_a_repository and not candidate.is_a_program)


def _worst_call(spec: AgentSpec, task: Task, more_bytes: int) -> float:
    most = worst_case(Request.of(task.input, system=task.system, max_tokens=spec.settings.max_tokens))
    return spec.cost(Usage(most.input_tokens + more_bytes, most.output_tokens))
