"""One run's record."""

from dataclasses import dataclass
from typing import TypeVar

from hmas.engines.desk.artifacts.shelf import adapter
from hmas.engines.hermes.loop.model import Brief, Step
from hmas.engines.hermes.workplace import Hermes
from hmas.harness.agents.model import AgentError, Request

Output = TypeVar("Output", bound=Step)

_LONGEST_REPLY = 20_000


class Waiting(Exception):
    """The stage cannot end yet. The run stops here, and a later one resumes it."""


@dataclass(frozen=True)
class Run:
    hermes: Hermes
    id: int
    brief: Brief

    def taken(self, stage: str, shape: type[Output]) -> Output | None:
        rows = self.hermes.store.rows("SELECT output FROM hermes_steps WHERE run = ? AND stage = ?", [self.id, stage])
        output: Output | None = adapter(shape).validate_json(rows[0][0]) if rows else None
        return output

    def output(self, stage: str, shape: type[Output]) -> Output:
        found = self.taken(stage, shape)
        assert found, f"{stage} has not been taken"
        return found

    def record(self, stage: str, output: Step) -> None:
        text = adapter(type(output)).dump_json(output).decode()
        self.hermes.store.append(
            "hermes_steps", {"run": self.id, "stage": stage, "summary": output.summary, "output": text}
        )

    def ask_once(self, stage: str, whom: str, request: Request) -> tuple[str, str]:
        """Who answered, and what. The call is recorded before it is made, so no crash can have it made again."""
        store = self.hermes.store
        own: dict[str, str | int] = {"run": self.id, "stage": stage}
        for author, reply in store.rows(
            "SELECT author, reply FROM hermes_calls WHERE run = ? AND stage = ? ORDER BY id DESC LIMIT 1",
            [self.id, stage],
        ):
            if reply is None:
                raise AgentError("its call was cut off, and is not made again")
            return author, reply
        store.append("hermes_calls", {**own, "author": whom})
        self.hermes.progress(f"Asking {whom}")
        answer = (router := self.hermes.project.router()).ask(whom, request)
        reply = router.redactor.text(answer.reply.text[:_LONGEST_REPLY]).encode(errors="replace").decode()
        store.append("hermes_calls", {**own, "author": answer.agent.name, "reply": reply})
        return answer.agent.name, reply
