"""Read a reviewer's reply. Each ValueError is worded for the reviewer too, and repeats nothing that it wrote."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hmas.harness.agents.model import Reply, split_reasoning
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.patterns import lazy

_LONGEST_REPLY = 100_000
_SHORTEST_QUOTE, _SHORTEST_LINE, _FEWEST_LETTERS = 10, 6, 3

_OPENING = lazy(r'\{\s*"')
_VERDICT_KEY = lazy(r"""(?i)["']verdict\\?["']\s*:""")
_NESTING = lazy(r'(?:\[|"\s*:)\s*\Z')
_REASONING = lazy(r"<(/?)(?:think|thinking|reasoning)>")
_HUNK = lazy(r"(?m)^@@ ")
_HEADINGS = lazy(r"(?m)^ *(?:[-+]{2,3} (?:[ab]/|/dev/null).*|@@ [-+\d, ]+@@)$")
_MARGIN = lazy(r"(?m)^[-+]")


@dataclass(frozen=True)
class Verdict:
    verdict: str
    quote: str
    reason: str
    exhibit: Exhibit
    """The one that has the quote."""


def read_verdict(reply: Reply, allowed: Collection[str], exhibits: Sequence[Exhibit]) -> Verdict:
    if reply.finish != "stop":
        raise ValueError(
            "the reply was cut off at its length limit" if reply.finish == "length" else "it did not answer"
        )
    found = _only_object(split_reasoning(reply.text)[0])
    verdict, quote, reason = found["verdict"], found.get("quote", found.get("evidence")), found.get("reason", "")
    if not isinstance(verdict, str) or (verdict := verdict.lower()) not in allowed:
        raise ValueError(f"the verdict is not exactly one of {', '.join(allowed)}")
    if not (isinstance(quote, str) and isinstance(reason, str)):
        raise ValueError("the object needs a quote, and it and the reason must be strings")
    return Verdict(verdict, quote.strip(), reason.strip(), _exhibit_with(quote, exhibits))


def _only_object(text: str) -> dict[str, Any]:
    if len(text) > _LONGEST_REPLY:
        raise ValueError("the reply is far too long")
    verdicts = [(start, end, found) for start, end, found in json_objects(text) if "verdict" in found]
    if not verdicts:
        raise ValueError("the reply has no JSON object with a verdict")
    start, end, found = verdicts[0]
    # A verdict in a broken object counts too: the one that parses may be a quotation inside it.
    if len(verdicts) > 1 or _VERDICT_KEY.search(f"{text[:start]} {text[end:]}"):
        raise ValueError("the reply has more than one verdict")
    if _NESTING.search(text[:start]):
        raise ValueError("the object with the verdict is inside something else")
    if _REASONING.findall(text[:start])[-1:] == [""]:
        raise ValueError("the verdict is inside the reasoning")
    return found


def json_objects(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """The outermost ones, and where they start and end."""
    decoder, position = json.JSONDecoder(object_pairs_hook=_without_repeats), 0
    while opening := _OPENING.search(text, position):
        try:
            found, position = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError:
            position = opening.end()
        except RecursionError:
            raise ValueError("the reply is nested too deeply") from None
        else:
            yield opening.start(), position, found


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("the object has a key twice")
    return found


def _exhibit_with(quote: str, exhibits: Sequence[Exhibit]) -> Exhibit:
    if quote.strip() and not _HEADINGS.sub("", quote).strip():
        raise ValueError("the quote is only a heading of the diff: quote what changed")
    problem = "the quote is not in the artifacts"
    for exhibit in exhibits:
        readings = [(quote, exhibit.text)]
        if exhibit.source.startswith("diff") or _HUNK.search(exhibit.text):
            readings.insert(0, (_MARGIN.sub("", quote), _MARGIN.sub("", exhibit.text)))
        for words, text in readings:
            if _squeezed(words) in _squeezed(text):
                if _is_telling(_squeezed(words), text):
                    return exhibit
                problem = "the quote is too short to be evidence: quote a whole line"
    raise ValueError(problem)


def _is_telling(quote: str, text: str) -> bool:
    if quote == _squeezed(text):
        return bool(quote)
    is_a_line = len(quote) >= _SHORTEST_LINE and quote in map(_squeezed, text.splitlines())
    return (is_a_line or len(quote) >= _SHORTEST_QUOTE) and sum(map(str.isalnum, quote)) >= _FEWEST_LETTERS


def _squeezed(text: str) -> str:
    return "".join(text.split())
