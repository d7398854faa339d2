"""Budgets that are running out, and agents that keep failing."""

from collections.abc import Iterator
from datetime import timedelta

from hmas.harness.agents.hosts import RUNS_ELSEWHERE
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.store.location import DATABASE
from hmas.harness.text import shortened

_NEARLY = 0.9
_FAILURES_IN_A_ROW = 3
_CALLS_READ = 1000
_RECENT = timedelta(days=7)


def _read(checkup: Checkup) -> Iterator[Fact]:
    if "budget" in checkup.config.sections:
        yield from _budgets(checkup)
    if checkup.config.sections.get("agents"):
        yield from _failing_agents(checkup)


def _budgets(checkup: Checkup) -> Iterator[Fact]:
    from hmas.harness.agents.purse import money, purses_for

    budgets = [
        (purse, period, limit)
        for purse in purses_for(checkup.config, checkup.store_folder, clock=checkup.clock)
        for period, limit in purse.limits.items()
        if period != "run"
    ]
    checkup.count(len(budgets), "budget")
    for purse, period, limit in budgets:
        spent = purse.spent(period) if (purse.folder / DATABASE).exists() else 0.0
        if not spent or spent < round(_NEARLY * limit, 9):
            continue
        budget = f"{purse.owner} budget of {money(limit)} a {period}"
        subject = f"{purse.owner} {period}"
        start = purse.today if period == "day" else purse.today[:7]
        # The worst case is reserved, so calls are refused before all of it is spent.
        if spent >= limit or _has_refused(checkup, budget, since=start):
            text = f"The {budget} is spent ({money(spent)}), so calls that cost money are refused."
            yield Fact("budget-spent", subject, Severity.ERROR, text, "hmas spend")
        else:
            text = f"The {budget} is {int(round(100 * spent / limit, 6))}% spent: {money(limit - spent)} is left."
            yield Fact("budget-low", subject, Severity.WARNING, text, "hmas spend")


def _has_refused(checkup: Checkup, budget: str, *, since: str) -> bool:
    latest = "SELECT at, status, problem FROM calls ORDER BY id DESC LIMIT ?"
    sql = f"SELECT 1 FROM ({latest}) WHERE status = 'refused' AND at >= ? AND instr(problem, ?) LIMIT 1"
    return bool(checkup.rows(sql, [_CALLS_READ, since, budget]))


def _failing_agents(checkup: Checkup) -> Iterator[Fact]:
    agents = checkup.config.sections["agents"]
    checkup.count(len(agents), "agent")
    latest = "SELECT id, agent, status FROM calls ORDER BY id DESC LIMIT ?"
    streaks: dict[str, list[int]] = {}
    answered = set()
    for call, agent, status in checkup.rows(latest, [_CALLS_READ]):
        if status in {"ok", "unsure"}:
            answered.add(agent)
        elif status in {"error", "invalid"} and agent in agents and agent not in answered:
            streaks.setdefault(agent, []).append(call)
    for agent, calls in streaks.items():
        last = checkup.latest("calls", id=calls[0]) if len(calls) >= _FAILURES_IN_A_ROW else None
        if last and checkup.age(last["at"]) < _RECENT and RUNS_ELSEWHERE not in (last["problem"] or ""):
            text = (
                f"The last {len(calls)} calls to agent {agent} failed, the latest {checkup.ago(last['at'])}: "
                f"{shortened(last['problem'] or last['status'], 160)}"
            )
            yield Fact("agent-failing", agent, Severity.WARNING, text, f"hmas agent probe {agent}")


source = FactSource(_read)
