"""Turn the values of a TOML file into dataclasses.

pydantic takes longer to import than `hmas health` may take in all. So values that already have the right types are
built here, and pydantic is left with the rest: whatever needs converting, and the wording of every error.
"""

import dataclasses
import functools
import math
import sys
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_SCALARS = (str, int, bool, date, timedelta)
_KNOWN_SETTINGS = {"extra", "allow_inf_nan"}


class Before:
    """In `Annotated`: a function that gets the value as it was written. It raises ValueError to refuse it."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_before_validator_function(self.function, handler(source))


one_or_many = Before(lambda value: [value] if isinstance(value, str) else value)
Strings = Annotated[tuple[str, ...], one_or_many]


def build(shape: Any, value: object) -> Any:
    """Raises pydantic's ValidationError, which is a ValueError."""
    # A shape that uses more of pydantic than is known here has imported it.
    if "pydantic" not in sys.modules:
        try:
            return build_exactly(shape, value)
        except (TypeError, ValueError):
            pass
    built = _adapter(shape).validate_python(value)
    for place in _booleans_taken_for_numbers(value, built):
        from pydantic import ValidationError

        raise ValidationError.from_exception_data("", [{"type": "float_type", "loc": place, "input": value}])
    return built


def _booleans_taken_for_numbers(written: Any, built: Any, *place: str | int) -> Iterator[tuple[str | int, ...]]:
    """To pydantic `true` is 1, which as a volatility or a share is 100%."""
    if isinstance(written, bool) and type(built) in (int, float):
        yield place
    elif isinstance(written, dict):
        for key, each in written.items():
            own = built.get(key) if isinstance(built, dict) else getattr(built, str(key), None)
            yield from _booleans_taken_for_numbers(each, own, *place, key)
    elif isinstance(written, list) and isinstance(built, list | tuple):
        for index, (each, own) in enumerate(zip(written, built, strict=False)):
            yield from _booleans_taken_for_numbers(each, own, *place, index)


def build_exactly(shape: Any, value: Any) -> Any:
    """Raises TypeError or ValueError for anything that is not plainly right."""
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is Annotated and all(isinstance(mark, Before) for mark in arguments[1:]):
        for mark in reversed(arguments[1:]):
            value = mark.function(value)
        return build_exactly(arguments[0], value)
    if origin in (Union, UnionType):
        choices = [choice for choice in arguments if choice is not NoneType]
        if value is None and NoneType in arguments:
            return None
        return build_exactly(choices[0] if len(choices) == 1 else _own_type(value, choices), value)
    if origin is Literal and any(type(value) is type(choice) and value == choice for choice in arguments):
        return value
    if origin is tuple and arguments[1:] == (...,) and isinstance(value, list | tuple):
        return tuple(build_exactly(arguments[0], item) for item in value)
    if origin is dict and isinstance(value, dict):
        return {build_exactly(arguments[0], key): build_exactly(arguments[1], item) for key, item in value.items()}
    if shape is float and type(value) in (int, float) and abs(value) < 2**53 and math.isfinite(value):
        return float(value)
    if shape in _SCALARS and type(value) is shape:
        return value
    if isinstance(shape, type) and isinstance(value, dict) and value.keys() <= (fields := _fields(shape)).keys():
        return shape(**{key: build_exactly(fields[key], item) for key, item in value.items()})
    raise TypeError(shape)


def _own_type(value: object, choices: list[Any]) -> type:
    if type(value) not in choices:
        raise TypeError(choices)
    return type(value)


@functools.cache
def _fields(shape: type) -> dict[str, Any]:
    if not getattr(shape, "__pydantic_config__", {}).keys() <= _KNOWN_SETTINGS:
        raise TypeError(shape)
    return {field.name: field.type for field in dataclasses.fields(shape)}


@functools.cache
def _adapter(shape: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(shape)
