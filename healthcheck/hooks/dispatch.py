"""Whatever happens, a hook answers in time, with one object that traps nobody."""

import contextlib
import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.plugins import registered
from hmas.harness.text import MEGABYTE, read_text
from hmas.healthcheck.hooks.calls import Call
from hmas.healthcheck.hooks.events import Answer, Client, Event, Moment
from hmas.healthcheck.hooks.sessions import Session, note_call
from hmas.healthcheck.time_limits import HOOK_TIMEOUT

_LARGEST_PAYLOAD = 64 * MEGABYTE
_QUICK_SECONDS = 20
_STOP_SECONDS = HOOK_TIMEOUT - 20
_LOST = {
    Moment.START: "could not give the agent its printout",
    Moment.TOOL: "did not hold this tool call against the directives",
}


class OutOfTime(BaseException):
    """No `except Exception` on the way may swallow it."""


def respond(client_name: str, expected: Moment, *, config: Path | None, wait: float | None) -> dict[str, Any]:
    """Read the client's JSON from standard input, and return the reply."""
    client, began = client_named(client_name), time.time()
    event, repository = Event(moment=expected, folder=Path()), None
    try:
        with _within(_QUICK_SECONDS):
            event = client.read(_payload(), expected)
            repository = _repository_of(event) if event.moment is not Moment.OTHER else None
        # Whatever a plugin prints would spoil the reply.
        with (
            _within(_STOP_SECONDS if event.moment is Moment.STOP else _QUICK_SECONDS),
            contextlib.redirect_stdout(sys.stderr),
        ):
            answer = _answer(Call(client, client_name, event, began, config, wait), repository)
    except (Exception, OutOfTime) as error:
        answer = _broken(Call(client, client_name, event, began), repository, error)
    if answer.warning:  # Not every client has a place for it in a reply.
        print(answer.warning, file=sys.stderr)
    return client.reply(event, answer)


def client_named(name: str) -> Client:
    clients = registered("agent_clients")
    if name not in clients:
        raise InputError(f"There is no client {name!r}. Known: {', '.join(clients)}.")
    client: Client = clients[name].load()
    return client


def _payload() -> dict[str, Any]:
    if sys.stdin.isatty():
        raise InputError("a hook reads its client's JSON on standard input")
    try:
        payload = json.loads(read_text(Path("-"), what="hook's input", limit=_LARGEST_PAYLOAD))
    except (ValueError, RecursionError) as error:
        raise InputError(f"the hook's input is not JSON ({error})") from None
    if not isinstance(payload, dict):
        raise InputError("the hook's input is not a JSON object")
    return payload


def _repository_of(event: Event) -> Repository | None:
    """An agent may have changed to a folder outside its project, or to one that it then removed."""
    nearest = next(folder for folder in (event.folder.absolute(), *event.folder.absolute().parents) if folder.is_dir())
    if repository := Repository.find(nearest):
        return repository
    home = Repository.find(Path(os.environ.get("CLAUDE_PROJECT_DIR") or "."))
    return home if home and Session.of(home, event.session).read("start") else None


def _answer(call: Call, repository: Repository | None) -> Answer:
    moment = call.event.moment
    # HMAS itself is asking this client, as a model. Its reply is no report, and a reviewer must not see the printout.
    if os.environ.get("HMAS_AGENT_CALL") and moment is not Moment.TOOL:
        return Answer()
    if repository:
        with contextlib.suppress(OSError):
            note_call(repository, call.client_name, moment)
    if moment is Moment.TOOL:
        from hmas.healthcheck.hooks.pre_tool import on_tool

        return on_tool(call, repository)
    if moment is Moment.START:
        from hmas.healthcheck.hooks.start import on_start

        return on_start(call, repository)
    if repository is None:
        return Answer()
    from hmas.healthcheck.hooks.stop import on_said, on_stop

    return (on_said if moment is Moment.SAID else on_stop)(call, repository)


def _broken(call: Call, repository: Repository | None, error: BaseException) -> Answer:
    from hmas.healthcheck.hooks import breakage

    event, cause = call.event, breakage.cause_of(error)
    with contextlib.suppress(Exception, OutOfTime), _within(_QUICK_SECONDS / 2):
        repository = repository or Repository.require(event.folder)
        if event.moment is Moment.STOP:
            from hmas.healthcheck.hooks.outcomes import record_unchecked

            record_unchecked(repository, event.message or "", author=call.author, cause=cause)
        breakage.log(error, repository.root)
    return Answer(warning=f"HMAS {_LOST.get(event.moment, 'broke, so this report was not checked')}: {cause}.")


@contextlib.contextmanager
def _within(seconds: float) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise OutOfTime(f"no answer in {seconds:g} s")

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
