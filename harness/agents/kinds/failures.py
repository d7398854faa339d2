"""What a server's refusal means to the router, and what the user can do about it."""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

from hmas.harness.agents.model import AgentError, TooLong, Unsupported
from hmas.harness.text import shortened, without_colours

_TOO_LONG = (
    r"context[ _](length|size|window|limit)|maximum (model|context) length|(prompt|input) is too long"
    r"|request_too_large|string_above_max_length"
)
_UNSUPPORTED = r"unsupported|not support|requires --|--enable-auto-tool-choice"
_OUT_OF_CREDIT = r"insufficient_quota|credit balance|billing_(error|hard_limit)"
_NEVER_PASSES = r"invalid_request|authentication|permission|content_filter|not_found"
# A gateway that gives up on the model cannot tell whether the model worked.
_REFUSALS_AMONG_SERVER_ERRORS = (501, 503, 529)
_LONGEST_QUOTE = 300


class Malformed(AgentError):
    """The server finds fault with how the request is written."""

    def __init__(self, message: str) -> None:
        super().__init__(message, may_be_billed=False)


@dataclass(frozen=True)
class Complaint:
    """An error in a server's words. Servers agree on no shape for it."""

    message: str
    labels: str = ""
    """Its code, its type and the field that it blames."""

    @classmethod
    def read(cls, body: object) -> "Complaint":
        if isinstance(body, list) and len(body) == 1:
            return cls.read(body[0])
        if not isinstance(body, Mapping):
            return cls(str(body or ""))
        inner = body.get("error") or body.get("detail")
        if inner and (isinstance(inner, Mapping) or not body.get("message")):
            return cls.read(inner)
        labels = " ".join(str(body[key]) for key in ("code", "type", "param") if body.get(key))
        return cls(str(body.get("message") or body), labels)

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{self.labels} {self.message}", re.IGNORECASE))


def quoted(said: str, *, key: str | None) -> str:
    """Another program's words as a sentence of ours: short, without the key, and safe for a terminal."""
    text = without_colours(said.replace(key, "[key]") if key else said)
    line = shortened(text, _LONGEST_QUOTE)
    return "".join(letter if letter.isprintable() else " " for letter in line).rstrip(". ") + "."


def retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. A date that has passed is a wait of none."""
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            if 0 <= (seconds := float(headers.get(name, "")) / unit) < math.inf:
                return seconds
        except ValueError:
            continue
    try:
        date = parsedate_tz(headers.get("retry-after"))
        return max(mktime_tz(date) - time.time(), 0.0) if date else None
    except (ValueError, OverflowError):
        return None


def error_of_status(message: str, status: int, complaint: Complaint, headers: Mapping[str, str]) -> AgentError:
    if status == 402 or complaint.says(_OUT_OF_CREDIT):
        return AgentError(f"{message} Add credit, or raise the account's limit.", may_be_billed=False)
    if status == 413 or (status in (400, 422, 500) and complaint.says(_TOO_LONG)):
        return TooLong(f"{message} Shorten the prompt, lower max_tokens, or use a model with a longer context.")
    if status == 501 or (status in (400, 422, 500) and complaint.says(_UNSUPPORTED)):
        return Unsupported(message)
    if status in (400, 422):
        return Malformed(message)
    return AgentError(
        message,
        transient=status in (408, 409, 429) or status >= 500,
        retry_after=retry_after(headers),
        may_be_billed=status >= 500 and status not in _REFUSALS_AMONG_SERVER_ERRORS,
    )


def error_in_reply(message: str, complaint: Complaint) -> AgentError:
    """The server had taken the request, so it may have done some of the work."""
    return AgentError(message, transient=not complaint.says(f"{_NEVER_PASSES}|{_OUT_OF_CREDIT}|{_TOO_LONG}"))
