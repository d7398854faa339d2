"""A model proposes one call. Code decides whether it runs."""

import json
import re
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

from hmas.engines.desk.artifacts.shelf import document
from hmas.engines.desk.operations.table import OPERATIONS, Operation
from hmas.engines.desk.requests import AskRequest, Request
from hmas.engines.desk.results import Answer
from hmas.engines.desk.structures.catalogue import STRUCTURES, structure_named
from hmas.engines.desk.workplace import Desk, live_expiries
from hmas.harness.agents.model import Message
from hmas.harness.agents.model import Request as Prompt
from hmas.harness.errors import InputError
from hmas.harness.panel.verdicts import json_objects
from hmas.harness.tools import ToolCall, checked_arguments

_OFFERED = {name: each for name, each in OPERATIONS.items() if name not in ("ask", "forward_open", "forward_close")}
_EXAMPLES = {
    "What is max pain?": {"tool": "exposure", "arguments": {}},
    "What does a straddle cost?": {"tool": "build", "arguments": {"structure": "straddle"}},
    "How are my positions doing?": {"tool": "forward_status", "arguments": {}},
}
_THE_USERS_OWN = ("rights", "html", "summariser", "question", "rules")
_NUMBERS = {"spot": (1,), "multiplier": (1,), "rate": (1, 100), "dividend_yield": (1, 100)}
"""With the scales at which a question may give each."""
_FROM_THE_QUESTION = (*_NUMBERS, "source", "provider", "prices_from")


def ask(desk: Desk, request: AskRequest) -> Answer:
    project = desk.project
    router = project.router()
    desk.progress(f"Asking {request.agent}")
    shown = (
        each
        for asked, call in _EXAMPLES.items()
        for each in (Message("user", asked), Message("assistant", json.dumps(call)))
    )
    messages = (Message("system", _instruction(desk)), *shown, Message("user", request.question))
    answer = router.ask(request.agent, Prompt(messages, max_tokens=200))
    name, arguments, refused, result = None, dict[str, Any](), None, None
    try:
        name, arguments = _proposal(answer.reply.text)
        operation, checked = _checked(name, arguments, request.question, project.root)
    except InputError as error:
        refused = str(error)
    else:
        result = None if request.dry_run else document(operation(desk, checked))
    return Answer(agent=answer.agent.name, tool=name, arguments=arguments, refused=refused, result=result)


def _instruction(desk: Desk) -> str:
    lines = ["Choose the one tool of an option desk that answers the user. The tools:"]
    for name, operation in _OFFERED.items():
        takes = [
            each.name + "*" * (each.default is MISSING)
            for each in fields(operation.request)
            if each.name not in _THE_USERS_OWN
        ]
        lines.append(f"- {name}({', '.join(takes)}): {operation.purpose}")
    lines.append(f'Structures: {", ".join(STRUCTURES)}. A leg is written as "-2 put 1750".')
    if chain := desk.find_chain(None):
        lines.append(
            f"The chain of {chain.underlying} is loaded. Its expiries: {', '.join(map(str, live_expiries(chain)))}."
        )
    lines.append(
        'Give only arguments that the user gave; * marks one that is needed. If no tool fits, the tool is "none".'
    )
    lines.append("Reply with one JSON object, and nothing else.")
    return "\n".join(lines)


def _proposal(reply: str) -> tuple[str, dict[str, Any]]:
    try:
        calls = [found for *_, found in json_objects(reply) if "tool" in found or "name" in found]
    except ValueError as error:
        raise InputError(f"Its reply is not read: {error}.") from None
    if len(calls) != 1:
        raise InputError(f"It proposed {len(calls) or 'no'} calls, in place of one.")
    name, arguments = calls[0].get("tool", calls[0].get("name")), calls[0].get("arguments") or {}
    try:
        json.dumps(arguments, allow_nan=False)
    except ValueError:
        raise InputError("Its arguments hold a number that is not finite.") from None
    if not isinstance(arguments, dict) or calls[0].keys() - {"tool", "name", "arguments"}:
        raise InputError('Its proposal is not of the form {"tool": …, "arguments": {…}}.')
    return str(name).removeprefix("desk_"), {
        key: value for key, value in arguments.items() if value not in (None, "", [])
    }


def _checked(name: str, arguments: dict[str, Any], question: str, root: Path) -> tuple[Operation, Request]:
    if name in OPERATIONS.keys() - _OFFERED.keys():
        raise InputError(f"A model may not run {name}. Run `hmas desk {name.replace('_', ' ')}` yourself.")
    if (operation := _OFFERED.get(name)) is None:
        raise InputError("It found no tool for that." if name.lower() == "none" else f"There is no tool {name!r:.60}.")
    for key in (key for key in _THE_USERS_OWN if key in arguments):
        raise InputError(f"A model may not give {name} the argument {key!r}.")
    # Small models put numbers in quotes.
    request = checked_arguments(operation.request, arguments, ToolCall(root.resolve()).file, strict=False)
    for key in (key for key in _FROM_THE_QUESTION if key in arguments and not _is_said(key, arguments[key], question)):
        raise InputError(f"It made up the {key}, {arguments[key]!r:.60}: the question does not give it.")
    if "structure" in arguments and "legs" not in arguments:
        structure_named(str(arguments["structure"]))
    return operation, request


def _is_said(key: str, value: object, question: str) -> bool:
    """A number must be a whole one of the question's. Only a rate may have been turned from percent into a fraction."""
    try:
        number = float(str(value).removesuffix("%"))
    except ValueError:
        return key not in _NUMBERS and str(value).lower() in question.lower()
    said = {float(each.replace(",", "")) for each in re.findall(r"(?:(?<!\w)-)?(?:\d[\d,]*(?:\.\d+)?|\.\d+)", question)}
    return any(round(number * scale, 9) in said for scale in _NUMBERS.get(key, (1,)))
