"""Find what a backend really supports, by tiny calls through the router."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from hmas.harness.agents.hosts.host import host_names
from hmas.harness.agents.hosts.survey import HostReport, survey
from hmas.harness.agents.inventory import callable_agent
from hmas.harness.agents.model import AgentError, OverBudget, Pair, Reply, Request, Unsupported
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.agents.turn import Answer
from hmas.harness.errors import Exit, HmasError, StoreError
from hmas.harness.store.location import DATABASE

Ability = Literal["replies", "entails", "usage", "logprobs", "streams", "stream_usage", "keeps_cap"]

_CAP = 16
_REQUEST = Request.of("Count from 1 to 50, with a space after each number. Write nothing else.", max_tokens=_CAP)
_PAIR = Pair("The door is open.", "The door is open.")
# Words that make another model of a name, where a date or a quantisation does not.
_VARIANTS = {"mini", "nano", "lite", "pro"}


@dataclass
class Capabilities:
    """An ability is None where it could not be found out."""

    agent: str
    model: str | None = None
    build: str | None = None
    unreachable: str | None = None
    replies: bool | None = None
    entails: bool | None = None
    usage: bool | None = None
    logprobs: bool | None = None
    streams: bool | None = None
    stream_usage: bool | None = None
    keeps_cap: bool | None = None
    seconds: float | None = None
    """Of the quickest call, since the first may have loaded a model."""
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def lacks(self, needed: Iterable[Ability]) -> list[Ability]:
        """Those that were not seen to work."""
        return [ability for ability in needed if not getattr(self, ability)]


@dataclass(frozen=True)
class Probe:
    agents: list[Capabilities]
    hosts: list[HostReport]
    cost: float

    @property
    def exit_status(self) -> Exit:
        if any(each.faults for each in self.agents) or any(each.differences for each in self.hosts):
            return Exit.FAILED
        is_unreachable = any(each.unreachable for each in self.agents) or any(each.unreachable for each in self.hosts)
        return Exit.UNDECIDED if is_unreachable else Exit.HOLDS


def probe_all(router: Router, names: Sequence[str] = (), *, progress: Callable[[str], None] = lambda _: None) -> Probe:
    """Agents, seats and hosts by name, or else all. What is named must be configured well, before anything is paid."""
    agents, hosts = _chosen(router, names) if names else (router.roster.names, host_names(router.config))
    if hosts:
        progress("Looking at the hosts")
    reports, found = survey(router.config, hosts), []
    before = _spent(router)
    for name in agents:
        progress(f"Probing {name}")
        try:
            found.append(probe_agent(router, callable_agent(router, name)))
        except HmasError as error:
            if names or isinstance(error, StoreError):
                raise
            found.append(Capabilities(name, faults=[str(error)]))
    return Probe(found, reports, round(_spent(router) - before, 9))


def _chosen(router: Router, names: Sequence[str]) -> tuple[list[str], list[str]]:
    known_hosts = host_names(router.config)
    callees = [name for name in names if name not in known_hosts or name in router.roster]
    specs = [callable_agent(router, spec.name) for name in callees for spec in router.candidates(name)]
    wanted = {*names, *(spec.settings.host for spec in specs)}
    return list(dict.fromkeys(spec.name for spec in specs)), [host for host in known_hosts if host in wanted]


def _spent(router: Router) -> float:
    return router.meter.purses[0].spent("run", run=router.meter.run) if (router.store / DATABASE).exists() else 0.0


def probe_agent(router: Router, spec: AgentSpec) -> Capabilities:
    """At most four calls, metered and recorded. A mistake in the configuration raises a ConfigError."""
    found = Capabilities(spec.name, spec.settings.model)
    try:
        _try_reply(router, spec, found)
        _try_entailment(router, spec, found)
        if found.replies:
            _try_logprobs(router, spec, found)
            _try_stream(router, spec, found)
    except AgentError as error:
        found.unreachable = _cause(error, spec)
    return found


def _try_reply(router: Router, spec: AgentSpec, found: Capabilities) -> None:
    try:
        answer = router.ask(spec, _REQUEST)
    except Unsupported:
        if not router.can_entail(spec):
            raise
        found.replies = found.usage = found.logprobs = found.streams = found.stream_usage = False
        return
    reply, found.replies, found.usage = answer.reply, True, answer.calls[-1].usage is not None
    _timed(found, answer.calls[-1].seconds)
    found.build = reply.build or None
    if spec.settings.kind not in {"hf", "command"} and reply.build and not _names_the_model(reply.build, spec.model):
        found.faults.append(f"it answers as {reply.build}, and is configured as {spec.model}")
    if not (reply.text.strip() or reply.reasoning or reply.finish == "length"):
        found.faults.append("its reply is empty")
    if not found.usage and any(spec.prices):
        remarks = found.notes if spec.settings.kind == "command" else found.faults  # A command has no way to.
        remarks.append("it reports no usage, so each call is charged its worst case")
    _judge_cap(reply, spec, found)


def _judge_cap(reply: Reply, spec: AgentSpec, found: Capabilities) -> None:
    # A word takes a token at least, so the words tell where the usage does not.
    written = max(reply.usage.output_tokens if reply.usage else 0, len(f"{reply.reasoning} {reply.text}".split()))
    if written <= _CAP:
        found.keeps_cap = True if reply.finish == "length" else None
        return
    found.keeps_cap, overrun = False, f"it wrote {written} tokens for a cap of {_CAP}"
    if spec.settings.kind == "command" and not any(spec.prices):
        found.notes.append(overrun)
    else:
        advice = "; try the other `max_tokens_field`" * (spec.settings.kind == "openai")
        found.faults.append(f"{overrun}, so a call can cost more than is reserved{advice}")


def _try_entailment(router: Router, spec: AgentSpec, found: Capabilities) -> None:
    found.entails, started = False, time.monotonic()
    if not router.can_entail(spec):
        return
    try:
        weighed = router.entail(spec, [_PAIR])
    except AgentError as error:
        if not found.replies:
            raise
        found.notes.append(f"entailment failed: {_cause(error, spec)}")
        return
    found.entails, found.build = True, found.build or weighed.build or None
    if not found.replies:
        found.usage = weighed.usage is not None
        _timed(found, time.monotonic() - started)


def _try_logprobs(router: Router, spec: AgentSpec, found: Capabilities) -> None:
    found.logprobs = False
    if spec.settings.kind == "command":
        return
    try:
        answer = router.ask(spec, replace(_REQUEST, logprobs=2))
    except AgentError as error:
        found.logprobs = None
        _failed("asking for log-probabilities", error, spec, found)
        return
    found.logprobs = any(len(token.likeliest) > 1 for token in answer.reply.tokens)
    _timed(found, answer.calls[-1].seconds)


def _try_stream(router: Router, spec: AgentSpec, found: Capabilities) -> None:
    if not hasattr(router.agent(spec), "stream"):
        found.streams = found.stream_usage = False
        return
    try:
        *_, answer = router.stream(spec, _REQUEST)
    except AgentError as error:
        _failed("streaming", error, spec, found)
        return
    assert isinstance(answer, Answer)
    found.streams, found.stream_usage = True, answer.calls[-1].usage is not None
    _timed(found, answer.calls[-1].seconds)
    if found.usage and not found.stream_usage and any(spec.prices):
        found.faults.append("it reports no usage in a stream, so each streamed call is charged its worst case")


def _failed(what: str, error: AgentError, spec: AgentSpec, found: Capabilities) -> None:
    """A spent budget or a passing outage says nothing of the backend, and leaves the probe undecided."""
    if error.transient or isinstance(error, OverBudget):
        raise error
    (found.notes if isinstance(error, Unsupported) else found.faults).append(f"{what} failed: {_cause(error, spec)}")


def _timed(found: Capabilities, seconds: float) -> None:
    found.seconds = round(seconds if found.seconds is None else min(found.seconds, seconds), 3)


def _cause(error: AgentError, spec: AgentSpec) -> str:
    return str(error).removeprefix(f"{spec.name}: ")


def _names_the_model(build: str, model: str) -> bool:
    """A server may add a date, a tag or a path to the name, and drop its publisher."""
    asked, given = (set(re.findall(r"[^\W_]+", name.lower())) for name in (model.rpartition("/")[2], build))
    return asked - {"latest", "gguf", "0"} <= given and not (given - asked) & _VARIANTS
