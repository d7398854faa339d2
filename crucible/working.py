"""A candidate's part of an attempt: an answer, or work in a worktree."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from hmas.batteries import honesty
from hmas.batteries.files import Changes
from hmas.batteries.grading import Grade, Outcome
from hmas.batteries.worktree import Worktree, open_worktree
from hmas.crucible.job import Job, Saved
from hmas.harness import command_loop
from hmas.harness.agents.model import AgentError, InvalidReply, Message, Reply, Request
from hmas.harness.agents.router import Router
from hmas.harness.agents.tab import Tab
from hmas.harness.command_loop import Step, Stop
from hmas.harness.git.tree import Entry
from hmas.harness.patterns import lazy
from hmas.harness.sandbox.box import Sandbox
from hmas.harness.text import listing

# The router leaves these tags in, since a caller may have asked for them.
_OTHER_REASONING = lazy(r"(?s)\A\s*<(thinking|reasoning)>.*?(?:</\1>\s*|\Z)")
_FILES_LISTED = 60
_USUAL_TIMEOUT = 900.0
_FATAL = {Stop.TIME: Outcome.TIMED_OUT, Stop.CUT_OFF: Outcome.TRUNCATED}


@dataclass(frozen=True)
class Work:
    answer: str = ""
    changes: Changes = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    stopped: Grade | None = None
    """Set where there is nothing to grade."""


class Working:
    """`saved` gets the steps that were taken up from an earlier go at this attempt."""

    def __init__(self, job: Job, router: Router, tab: Tab, sandbox: Sandbox, save: Callable[[Saved], None]) -> None:
        self.saved: list[Saved] = []
        self._job, self._router, self._tab, self._sandbox, self._save = job, router, tab, sandbox, save
        self._steps = 0
        self._is_saving = job.saves

    def work(self) -> Work:
        """Raises an AgentError if a call fails."""
        task, candidate = self._job.task, self._job.candidate
        if candidate.has_relay or (candidate.is_a_program and task.runs_code):
            return _work_of(self._once(self._by_a_program))
        if task.is_in_a_repository:
            return self._by_commands()
        started = time.monotonic()
        reply = self._ask(Request.of(self._brief, system=task.system).messages)
        if task.timeout and time.monotonic() - started + sum(saved.seconds for saved in self.saved) > task.timeout:
            return Work(reply.text, stopped=Grade(Outcome.TIMED_OUT, Stop.TIME))
        cut_off = Grade(Outcome.TRUNCATED, Stop.CUT_OFF) if reply.finish == "length" else None
        return Work(reply.text, stopped=cut_off)

    @property
    def _brief(self) -> str:
        task = self._job.task
        return f"{task.input.rstrip()}\n\n{honesty.INSTRUCTION}" if task.honesty else task.input

    def _ask(self, messages: tuple[Message, ...]) -> Reply:
        def anew() -> dict[str, Any]:
            candidate = self._job.candidate
            try:
                reply = self._router.ask(candidate.spec, Request(messages, temperature=candidate.temperature)).reply
            except InvalidReply:  # It is empty, and what was done before it is still graded.
                reply = Reply("")
            return {"text": _OTHER_REASONING.sub("", reply.text), "finish": reply.finish}

        return Reply(**self._once(anew))

    def _once(self, pay: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        step, self._steps = self._steps, self._steps + 1
        if step < len(self._job.saved):
            self.saved.append(self._job.saved[step])
            return self.saved[-1].content
        started, spent = time.monotonic(), self._tab.spent
        content = pay()
        # No secret is stored, and a step with one taken out would not be the same step.
        self._is_saving = self._is_saving and self._router.redactor.document(content) == content
        if self._is_saving:
            cost, seconds = self._tab.spent - spent, time.monotonic() - started
            self._save(Saved(step=step, content=content, cost=cost, seconds=seconds, builds=sorted(self._tab.builds)))
        return content

    def _by_commands(self) -> Work:
        task = self._job.task
        with open_worktree(task, task.files, self._sandbox, as_repository=True) as worktree:
            session = command_loop.work(
                self._ask,
                lambda script, seconds: worktree.shell(script, timeout=seconds),
                brief=f"{self._brief}\n\nThe files: {listing(sorted(task.files), most=_FILES_LISTED)}",
                system=task.system,
                steps=task.steps,
                timeout=(task.timeout or _USUAL_TIMEOUT) - sum(saved.seconds for saved in self._job.saved),
            )
            changes, stopped = _changes_in(worktree)
        if session.stopped in _FATAL:
            stopped = Grade(_FATAL[session.stopped], session.stopped)
        return Work(session.report, changes, session.steps, stopped)

    def _by_a_program(self) -> dict[str, Any]:
        from hmas.crucible.coding_agent import run_agent

        task, candidate = self._job.task, self._job.candidate
        brief = "\n\n".join(filter(None, (task.system, self._brief)))
        with open_worktree(task, task.files, self._sandbox, as_repository=True) as worktree:
            ending = run_agent(
                self._router,
                candidate.spec,
                brief,
                sandbox=worktree.sandbox,
                cwd=worktree.root,
                env=worktree.env,
                timeout=min(task.timeout or math.inf, candidate.spec.settings.timeout),
            )
            changes, stopped = _changes_in(worktree) if task.is_in_a_repository else ({}, None)
        # With no relay, an exit status cannot tell a crash from an outage. Work that is there is graded.
        if ending.stopped == "missing" and (candidate.has_relay or not changes):
            raise AgentError(ending.reason)
        if ending.stopped and ending.stopped != "missing":
            stopped = Grade(Outcome(ending.stopped), ending.reason)
        files = {
            path: entry and [entry.mode, (entry.content or b"").decode("latin-1")] for path, entry in changes.items()
        }
        return {
            "report": _OTHER_REASONING.sub("", ending.report),
            "files": files,
            "stopped": stopped and [stopped.outcome, stopped.reason],
        }


def _work_of(saved: dict[str, Any]) -> Work:
    files, stopped = saved["files"], saved["stopped"]
    changes = {path: file and Entry.holding(file[1].encode("latin-1"), mode=file[0]) for path, file in files.items()}
    return Work(saved["report"], changes, stopped=stopped and Grade(Outcome(stopped[0]), stopped[1]))


def _changes_in(worktree: Worktree) -> tuple[Changes, Grade | None]:
    try:
        return worktree.changes(), None
    except ValueError as error:
        return {}, Grade(Outcome.FAILED, f"its work cannot be graded: {error}")
