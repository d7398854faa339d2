"""promptfoo's assertions as graders."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from hmas.batteries.importing.model import TaskKeys, Untranslatable
from hmas.batteries.importing.promptfoo.documents import STRUCTURED, Folder, is_link, parse, read_document, read_file
from hmas.batteries.importing.promptfoo.expressions import from_javascript
from hmas.batteries.importing.promptfoo.templates import as_json, as_text, render

_CONTAINS = re.compile(r"(i?)contains(?:-(all|any))?")
_KNOWN = re.compile(r"(?:not-)?(?:equals|i?contains(?:-all|-any)?|regex|starts-with)|is-json|llm-rubric")
_HARMLESS_KEYS = {"type", "value", "metric", "provider", "description"}
# promptfoo refuses JSON in a code fence, which `json-schema` by itself accepts.
_FENCE = r'(?m)^[^"\n]*(?:```|~~~)'
_LONGEST_LIST = 100_000
_DRAFT = "http://json-schema.org/draft-07/schema#"


@dataclass
class _Demands:
    require: list[str] = field(default_factory=list)
    forbid: list[str] = field(default_factory=list)
    graders: list[dict[str, Any]] = field(default_factory=list)
    target: str | None = None
    example: list[str] = field(default_factory=list)
    """Pieces of a reply that meets them all."""
    has_example: bool = True


def graded_by(assertions: list[Any], variables: Mapping[str, Any], folder: Folder) -> TaskKeys:
    """The `grader` of a task, with its `target` and `reference` where the assertions give them away."""
    demands = _Demands()
    for assertion in _flattened(assertions):
        _add(demands, assertion["type"], _value(assertion.get("value"), variables, folder))
    if demands == _Demands():
        raise Untranslatable("it has no assertion")
    if demands.target and demands.forbid and not demands.require:
        demands.require.append(r"\S")  # Otherwise the grader would look for the target as a pattern.
    patterns = {key: value for key, value in (("require", demands.require), ("forbid", demands.forbid)) if value}
    graders = [*([{"kind": "pattern", **patterns}] if patterns else []), *demands.graders]
    return {"target": demands.target, "reference": _reference(demands), "grader": graders}


def _flattened(assertions: list[Any]) -> Iterator[dict[str, Any]]:
    for assertion in assertions:
        if not isinstance(assertion, dict) or not isinstance(kind := assertion.get("type"), str):
            raise Untranslatable("an assertion has no type")
        if kind != "assert-set" and not _KNOWN.fullmatch(kind):
            raise Untranslatable(f"no grader means the same as `{kind}`")
        for key, value in assertion.items():
            if key not in _HARMLESS_KEYS and (kind, key) != ("assert-set", "assert") and (key, value) != ("weight", 1):
                raise Untranslatable(f"an assertion has a `{key}`")
        inner = assertion.get("assert")
        yield from _flattened(inner if isinstance(inner, list) else [inner]) if kind == "assert-set" else [assertion]


def _value(value: Any, variables: Mapping[str, Any], folder: Folder) -> Any:
    if is_link(value):
        file, *others = folder.find(value)
        if others:
            raise Untranslatable(f"{value} names several files")
        return read_document(file) if file.suffix in STRUCTURED else read_file(file).strip()
    if isinstance(value, list):
        return [_value(item, variables, folder) if isinstance(item, str) else item for item in value]
    return render(value, variables) if isinstance(value, str) else value


def _add(demands: _Demands, kind: str, value: Any) -> None:
    if kind.endswith("regex") or (kind == "is-json" and value):
        demands.has_example = False
    if kind == "is-json":
        _add_schema(demands, (parse(value) if isinstance(value, str) else value) or {})
        demands.example.append("{}")
    elif value is None or not str(value).strip() or (value == [] and kind != "equals"):
        raise Untranslatable(f"its `{kind}` has no value")
    elif kind == "llm-rubric":
        demands.graders.append({"kind": "judge", "criteria": value if isinstance(value, str) else as_json(value)})
    elif kind == "equals" and isinstance(value, dict | list):
        _add_schema(demands, {"const": value})
        demands.example.append(as_json(value))
    elif kind == "equals" and demands.target is None:
        demands.target = as_text(value).strip()
        demands.graders.append({"kind": "exact"})
    elif kind.startswith("not-"):
        patterns, _ = _patterns(kind.removeprefix("not-"), value)
        all_at_once = r"\A" + "".join(f"(?=(?s:.*?){pattern})" for pattern in patterns)
        demands.forbid.append(patterns[0] if len(patterns) == 1 else all_at_once)
    else:
        patterns, example = _patterns(kind, value)
        demands.require += patterns
        demands.example.insert(0 if kind == "starts-with" else len(demands.example), example)


def _patterns(kind: str, value: Any) -> tuple[list[str], str]:
    """Those that must all be found, and a text that may have them."""
    contains = _CONTAINS.fullmatch(kind)
    if contains and contains[2]:
        texts = list(map(as_text, value)) if isinstance(value, list) else _comma_separated(as_text(value))
    elif isinstance(value, list | dict):
        raise Untranslatable(f"the value of its `{kind}` is not text")
    else:
        texts = [as_text(value)]
    if contains:
        escaped = ["|".join(map(re.escape, texts))] if contains[2] == "any" else list(map(re.escape, texts))
        return [f"(?{contains[1]}:{pattern})" for pattern in escaped], " ".join(texts)
    if kind == "regex":
        return [from_javascript(texts[0])], ""
    whole = rf"\A{re.escape(texts[0].strip())}\Z"
    return [whole if kind == "equals" else rf"\A{re.escape(texts[0].lstrip())}"], texts[0]


def _comma_separated(text: str) -> list[str]:
    cells = next(csv.reader([re.sub(r"[\r\n]", " ", text[:_LONGEST_LIST])], skipinitialspace=True))
    if re.search(r'\\"|[\r\n]', text) or len(text) > _LONGEST_LIST or not any(map(str.strip, cells)):
        raise Untranslatable("its list of values cannot be read with certainty")
    return [cell.strip() for cell in cells if cell.strip()]


def _add_schema(demands: _Demands, schema: object) -> None:
    if not isinstance(schema, dict):
        raise Untranslatable("its JSON schema is not an object")
    if "const" not in schema and '"format":"' in as_json(schema):
        raise Untranslatable("its JSON schema has a `format`, which would not be checked")
    demands.graders.append({"kind": "json-schema", "schema": {"$schema": _DRAFT, **schema}})
    demands.forbid.append(_FENCE)


def _reference(demands: _Demands) -> str | None:
    """A reply made of the texts that are asked for, where those are all that is asked."""
    if demands.target is not None or not (demands.has_example and demands.example):
        return None
    reply = " ".join(demands.example)
    is_mixed = len(demands.example) > 1 and any(grader["kind"] == "json-schema" for grader in demands.graders)
    return None if is_mixed or any(re.search(pattern, reply) for pattern in demands.forbid) else reply
