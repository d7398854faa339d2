"""Ask the cheapest auditor, and the next whenever one fails."""

from collections import Counter

from hmas.harness.agents.model import AgentError, InvalidReply, Request, Unsupported
from hmas.harness.agents.router import Router
from hmas.harness.agents.turn import Answer
from hmas.invariants.audit.prompt import read_reply
from hmas.invariants.audit.stake import Bench

_MOST_FAILURES_IN_A_ROW = 3


class Auditors:
    """One that is down, out of budget or never makes sense is not asked again: each try costs time or money."""

    def __init__(self, router: Router, bench: Bench) -> None:
        self.left = list(bench.auditors)
        self._router = router
        self._seat = bench.seat
        self._in_a_row: Counter[str] = Counter()
        for spec in self.left:
            _ = spec.prices  # An unknown price is told now, and not in the middle of the audit.

    def ask(self, request: Request) -> tuple[Answer | None, list[str]]:
        """The first valid answer, and what went wrong before it."""
        problems = []
        for spec in list(self.left):
            try:
                answer = self._router.ask(spec, request, check=read_reply, seat=self._seat)
            except AgentError as error:
                problems.append(str(error))
                self._in_a_row[spec.name] += 1
                may_recover = isinstance(error, InvalidReply | Unsupported)
                if not may_recover or self._in_a_row[spec.name] == _MOST_FAILURES_IN_A_ROW:
                    self.left.remove(spec)
            else:
                del self._in_a_row[spec.name]
                return answer, problems
        return None, problems
