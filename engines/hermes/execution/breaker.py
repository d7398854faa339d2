"""The circuit breaker. Work at a venue is announced before it starts, and counts as a halt until it has ended well.

So an error halts trading even if it cannot be recorded, and so does a process that is killed.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.engines.hermes.settings import LOCK
from hmas.engines.hermes.workplace import Hermes, Refused
from hmas.harness.approval.approvals import Approval, Request, is_signed
from hmas.harness.approval.signers import Signer
from hmas.harness.errors import Exit, HmasError
from hmas.harness.locks import is_held

_UNFINISHED = "work at the venue began, and did not end"
_LAST_HALT = """
    SELECT * FROM breaker_events b WHERE event = 'trip' OR (event = 'enter'
        AND NOT EXISTS (SELECT 1 FROM breaker_events WHERE id = b.id + 1 AND event = 'leave'))
    ORDER BY id DESC LIMIT 1"""


class Halted(HmasError):
    exit_status = Exit.UNDECIDED

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"The circuit breaker has halted trading: {reason.rstrip('.')}. When that is understood, a person runs "
            "`hmas hermes breaker reset`."
        )


@dataclass(frozen=True)
class Halt:
    since: str
    reason: str
    digest: str


def halt_of(hermes: Hermes) -> Halt | None:
    """A reset counts only with a listed signer's signature on this very halt."""
    for row in hermes.store.rows(_LAST_HALT):
        halt = Halt(row["at"], row["reason"], str(hermes.store.hash_of("breaker_events", row["id"])))
        resets = hermes.store.rows("SELECT * FROM breaker_events WHERE id > ? AND event = 'reset'", [row["id"]])
        if not any(is_signed(_request(halt), row, hermes.signers) for row in resets):
            return halt
    return None


def halt_seen_from_outside(hermes: Hermes) -> Halt | None:
    """Work that another process is still at is no halt."""
    halt = halt_of(hermes)
    return None if halt and halt.reason == _UNFINISHED and is_held(hermes.project.store_folder / LOCK) else halt


@contextlib.contextmanager
def guarded(hermes: Hermes) -> Iterator[None]:
    if halt := halt_of(hermes):
        raise Halted(halt.reason)
    hermes.store.append("breaker_events", {"event": "enter", "reason": _UNFINISHED})
    with tripping(hermes):
        yield
    hermes.store.append("breaker_events", {"event": "leave"})


@contextlib.contextmanager
def tripping(hermes: Hermes) -> Iterator[None]:
    """For what may go on during a halt."""
    try:
        yield
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, HmasError) else f"{type(error).__name__}: {error}"
        reason = hermes.project.router().redactor.text(cause)[:2000]
        hermes.store.append("breaker_events", {"event": "trip", "reason": reason})
        hermes.monitor.notice("halt", "breaker", f"Trading is halted: {reason}")
        hermes.monitor.error("hmas.hermes", reason)
        raise Halted(reason) from error


def reset(hermes: Hermes, halt: Halt, signer: Signer) -> Approval:
    if halt_of(hermes) != halt:
        raise Refused("The breaker has changed in the meantime. Look at `hmas hermes breaker status` again.")
    approval = Approval.of(_request(halt), signer)
    hermes.store.append("breaker_events", {"event": "reset", **approval.columns})
    hermes.monitor.notice("reset", "breaker", f"{signer.name} has reset the circuit breaker.")
    return approval


def _request(halt: Halt) -> Request:
    """Stored signatures depend on this form: it can never change."""
    return Request("breaker-reset", "breaker", halt.reason, halt.digest)
