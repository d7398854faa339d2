"""A program that reads the prompt and prints the reply, such as a subscription's CLI."""

from collections.abc import Sequence

from hmas.harness.agents.kinds.failures import quoted
from hmas.harness.agents.model import (
    AgentError,
    Flooded,
    InvalidReply,
    Message,
    Reply,
    Request,
    TimedOut,
    Unsupported,
    split_reasoning,
)
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.process import Finished, converse, project_environment
from hmas.harness.redaction import Redactor
from hmas.harness.text import MEGABYTE, without_colours

_OUTPUT_LIMIT = 8 * MEGABYTE
END_QUOTED = 20_000
NEVER_RAN = (126, 127)
"""A shell's exit statuses for a program that cannot be run, or found."""


class CommandAgent:
    def __init__(self, spec: AgentSpec) -> None:
        self._spec = spec

    def reply(self, request: Request) -> Reply:
        if request.tools or any(message.tool_calls or message.role == "tool" for message in request.messages):
            raise Unsupported("A command cannot be given tools. Use an agent of kind openai or anthropic.")
        finished = converse(
            ["/bin/sh", "-c", self._spec.settings.command or ""],
            cwd=self._spec.folder,
            env=self._environment(),
            timeout=self._spec.settings.timeout,
            stdin=_prompt(request.messages).encode(errors="replace"),
            limit=_OUTPUT_LIMIT,
        )
        output = without_colours(finished.output).removeprefix("\N{BYTE ORDER MARK}")
        if finished.exit_status != 0 or not output.strip():
            raise self._failure(finished)
        text, reasoning = split_reasoning(output)
        for stop in filter(None, request.stop):
            text = text.partition(stop)[0]
        return Reply(text.rstrip("\r\n"), build=self._spec.model, reasoning=reasoning)

    def _environment(self) -> dict[str, str]:
        """A subscription's CLI that inherits an API key bills that key, where no budget sees it."""
        variable, key = self._spec.key_variable, self._spec.key
        return project_environment() | ({variable: key} if variable and key else {}) | {"HMAS_AGENT_CALL": "1"}

    def _failure(self, finished: Finished) -> AgentError:
        status, place = finished.exit_status, f"agents.{self._spec.name}"
        # Some CLIs say on standard output that they are logged out.
        said = (finished.errors.strip() or (finished.output.strip() if status else ""))[-END_QUOTED:]
        message = f"The command failed ({_how_it_ended(finished)})"
        message += f": {quoted(Redactor(self._spec.folder).text(said), key=self._spec.key)}" if said else "."
        if status in NEVER_RAN:
            return AgentError(f"{message} Install the program, or correct {place}.command.", may_be_billed=False)
        if finished.seconds >= self._spec.settings.timeout:
            return TimedOut(f"{message} If it needs longer, raise {place}.timeout.")
        if len(finished.output.encode()) > _OUTPUT_LIMIT:
            return Flooded(message)
        return InvalidReply(message) if status == 0 else AgentError(message, may_be_billed=finished.seconds > 0)


def _how_it_ended(finished: Finished) -> str:
    if (status := finished.exit_status) is None:
        return str(finished.problem)
    if status < 0:
        return f"killed by signal {-status}"
    return f"exit status {status}" if status else "no reply on standard output"


def _prompt(messages: Sequence[Message]) -> str:
    """One question needs no labels, and reads to a CLI as if it had been typed."""
    roles = [message.role for message in messages]
    if roles in (["user"], ["system", "user"]):
        return "\n\n".join(message.content for message in messages)
    return "".join(f"{message.role.capitalize()}: {message.content}\n\n" for message in messages) + "Assistant:"
