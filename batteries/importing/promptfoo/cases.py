"""One test of promptfoo's: its defaults, its variables, and the task that it makes with a prompt."""

import contextlib
import itertools
import math
from collections.abc import Mapping
from typing import Any

from hmas.batteries.importing.model import TaskKeys, Untranslatable
from hmas.batteries.importing.promptfoo.assertions import graded_by
from hmas.batteries.importing.promptfoo.documents import Folder, is_link, read_document, read_file
from hmas.batteries.importing.promptfoo.prompts import filled
from hmas.batteries.importing.promptfoo.templates import as_json, as_text, render

_MOST_COMBINATIONS = 10_000
_DEEPEST_VARIABLE = 5
_KEYS = {"vars", "assert", "options", "description", "metadata"}
_OPTIONS = {"prefix", "suffix", "disableVarExpansion", "disableDefaultAsserts", "provider", "runSerially", "repeat"}


def with_defaults(test: object, defaults: object, folder: Folder) -> dict[str, Any]:
    own, shared = _parts(test, folder), _parts(defaults, folder)
    inherited = [] if own["options"].get("disableDefaultAsserts") else shared["assert"]
    return {key: shared[key] | own[key] for key in ("vars", "options")} | {"assert": inherited + own["assert"]}


def combinations(test: Mapping[str, Any], folder: Folder) -> list[dict[str, Any]]:
    """A variable that is a list of texts, or a glob, makes a task for each of its values."""
    expands = not test["options"].get("disableVarExpansion")
    choices = [_choices(value, folder, expands=expands) for value in test["vars"].values()]
    if math.prod(map(len, choices)) > _MOST_COMBINATIONS:
        raise Untranslatable(f"its variables have more than {_MOST_COMBINATIONS:,} combinations")
    return [dict(zip(test["vars"], values, strict=True)) for values in itertools.product(*choices)]


def task_of(test: Mapping[str, Any], template: str, variables: dict[str, Any], folder: Folder) -> TaskKeys:
    for _ in range(_DEEPEST_VARIABLE):
        variables = {name: _resolved(value, variables) for name, value in variables.items()}
    prefix, suffix = (as_text(test["options"].get(name)) for name in ("prefix", "suffix"))
    grading = graded_by(test["assert"], variables, folder)
    return filled(prefix + template + suffix, variables) | grading


def _parts(test: object, folder: Folder) -> dict[str, Any]:
    if not isinstance(test, dict):
        raise Untranslatable("it is not a table of `vars` and `assert`")
    variables, assertions, options = test.get("vars") or {}, test.get("assert") or [], test.get("options") or {}
    if isinstance(variables, str):
        variables, *others = folder.documents(variables)
        if others:
            raise Untranslatable("its `vars` are in several files")
    if not (isinstance(variables, dict) and isinstance(assertions, list) and isinstance(options, dict)):
        raise Untranslatable("its `vars` and `options` must be tables, and its `assert` a list")
    foreign = [key for key in test if key not in _KEYS and test[key] is not None]
    foreign += [f"options.{key}" for key in options if key not in _OPTIONS]
    if foreign:
        raise Untranslatable(f"it has `{foreign[0]}`")
    return {"vars": variables, "options": options, "assert": _linked(assertions, folder)}


def _linked(assertions: list[Any], folder: Folder) -> list[Any]:
    found = [part for each in assertions for part in (folder.documents(each) if is_link(each) else [each])]
    return [assertion for each in found for assertion in (each if isinstance(each, list) else [each])]


def _choices(value: Any, folder: Folder, *, expands: bool) -> list[Any]:
    if is_link(value):
        return [
            as_json(read_document(file)) if file.suffix in (".yaml", ".yml") else read_file(file).strip()
            for file in folder.find(value)
        ]
    if expands and isinstance(value, list) and value and isinstance(value[0], str):
        return [choice for each in value for choice in _choices(each, folder, expands=False)]
    if '"file://' in as_json(value):
        raise Untranslatable("a variable has a link to a file within it")
    return [value.removesuffix("\n") if isinstance(value, str) else value]


def _resolved(value: Any, variables: Mapping[str, Any]) -> Any:
    """A variable may use others. Braces that are no template of theirs stay as they are."""
    if isinstance(value, str):
        with contextlib.suppress(Untranslatable):
            return render(value, variables)
    return value
