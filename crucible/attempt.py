"""One attempt, from the brief to the grade. It runs on a worker, and never opens the store."""

import gc
import json
import math
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, replace

from hmas.batteries.graders.judge import diffs_of
from hmas.batteries.grading import Grade, Outcome, grade, judges_of
from hmas.batteries.model import Submission
from hmas.crucible.job import Attempt, Job, Setting
from hmas.crucible.working import Work, Working
from hmas.harness.agents.model import AgentError, OverBudget, TimedOut, TooLong
from hmas.harness.agents.purse import money
from hmas.harness.agents.router import Router
from hmas.harness.agents.tab import Settled, Tab
from hmas.harness.redaction import Redactor
from hmas.harness.sandbox.box import Sandbox
from hmas.harness.store.artifacts import digest_of
from hmas.harness.text import shortened

_OWN_FAULTS = {TimedOut: Outcome.TIMED_OUT, TooLong: Outcome.FAILED}
_LONGEST_REASON = 500
_LONGEST_KEPT = 200_000
_OPENING = threading.Lock()
_ROUTER: dict[str, Router] = {}


def attempt(job: Job, report: Callable[[object], None]) -> Attempt:
    setting, task = job.setting, job.task
    shared = _router_for(setting)
    tab = Tab(shared.meter, allowance=job.allowance, tell=report)
    tab.limit = setting.attempt_budget - sum(saved.cost for saved in job.saved)
    router, sandbox = shared.metered_by(tab), Sandbox(confined=setting.confined, hidden=setting.hidden)

    working, started = Working(job, router, tab, sandbox, report), time.monotonic()
    try:
        router.agent(job.candidate.model)  # Importing its client is not the candidate's time.
        started = time.monotonic()
        work = working.work()
    except AgentError as error:
        is_its_limit = isinstance(error, OverBudget) and tab.spent >= tab.limit
        work = Work(stopped=_over_its_limit(setting) if is_its_limit else _failure(error, job))
    seconds = time.monotonic() - started + sum(saved.seconds for saved in working.saved)
    cost = tab.spent + sum(saved.cost for saved in working.saved)
    builds = tab.builds.union(*(saved.builds for saved in working.saved))

    submission = Submission(task=task, answer=work.answer, changes=work.changes, sandbox=sandbox)
    if setting.has_panel and judges_of(task):
        from hmas.harness.panel.panel import Panel

        tab.limit = math.inf
        submission = replace(submission, panel=Panel(router, author=setting.authors))
    graded = work.stopped or grade(submission)
    return Attempt(
        outcome=graded.outcome,
        reason=shortened(router.redactor.text(graded.reason), _LONGEST_REASON),
        build=", ".join(sorted(builds)),
        cost=cost,
        seconds=round(seconds, 3),
        details=_details(submission, work, graded, router.redactor) if job.saves else _payload_of(tab.last),
        is_short_of_money=graded.outcome is Outcome.MISSING and tab.has_refused,
    )


def _router_for(setting: Setting) -> Router:
    with _OPENING:
        if setting.key not in _ROUTER:
            if _ROUTER:  # The last candidate's model must leave the card before the next one is loaded.
                _ROUTER.clear()
                gc.collect()
            _ROUTER[setting.key] = Router(setting.config, folder=setting.folder, store=setting.folder)
            _ROUTER[setting.key].meter.run = setting.run
        return _ROUTER[setting.key]


def _over_its_limit(setting: Setting) -> Grade:
    return Grade(Outcome.OVER_BUDGET, f"it had spent the {money(setting.attempt_budget)} that an attempt may")


def _failure(error: AgentError, job: Job) -> Grade:
    outcome = _OWN_FAULTS.get(type(error), Outcome.MISSING)
    return Grade(outcome, str(error).removeprefix(f"{job.candidate.name}: "))


def _details(submission: Submission, work: Work, graded: Grade, redactor: Redactor) -> bytes:
    diff = "\n".join(exhibit.text for exhibit in diffs_of(submission))
    answer, diff = (redactor.text(text)[:_LONGEST_KEPT] for text in (work.answer, diff))
    rest = {"commands": [asdict(step) for step in work.steps], "evidence": graded.evidence}
    return json.dumps({"reply": {"text": answer}, "diff": diff, **redactor.document(rest)}).encode()


def _payload_of(call: Settled | None) -> str | None:
    """An attempt that is one call has nothing to add to it, and a second file would double what the disk has to do."""
    payload = call.record[2].get("payload") if call else None
    return digest_of(payload) if payload else None
