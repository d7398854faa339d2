"""Field files: one for each family of inputs."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from hmas.engines.factors.gate.dimensions import unit_of
from hmas.engines.factors.gate.refusals import Refused
from hmas.engines.factors.gate.tracing import traced
from hmas.engines.factors.graph import plain
from hmas.engines.factors.vocabulary.model import (
    AGGREGATION,
    LAG,
    PERIOD_LAG,
    STRICT,
    Family,
    Field,
    Number,
    PeriodLags,
    Vocabulary,
)
from hmas.engines.factors.vocabulary.operator_file import are_lengths, is_a_name
from hmas.engines.factors.vocabulary.problems import Problems
from hmas.engines.factors.vocabulary.units import PURE, Unit

_OF_FORMULAS = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.keyword, ast.Name, ast.Constant)


@dataclass(frozen=True, kw_only=True)
class _File:
    __pydantic_config__: ClassVar = STRICT

    family: str = ""
    description: str = ""
    bar: bool = False
    fields: tuple[Any, ...] = ()
    period_lag: PeriodLags | None = None
    intraday: dict[str, tuple[Number, ...]] | None = None


@dataclass(frozen=True, kw_only=True)
class _Entry:
    __pydantic_config__: ClassVar = STRICT

    name: str
    column: str | None = None
    formula: str | None = None
    unit: str | int | None = None
    description: str = ""


def with_fields(vocabulary: Vocabulary, names: Iterable[str], problems: Problems) -> Vocabulary:
    fields, families = dict[str, Field](), list[Family]()
    for name in names:
        if (document := problems.mapping(name)) is None:
            continue
        if "intraday" in document and document["intraday"] in (None, True):
            document["intraday"] = {}
        file = problems.what_is_sound(_File, document, name)
        origins = [
            f"{name}: field {each.get('name', place) if isinstance(each, dict) else place}"
            for place, each in enumerate(file.fields, 1)
        ]
        entries = [
            (origin, entry)
            for origin, each in zip(origins, file.fields, strict=True)
            if (entry := problems.whole(_Entry, each, origin))
        ]
        family, own = _family(file, [entry for _, entry in entries]), dict[str, Field]()
        for cause in _of_family(file, family, families, vocabulary):
            problems.add(name, cause)
        families.append(family)
        for origin, entry in entries:
            if not is_a_name(entry.name):
                problems.add(origin, "its name is none that code could write")
            elif entry.name in fields or entry.name in own:
                problems.add(origin, "the name clashes with another field")
            elif entry.name in vocabulary.operators or entry.name == PERIOD_LAG:
                problems.add(origin, "the name clashes with an operator")
            try:
                own[entry.name] = _field(entry, family, replace(vocabulary, fields=own))
            except (ValueError, Refused) as error:
                problems.add(origin, error)
                # So that the formulas which use it are not blamed too.
                own[entry.name] = Field(name=entry.name, family=family, unit=PURE, column=entry.column)
        fields |= own
    is_intraday, operators = any(each.intraday is not None for each in families), vocabulary.operators
    operators = {name: each for name, each in operators.items() if is_intraday or AGGREGATION not in each.stages}
    operators |= {PERIOD_LAG: LAG} if any(each.period_lag for each in families) else {}
    return replace(vocabulary, fields=fields, operators=operators)


def _family(file: _File, entries: list[_Entry]) -> Family:
    return Family(
        name=file.family,
        description=file.description,
        bar=file.bar,
        columns=tuple(entry.column for entry in entries if entry.column),
        period_lag=file.period_lag,
        intraday=None
        if file.intraday is None
        else {name: tuple(map(plain, values)) for name, values in file.intraday.items()},
    )


def _of_family(file: _File, family: Family, others: list[Family], vocabulary: Vocabulary) -> Iterable[str]:
    if not family.name:
        yield "family is missing. Give it a name"
    elif family.name in (each.name for each in others):
        yield f"another file has the family {family.name}"
    if not file.fields:
        yield "it lists no fields"
    if family.intraday is None:
        return
    if any(each.intraday is not None for each in others):
        yield "a campaign has one intraday family at most"
    if family.period_lag or family.bar:
        yield "an intraday family has neither a period_lag nor `bar: true`"
    if vocabulary.operators and not any(AGGREGATION in each.stages for each in vocabulary.operators.values()):
        yield "the operator file has no session aggregation for its fields"
    for name, values in family.intraday.items():
        if vocabulary.sets and name not in vocabulary.sets:
            yield f"intraday.{name}: the operator file has no such parameter set"
        elif are_lengths(vocabulary.sets.get(name, ())) and not are_lengths(values):
            yield f"intraday.{name} must hold whole numbers from 1 up"


def _field(entry: _Entry, family: Family, earlier: Vocabulary) -> Field:
    if bool(entry.column) == bool(entry.formula):
        raise ValueError("give a column or a formula, and not both")
    unit, formula = None if entry.unit is None else Unit.parse(entry.unit), None
    if entry.formula:
        formula = traced(f"alpha = {_expression(entry.formula)}", earlier)
        if later := [
            node.operator
            for node in formula.nodes()
            if node.inputs and not earlier.operator(node.operator).is_elementwise
        ]:
            raise ValueError(f"a formula is of one bar's values, and {later[0]} is not")
        stated, unit = unit, unit_of(formula, earlier)
        if stated not in (None, unit):
            raise ValueError(f"its formula gives {unit}, and not {stated}")
    if unit is None:
        raise ValueError("unit is missing. Give one such as 1, shares or dollars/shares")
    return Field(
        name=entry.name, family=family, unit=unit, description=entry.description, column=entry.column, formula=formula
    )


def _expression(formula: str) -> str:
    """It is worked out outside the sandbox, so it has no loop, list or text that could grow."""
    try:
        tree = ast.parse(formula.strip(), mode="eval")
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"its formula is no expression: {getattr(error, 'msg', 'it is too deep')}") from None
    for node in ast.walk(tree):
        is_text = isinstance(node, ast.Constant) and not isinstance(node.value, int | float)
        if is_text or (isinstance(node, ast.expr) and not isinstance(node, _OF_FORMULAS)):
            raise ValueError(f"its formula is outside the syntax rules: it may not have `{ast.unparse(node)}`")
    return ast.unparse(tree)
