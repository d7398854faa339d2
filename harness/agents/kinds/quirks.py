"""The fields that a backend refuses, learnt from its refusals."""

from collections.abc import Collection

from hmas.harness.agents.kinds.endpoint import Body
from hmas.harness.agents.kinds.failures import Complaint
from hmas.harness.agents.model import Request

_NOT_TAKEN = (
    r"unsupported|not support|deprecated|unrecognized|unknown|unexpected|extra (input|field)"
    r"|not (permitted|allowed|enabled)|only be set"
)
_LOGPROBS = {"logprobs", "top_logprobs"}


class Quirks:
    """A field that a call can do without is dropped, in that call and in all after it.

    Calls with tools are kept apart, since some servers refuse a field only beside them.
    """

    def __init__(self, dispensable: Collection[str]) -> None:
        self._dispensable = dispensable
        self._refused: dict[bool, set[str]] = {False: set(), True: set()}

    def without_refused(self, body: Body) -> Body:
        return {field: value for field, value in body.items() if field not in self._refused["tools" in body]}

    def mend(self, body: Body, complaint: Complaint) -> Body | None:
        if not (named := {field for field in self._dispensable if field in body and refuses(complaint, field)}):
            return None
        self._refused["tools" in body] |= named | _LOGPROBS if named & _LOGPROBS else named
        return self.without_refused(body)

    def build(self, request: Request, *names: object) -> str:
        is_sampled = request.temperature == 0 and "temperature" in self._refused[bool(request.tools)]
        return " ".join(str(name) for name in (*names, "(not greedy)" * is_sampled) if name)


def refuses(complaint: Complaint, field: str) -> bool:
    return complaint.says(rf"\b{field}\b") and complaint.says(_NOT_TAKEN)
