"""Render promptfoo's Nunjucks templates with Jinja, as far as the two agree."""

import functools
import json
from collections.abc import Mapping
from typing import Any

from jinja2 import Template, TemplateError, Undefined
from jinja2.runtime import LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

from hmas.batteries.importing.model import Untranslatable
from hmas.batteries.importing.promptfoo.metering import FILTERS, METER, Meter, metered
from hmas.harness.text import MEGABYTE

_LONGEST = 4 * MEGABYTE
_SHARED_FILTERS = ("capitalize", "default", "first", "last", "length", "lower", "safe", "trim", "upper")


class _Array(list[Any]):
    def __bool__(self) -> bool:
        """In JavaScript, even an empty one is true."""
        return True


class _Unset(Undefined):
    """It may be tested, but not printed: that is most often a misspelled name."""

    def __str__(self) -> str:
        self._fail_with_undefined_error()


class _Nunjucks(ImmutableSandboxedEnvironment):
    # These can fill the memory from a few characters.
    intercepted_binops = frozenset({"*", "**", "%"})

    def call_binop(self, context: object, operator: str, left: object, right: object) -> Any:
        raise TemplateError(f"it computes with {operator}")

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Only data is reached, never a method of Python's."""
        if isinstance(obj, LoopContext | Undefined):
            return super().getattr(obj, attribute)
        if attribute == "length" and isinstance(obj, str | list):
            return len(obj)
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        try:
            return obj[argument]
        except (TypeError, LookupError):
            return self.undefined(obj=obj, name=argument)


def as_text(value: object) -> str:
    """As JavaScript prints a value."""
    if isinstance(value, dict):
        raise Untranslatable("it uses an object as text")
    if isinstance(value, list):
        return ",".join(map(as_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def render(template: str, variables: Mapping[str, Any]) -> str:
    if "{" not in template:
        return template
    parts, length = [], 0
    try:
        compiled = _compiled(template)
        # `shared` keeps the mapping itself, which for a sheet finds names in any case.
        for part in compiled.root_render_func(compiled.new_context(_scope(variables), shared=True)):
            parts.append(part)
            if (length := length + len(part)) > _LONGEST:
                raise TemplateError(f"it is longer than {_LONGEST // MEGABYTE} MB")
    except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError, SyntaxError) as error:
        raise Untranslatable(f"a template cannot be filled in: {str(error).rstrip('.')}") from None
    return "".join(parts)


class AnyCase(dict[str, Any]):
    """The variables of a sheet, whose headings were read in lower case."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or super().__contains__(str(name).lower())

    def __missing__(self, name: str) -> Any:
        return dict(self)[name.lower()]


def _scope(variables: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: _Array(value) if isinstance(value, list) else value for name, value in variables.items()}
    return AnyCase(given | {METER: Meter()})


@functools.lru_cache(maxsize=64)
def _compiled(template: str) -> Template:
    return _environment().from_string(metered(_environment().parse(template), _environment()))


@functools.cache
def _environment() -> _Nunjucks:
    environment = _Nunjucks(undefined=_Unset, finalize=as_text, keep_trailing_newline=True)
    shared = {name: environment.filters[name] for name in _SHARED_FILTERS}
    environment.filters = shared | FILTERS | {"dump": as_json, "load": json.loads}
    return environment
