"""Put one question to one reviewer, who is told nothing of any other."""

from dataclasses import dataclass, field
from typing import Literal

from hmas.harness.agents.model import AgentError, InvalidReply, Reply, Request
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.agents.seats import JUDGE
from hmas.harness.panel.model import ERROR, Opinion
from hmas.harness.panel.prompts import Question
from hmas.harness.panel.verdicts import Verdict, read_verdict

Role = Literal["panel", "top"]


@dataclass
class _Reader:
    """Keeps what the router's error leaves out."""

    question: Question
    build: str | None = field(default=None, init=False)
    problem: str = field(default="", init=False)

    def __call__(self, reply: Reply) -> Verdict:
        self.build = reply.build or None
        try:
            return read_verdict(reply, self.question.form.verdicts, self.question.exhibits)
        except ValueError as error:
            self.problem = str(error)
            raise


def hear(router: Router, spec: AgentSpec, role: Role, question: Question) -> Opinion:
    reader = _Reader(question)
    try:
        found = _verdict(router, spec, reader)
    except AgentError as error:
        reason = str(error).removeprefix(f"{spec.name}: ")
        return Opinion(
            role=role, reviewer=spec.name, verdict=ERROR, model=spec.model, build=reader.build, reason=reason
        )
    return Opinion(
        role=role,
        reviewer=spec.name,
        verdict=found.verdict,
        model=spec.model,
        build=reader.build,
        quote=found.quote,
        source=found.exhibit.source,
        reason=found.reason,
    )


def _verdict(router: Router, spec: AgentSpec, reader: _Reader) -> Verdict:
    """An invalid reply gets one more try. The router has already retried an outage."""

    def ask(prompt: str) -> Verdict:
        found: Verdict = router.ask(spec, Request.of(prompt, temperature=0.0), check=reader, seat=JUDGE).value
        return found

    prompt = reader.question.prompt
    try:
        return ask(prompt)
    except InvalidReply:
        return ask(f"{prompt}\n\nYour last reply could not be used: {reader.problem}. Reply again, briefly.")
