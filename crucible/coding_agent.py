"""A whole coding agent's run at one task, and whose fault it is if that ends badly."""

import contextvars
import functools
import os
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from hmas.harness.agents.kinds.command import END_QUOTED, NEVER_RAN
from hmas.harness.agents.kinds.failures import quoted
from hmas.harness.agents.meter import Call, worst_case
from hmas.harness.agents.model import AgentError, OverBudget, Request, TimedOut, TooLong, split_reasoning
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.model_relay.access import reaching
from hmas.harness.model_relay.launch import Launch, launch_of
from hmas.harness.model_relay.relay import Relay, blames_the_request, model_behind
from hmas.harness.process import INTERRUPTION, Finished
from hmas.harness.sandbox.box import Sandbox
from hmas.harness.text import without_colours

Stop = Literal["timed_out", "failed", "missing"]


@dataclass(frozen=True)
class Ending:
    report: str
    """Its standard output, without reasoning."""
    stopped: Stop | None = None
    """Only `missing` is not the agent's own fault."""
    reason: str = ""


def check_agent(router: Router, spec: AgentSpec) -> AgentSpec | None:
    """The model that it reaches, if any. Raises the ConfigError that `run_agent` would."""
    launch_of(spec)
    return model_behind(router, spec)


def run_agent(
    router: Router, spec: AgentSpec, brief: str, *, sandbox: Sandbox, cwd: Path, env: Mapping[str, str], timeout: float
) -> Ending:
    """Raises OverBudget if a call was refused. The router's meter is used from several threads, all ended by then."""
    model, brief = model_behind(router, spec), router.redactor.text(brief)
    start = functools.partial(_start, launch_of(spec), brief, cwd, timeout)
    try:
        if model is None:
            return _as_one_call(router, spec, brief, functools.partial(start, sandbox, env))
        relay = Relay(router, model)
    except OverBudget:
        raise
    except AgentError as error:
        return Ending("", "missing", str(error))
    with reaching(relay, sandbox) as (opened, variables):
        finished = _until_fatal(relay, functools.partial(start, opened, {**env, **variables}))
    if relay.fatal:
        raise relay.fatal
    assert finished
    return _relayed_ending(router, spec, finished, relay)


def _start(launch: Launch, brief: str, cwd: Path, timeout: float, sandbox: Sandbox, env: Mapping[str, str]) -> Finished:
    with tempfile.TemporaryDirectory(prefix="hmas-programs-") as links:
        for name, program in {program.name: program for program in reversed(launch.programs)}.items():
            Path(links, name).symlink_to(program)
        path = os.pathsep.join(filter(None, (env.get("PATH"), links)))
        return replace(sandbox, readable=(*sandbox.readable, *launch.readable, Path(links))).run(
            ["/bin/sh", "-c", launch.line],
            cwd=cwd,
            timeout=timeout,
            env={**env, "PATH": path, "HMAS_AGENT_CALL": "1"},
            stdin=brief.encode(errors="replace"),
        )


class _Interruption(threading.Event):
    """The caller's, or the relay's."""

    def __init__(self, relay: Relay) -> None:
        super().__init__()
        self._relay, self._callers = relay, INTERRUPTION.get()

    @property
    def is_the_relays(self) -> bool:
        return self._relay.fatal is not None and not (self._callers and self._callers.is_set())

    def is_set(self) -> bool:
        return self._relay.fatal is not None or bool(self._callers and self._callers.is_set())


def _until_fatal(relay: Relay, run: Callable[[], Finished]) -> Finished | None:
    context, interruption = contextvars.copy_context(), _Interruption(relay)
    context.run(INTERRUPTION.set, interruption)
    try:
        return context.run(run)
    except KeyboardInterrupt:
        if interruption.is_the_relays:
            return None
        raise


def _as_one_call(router: Router, spec: AgentSpec, brief: str, run: Callable[[], Finished]) -> Ending:
    call = Call(spec.name, build=spec.model, transcript={"request": brief})
    with router.engaged(spec, None, call, worst_case(Request.of(brief, max_tokens=spec.settings.max_tokens))):
        ending = _ending(router, spec, run(), had_started=False)
        call.transcript["reply"] = ending.report[-END_QUOTED:]
        if ending.stopped:
            call.mark("error", ending.reason)
    return ending


def _relayed_ending(router: Router, spec: AgentSpec, finished: Finished, relay: Relay) -> Ending:
    ending = _ending(router, spec, finished, had_started=relay.answered > 0)
    if relay.failure and (stopped := _after(relay.failure, relay, ending)):
        return replace(ending, stopped=stopped, reason=router.redactor.text(f"{relay.model.name}: {relay.failure}"))
    if ending.stopped and relay.was_cut:
        advice = f"Its last reply was cut at the cap: see agents.{relay.model.name}.max_tokens."
        return replace(ending, reason=f"{ending.reason} {advice}")
    return ending


def _after(failure: AgentError, relay: Relay, ending: Ending) -> Stop | None:
    """The agent's last call failed. Many an agent then prints the error and exits 0, or retries until time is up."""
    if isinstance(failure, TimedOut):
        return "timed_out"
    if not blames_the_request(failure) or not (relay.answered or isinstance(failure, TooLong)):
        return "missing"
    return "failed" if ending.stopped == "missing" else ending.stopped


def _ending(router: Router, spec: AgentSpec, finished: Finished, *, had_started: bool) -> Ending:
    report, status = _report(finished.output), finished.exit_status
    if status == 0:
        return Ending(report)
    if status is None:
        problem = str(finished.problem)
        limit: Stop = "timed_out" if problem.startswith("timed out") else "failed"
        return Ending(report, "missing" if problem.startswith("could not") else limit, f"The agent {problem}.")
    said = router.redactor.text((finished.errors.strip() or finished.output.strip())[-END_QUOTED:])
    reason = f"The agent ended with exit status {status}" + (f": {quoted(said, key=None)}" if said else ".")
    if had_started:
        return Ending(report, "failed", reason)
    if status in NEVER_RAN:
        reason += f" Install the program, or name what it needs in agents.{spec.name}.readable."
    elif spec.settings.relay is None:
        reason += (
            f" It has no login and, in the sandbox, no network. If it needs a model, set agents.{spec.name}.relay."
        )
    return Ending(report, "missing", reason)


def _report(output: str) -> str:
    text = without_colours(output).removeprefix("\N{BYTE ORDER MARK}")
    if split_reasoning(text)[0] != text:
        text = text.partition("</think>")[2].lstrip(" ").lstrip("\r\n")
    return text.rstrip("\r\n")
