"""Errors that differ only in their particulars have one cause."""

import re

from hmas.harness.text import without_colours

_LONGEST = 200
_DAYS = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*"
_MONTHS = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_PARTICULARS = [
    (re.compile(pattern), stand_in)
    for pattern, stand_in in (
        (r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.,]*\d(?:Z|[+-]\d\d:?\d\d)?)?|\b\d\d:\d\d:\d\d(?:[.,]\d+)?", "<time>"),
        (rf"\b(?:{_DAYS},? )?(?:\d\d?[ /-])?{_MONTHS}(?=[ /.-]+\d)", "<time>"),
        (r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]+\b", "<id>"),
        (r"(?i)\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b", "<id>"),
        (r"(?:/var/folders|/tmp)/[^\s'\":]+", "<temporary file>"),
    )
]
# A status or an errno is the cause itself, and is kept.
_AMOUNT = re.compile(r"(?i)(\b(?:status|code|errno|http|error|signal)[ :=]{1,2}\d{1,3}\b)|(?<![a-z\d])\d+(?:[.,]\d+)*")


def cause_of(message: str) -> str:
    """The first line, without its times, ids and amounts."""
    line = next((line for line in without_colours(message).splitlines() if line.strip()), "no message")[: 5 * _LONGEST]
    for pattern, stand_in in _PARTICULARS:
        line = pattern.sub(stand_in, line)
    return " ".join(_AMOUNT.sub(lambda match: match[1] or "<n>", line).split())[:_LONGEST]
