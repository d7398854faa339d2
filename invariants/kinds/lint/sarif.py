"""Read the results of a SARIF 2.1.0 log as violations."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from hmas.harness.patterns import lazy
from hmas.invariants.kinds.lint.paths import ProjectPaths, is_absolute
from hmas.invariants.results import Violation

_OBJECT_START = lazy(r'(?:^|\r)[ \t\ufeff]*(\{)\s*"', flags=re.MULTILINE)
_SARIF_KEY = lazy(r'"runs"\s*:\s*(?:\[|null)', r'"\$schema"\s*:\s*"[^"]{0,300}sarif')
_FILE_SCHEME = lazy(r"(?i)\Afile:(?://(?=[a-z]:)|//[^/]*)?")
_SCHEME = lazy(r"[A-Za-z][\w+.-]*:")
_WHOLE_NUMBER = lazy(r"(\d{1,9})(?:\.0)?")
_PLACEHOLDER = lazy(r"\{\{|\}\}|\{(\d{1,9})\}")
_LINK_TO_A_LOCATION = lazy(r"(?<![\w\]\\])\[((?:[^][\\]|\\.){1,500})\]\(\d+\)")
_NOT_FAULTS = {"pass", "notApplicable", "informational"}
_TYPE_NAMES = {dict: "an object", list: "an array", str: "a string", int: "a whole number", bool: "true or false"}
# Each error of the decoder costs a pass over the text.
_MOST_FALSE_STARTS = 100
# Results may share a message or a base, and a message may repeat an argument: a small log could unfold without end.
_LONGEST_MESSAGE = 4000
_MOST_BASES = 20


def looks_like_sarif(text: str) -> bool:
    """True of a log that is cut short as well, so that it is refused and not read as something else."""
    start = _OBJECT_START.search(text)
    return bool(start and _SARIF_KEY.search(text, start.start()))


def read_sarif(text: str, *, files: Collection[str], folder: str = "", root: Path | None = None) -> list[Violation]:
    """Raises ValueError if the log is malformed, or says that its tool did not get to analyse the code."""
    paths = ProjectPaths(files, folder, root)
    violations: list[Violation] = []
    for log in _logs(text):
        if not (version := log.text("version") or "2").startswith("2"):
            raise ValueError(f"version is {version!r}, but only SARIF 2.1.0 is read")
        log.require("runs", "the tool did not get to analyse anything")
        for run in log.children("runs"):
            violations += _Run(run, paths).violations()
    return violations


@dataclass(frozen=True)
class _Object:
    """A JSON object that knows its place in the log. A key that is absent or null reads as empty."""

    fields: dict[str, Any]
    place: str = ""

    def __bool__(self) -> bool:
        return bool(self.fields)

    def require(self, key: str, meaning: str) -> None:
        if self.fields.get(key) is None:
            raise ValueError(f"{self.place}{key} is missing: {meaning}")

    def get(self, key: str, kind: type) -> Any:
        value = self.fields.get(key)
        if value is not None and type(value) is not kind:
            raise ValueError(f"{self.place}{key} should be {_TYPE_NAMES[kind]}")
        return value

    def text(self, key: str) -> str:
        return self.get(key, str) or ""

    def index(self, key: str) -> int | None:
        if digits := _WHOLE_NUMBER.fullmatch(str(self.fields.get(key))):
            return int(digits[1])
        index: int | None = self.get(key, int)
        return None if index is None or index < 0 else index

    def child(self, key: str) -> "_Object":
        return _Object(self.get(key, dict) or {}, f"{self.place}{key}.")

    def item(self, key: str, index: int) -> "_Object":
        items, place = self.get(key, list) or [], f"{self.place}{key}[{index}]"
        if index >= len(items):
            raise ValueError(f"{place} is referred to, but is not there")
        if not isinstance(items[index], dict):
            raise ValueError(f"{place} should be an object")
        return _Object(items[index], f"{place}.")

    def children(self, key: str) -> list["_Object"]:
        return [self.item(key, index) for index in range(len(self.get(key, list) or []))]


def _logs(text: str) -> list[_Object]:
    """Every log in the text, among whatever else the command printed."""
    decoder = json.JSONDecoder()
    logs: list[_Object] = []
    errors: list[str] = []
    position = 0
    while len(errors) < _MOST_FALSE_STARTS and (start := _OBJECT_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start(1))
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
        except json.JSONDecodeError as error:
            errors.append(f"line {error.lineno}, column {error.colno}: the JSON is malformed or cut short")
            if _SARIF_KEY.search(text, start.start(), error.pos):
                raise ValueError(errors[-1]) from error
            position = error.pos
        except ValueError:
            raise ValueError("the JSON has a number with thousands of digits") from None
        else:
            if "runs" in value:
                logs.append(_Object(value))
    if not logs:
        raise ValueError(errors[0] if errors else 'there is no SARIF log: no JSON object has "runs"')
    return logs


class _Run:
    def __init__(self, run: _Object, paths: ProjectPaths) -> None:
        self.run = run
        self.paths = paths
        self.tool = run.child("tool")

    def violations(self) -> Iterator[Violation]:
        for invocation in self.run.children("invocations"):
            if invocation.get("executionSuccessful", bool) is False:
                raise ValueError(f"{invocation.place}executionSuccessful is false: {_failure(invocation)}")
        self.run.require("results", "the tool did not get to analyse anything")
        for result in self.run.children("results"):
            if not _stands(result):
                continue
            result.require("message", "every result needs one")
            component = self._component(result.child("rule").child("toolComponent"))
            name, rule = self._rule(result, component)
            path, line = self._location(result)
            yield Violation(_message(result.child("message"), rule, component) or name, path, line, name)

    def _component(self, reference: _Object) -> _Object:
        if (index := reference.index("index")) is not None:
            return self.tool.item("extensions", index)
        guid = reference.text("guid")
        return self._extensions[guid] if guid and guid in self._extensions else self.tool.child("driver")

    @cached_property
    def _extensions(self) -> dict[str, _Object]:
        return {extension.text("guid"): extension for extension in self.tool.children("extensions")}

    @cached_property
    def _rules(self) -> dict[str, _Object]:
        components = [*self.tool.children("extensions"), self.tool.child("driver")]
        rules = [rule for component in components for rule in component.children("rules")]
        return {name: rule for rule in rules for name in (rule.text("id"), rule.text("guid")) if name}

    def _rule(self, result: _Object, component: _Object) -> tuple[str, _Object]:
        reference = result.child("rule")
        name = result.text("ruleId") or reference.text("id")
        index = reference.index("index") if result.index("ruleIndex") is None else result.index("ruleIndex")
        # A stray index does no harm where the rule is named too.
        if index is not None and (not name or index < len(component.get("rules", list) or [])):
            rule = component.item("rules", index)
        else:
            names = (reference.text("guid"), name, name.rpartition("/")[0])
            rule = next((self._rules[key] for key in names if key in self._rules), _Object({}))
        return name or rule.text("id"), rule

    def _location(self, result: _Object) -> tuple[str | None, int | None]:
        places = (location.child("physicalLocation") for location in result.children("locations"))
        place = next(filter(None, places), _Object({}))
        artifact = place.child("artifactLocation") or result.child("analysisTarget")
        if not artifact.text("uri") and (index := artifact.index("index")) is not None:
            artifact = self.run.item("artifacts", index).child("location")
        if not (written := artifact.text("uri")):
            return None, None
        based = _FILE_SCHEME.sub("", self._with_base(artifact))
        # Not every tool percent-encodes, and the base may be a folder that only the tool's machine has.
        spellings = (unquote(based), based, unquote(written))
        path = next(filter(None, map(self.paths.find, spellings)), written)
        return path, place.child("region").index("startLine") or None

    def _with_base(self, artifact: _Object) -> str:
        uri, seen = artifact.text("uri"), set[str]()
        while (name := artifact.text("uriBaseId")) and not (is_absolute(uri) or _SCHEME.match(uri)):
            if name in seen:
                raise ValueError(f"{artifact.place}uriBaseId leads back to itself")
            if len(seen) == _MOST_BASES:
                raise ValueError(f"{artifact.place}uriBaseId leads through more than {_MOST_BASES} others")
            seen.add(name)
            artifact = self.run.child("originalUriBaseIds").child(name)
            if base := artifact.text("uri"):
                uri = f"{base.removesuffix('/')}/{uri}"
        return uri


def _failure(invocation: _Object) -> str:
    notices = invocation.children("toolExecutionNotifications") + invocation.children("toolConfigurationNotifications")
    causes = [notice.child("message").text("text") for notice in notices if notice.text("level") == "error"]
    cause = next(filter(None, causes), invocation.text("exitCodeDescription"))
    return f"the tool failed ({' '.join(cause.split())[:300]})" if cause else "the tool failed"


def _stands(result: _Object) -> bool:
    if result.text("kind") in _NOT_FAULTS or result.text("baselineState") == "absent":
        return False
    statuses = {suppression.text("status") or "accepted" for suppression in result.children("suppressions")}
    return statuses != {"accepted"}


def _message(message: _Object, rule: _Object, component: _Object) -> str:
    name = message.text("id")
    text = (
        message.text("text")
        or rule.child("messageStrings").child(name).text("text")
        or component.child("globalMessageStrings").child(name).text("text")
        or message.text("markdown")
        or rule.child("shortDescription").text("text")
        or name
    )[:_LONGEST_MESSAGE]
    # Tools that have no arguments to fill in seldom double their braces.
    if arguments := message.get("arguments", list):
        values = [str(argument)[:_LONGEST_MESSAGE] for argument in arguments]

        def fill(match: re.Match[str]) -> str:
            if match[1] is None:
                return match[0][0]
            return values[int(match[1])] if int(match[1]) < len(values) else match[0]

        text = _PLACEHOLDER.sub(fill, text)[:_LONGEST_MESSAGE]
    return _LINK_TO_A_LOCATION.sub(r"\1", text).strip()
