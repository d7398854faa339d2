"""Errors in OpenAI's shape."""

import math
from collections.abc import Mapping
from typing import Any

from starlette.responses import JSONResponse

from hmas.harness.agents.model import AgentError, OverBudget, Unsupported
from hmas.harness.errors import HmasError

# The official clients otherwise try a 429 or a 5xx twice more.
_FINAL = {"x-should-retry": "false"}


class Refusal(Exception):
    def __init__(
        self, status: int, code: str, message: str, *, param: str | None = None, headers: Mapping[str, str] = {}
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.headers = status, code, param, headers

    @property
    def document(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else self.code if self.status == 429 else "invalid_request_error"
        message = str(self).encode(errors="replace").decode()
        return {"error": {"message": message, "type": kind, "param": self.param, "code": self.code}}

    @property
    def response(self) -> JSONResponse:
        return JSONResponse(self.document, self.status, self.headers)


def refusal_for(error: Exception, message: str) -> Refusal:
    """For what went wrong behind the endpoint. `message` is its text without secrets."""
    if isinstance(error, OverBudget):
        return Refusal(429, "insufficient_quota", message, headers=_FINAL)
    if isinstance(error, Unsupported):
        return Refusal(400, "unsupported", message)
    if not isinstance(error, AgentError):
        return Refusal(
            500, "misconfigured" if isinstance(error, HmasError | OSError) else "bug", message, headers=_FINAL
        )
    if error.retry_after is not None and math.isfinite(error.retry_after):
        return Refusal(502, "upstream_error", message, headers={"retry-after": str(math.ceil(error.retry_after))})
    return Refusal(502, "upstream_error", message, headers={} if error.transient else _FINAL)
