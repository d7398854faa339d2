"""promptfoo's tests as rows of a CSV file: variables, and assertions in the columns named `__expected`."""

import re
from collections.abc import Mapping
from typing import Any

from hmas.harness.patterns import lazy

_TYPES = """
    agent-rubric answer-relevance bleu classifier i?contains(?:-all|-any)? contains-(?:html|json|sql|xml)
    context-(?:faithfulness|recall|relevance) conversation-relevance cost equals factuality finish-reason g-eval gleu
    guardrails is-(?:html|json|refusal|sql|xml|valid-[a-z-]+) javascript latency levenshtein llm-rubric meteor
    model-graded-[a-z]+ moderation perplexity(?:-score)? pi python regex rouge-n ruby search-rubric similar skill-used
    starts-with tool-call-f1 trace-[a-z-]+ trajectory(?=:) webhook word-count (?:fn|eval|grade|file)(?=:)
"""
_ASSERTION = lazy(rf"(?s)((?:not-)?(?:{'|'.join(_TYPES.split())}))(?:\(([\d.]+)\))?(?::(.*))?")
_ALIASES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}


def has_assertions(row: Mapping[str, Any]) -> bool:
    return any(heading.startswith("__expected") for heading in row)


def as_test(row: Mapping[str, str]) -> dict[str, Any]:
    filled = {heading: cell for heading, cell in row.items() if cell.strip()}
    thresholds = (cell for heading, cell in filled.items() if re.fullmatch(r"__(?:config:.*:)?threshold", heading))
    return {
        "vars": {heading: cell for heading, cell in row.items() if not heading.startswith("__")},
        "assert": [_assertion(cell.strip()) for heading, cell in filled.items() if heading.startswith("__expected")],
        "options": {name: filled[f"__{name}"] for name in ("prefix", "suffix") if f"__{name}" in filled},
        "threshold": next(thresholds, None),
        "providerOutput": filled.get("__provideroutput"),
    }


def _assertion(cell: str) -> dict[str, Any]:
    match = _ASSERTION.fullmatch(cell)
    if match is None or match[1] == "file":
        return {"type": "equals", "value": cell}
    kind, threshold, value = match.groups()
    assertion = {"type": _ALIASES.get(kind, kind), "value": value and value.strip()}
    return assertion | ({"threshold": threshold} if threshold else {})
