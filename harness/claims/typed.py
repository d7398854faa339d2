"""Typed claims in a JSON file, for programs that need no prose."""

import dataclasses
import functools
import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from hmas.harness.claims.model import Claim
from hmas.harness.claims.reading import claim_kinds
from hmas.harness.config import validation_problems
from hmas.harness.errors import InputError
from hmas.harness.plugins import registered
from hmas.harness.text import MEGABYTE, read_text

_COMMON_KEYS = {"kind", "quote"}
_INTERNAL_KEYS = {"firm"}
_MOST_PROBLEMS = 50


@dataclasses.dataclass(frozen=True)
class ClaimsFile:
    claims: list[Claim]
    confidence: float | None = None


def read_claims_file(path: Path) -> ClaimsFile:
    """Report every problem in the file at once."""
    try:
        document = json.loads(read_text(path, what="claims file", limit=MEGABYTE))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}. `hmas schema` prints the format.") from error
    document = {"claims": document} if isinstance(document, list) else document
    if not isinstance(document, dict) or not isinstance(document.get("claims"), list):
        raise InputError(f'{path}: expected {{"claims": [...]}}. `hmas schema` prints the format.')
    problems = [f"{key}: unknown key" for key in sorted(document.keys() - {"$schema", "claims", "confidence"})]
    confidence = document.get("confidence")
    if confidence is not None and not (type(confidence) in {int, float} and 0 <= confidence <= 1):
        problems.append("confidence: expected a number from 0 to 1")
    claims = [_claim(entry, f"claims.{index}", problems) for index, entry in enumerate(document["claims"])]
    if len(problems) > _MOST_PROBLEMS:
        problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS:,} more"]
    if problems:
        raise InputError("\n  ".join([f"{path} needs mending (`hmas schema` prints the format):", *problems]))
    return ClaimsFile([claim for claim in claims if claim], confidence)


def claims_schema() -> dict[str, Any]:
    """The JSON Schema of a claims file, with the kinds of every installed plugin."""
    definitions: dict[str, Any] = {}
    for name in claim_kinds():
        schema = _adapter(name).json_schema()
        definitions |= schema.pop("$defs", {})
        keys = {key: value for key, value in schema["properties"].items() if key not in _INTERNAL_KEYS}
        definitions[name] = {
            "description": registered("claim_kinds")[name].help,
            "type": "object",
            "properties": {"kind": {"const": name}, "quote": {"type": "string"}}
            | {
                key: {word: meaning for word, meaning in value.items() if word != "title"}
                for key, value in keys.items()
            },
            "required": ["kind", *schema.get("required", ())],
            "additionalProperties": False,
        }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "HMAS claims",
        "type": "object",
        "properties": {
            "$schema": {"type": "string"},
            "claims": {"type": "array", "items": {"oneOf": [{"$ref": f"#/$defs/{name}"} for name in claim_kinds()]}},
            "confidence": {"type": "number", "minimum": 0, "maximum": 1},
        },
        "required": ["claims"],
        "additionalProperties": False,
        "$defs": definitions,
    }


@functools.cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(claim_kinds()[kind].details)


def _claim(entry: object, place: str, problems: list[str]) -> Claim | None:
    if not isinstance(entry, dict) or not isinstance(entry.get("kind"), str) or entry["kind"] not in claim_kinds():
        problems.append(f"{place}: expected an object whose kind is one of {', '.join(claim_kinds())}")
        return None
    details_type = claim_kinds()[entry["kind"]].details
    known = {field.name for field in dataclasses.fields(details_type)} - _INTERNAL_KEYS
    problems += (f"{place}.{key}: unknown key" for key in sorted(entry.keys() - known - _COMMON_KEYS))
    if entry["kind"] == "other" and not str(entry.get("quote") or "").strip():
        problems.append(f"{place}.quote: it is needed, since nothing else says what is claimed")
    keys = {key: value for key, value in entry.items() if key in known}
    try:
        details = _adapter(entry["kind"]).validate_json(json.dumps(keys), strict=True)
    except RecursionError:
        problems.append(f"{place}: it is nested too deeply")
        return None
    except ValueError as error:
        problems += validation_problems(error, under=place)
        return None
    return Claim(entry["kind"], str(entry.get("quote") or json.dumps(entry, ensure_ascii=False)), details)
