"""A file of claims, each with the document that should support it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, listing, read_text

LARGEST_FILE = 256 * MEGABYTE
LONGEST_DOCUMENT = 2_000_000
LONGEST_CLAIM = 10_000


@dataclass(frozen=True)
class Line:
    number: int
    id: str | int | None
    document: str
    claim: str


def read_pairs(path: Path) -> list[Line]:
    """JSON lines. Other keys are ignored, and so are blank lines."""
    place = "standard input" if str(path) == "-" else str(path)
    text = read_text(path, what="file of pairs", limit=LARGEST_FILE)
    # Not splitlines: JSON may hold U+2028 and its like unescaped.
    numbered = [(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
    if not numbered:
        raise InputError(f'{place}: it has no pairs. Give one on each line: {{"document": "...", "claim": "..."}}')
    lines = []
    for number, line in numbered:
        try:
            lines.append(_line(number, json.loads(line)))
        except (json.JSONDecodeError, RecursionError) as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too deep"
            raise InputError(f"{place}, line {number}: not JSON ({cause}). Give one object on each line.") from None
        except ValueError as error:
            raise InputError(f"{place}, line {number}: {error}.") from None
    return lines


def _line(number: int, record: Any) -> Line:
    if not isinstance(record, dict):
        raise ValueError("it is not an object. Give one on each line, with `document` and `claim`")
    for key, longest in (("document", LONGEST_DOCUMENT), ("claim", LONGEST_CLAIM)):
        if key not in record:
            raise ValueError(f"it has no `{key}` (it has: {listing(record) or 'nothing'})")
        if not isinstance(record[key], str):
            raise ValueError(f"`{key}` must be a string")
        if len(record[key]) > longest:
            raise ValueError(f"`{key}` is over the limit of {longest:,} characters")
    if not any(map(str.isalnum, record["claim"])):
        raise ValueError("`claim` is empty")
    # Tokenizers refuse half of a surrogate pair, which JSON can spell.
    document, claim = (record[key].encode(errors="replace").decode() for key in ("document", "claim"))
    return Line(number, record["id"] if isinstance(record.get("id"), str | int) else None, document, claim)
