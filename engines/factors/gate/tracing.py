"""Run candidate code on stand-ins for the fields, and keep the graph that it builds.

Each operator is also given to KunQuant, so that what it turns down is refused in its words.
"""

import ast
import difflib
import inspect
import math
import operator as python
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from KunQuant.Op import ConstantOp, Input

from hmas.engines.factors.gate.refusals import Refusal, Refused
from hmas.engines.factors.gate.syntax import parsed
from hmas.engines.factors.graph import CONSTANT, MISSING, Node, plain
from hmas.engines.factors.vocabulary.model import Operator, Vocabulary

_FILE = "<factor>"
_WITH_A_NUMBER = {"AddConst": "Add", "SubConst": "Sub", "MulConst": "Mul", "DivConst": "Div"}


def _symbol(name: str, *, is_reflected: bool = False) -> Callable[["_Series", object], "_Series"]:
    def apply(self: "_Series", other: object) -> "_Series":
        if name not in self.vocabulary.operators and name == "Pow":
            raise _refused("`**` needs Pow, which the operator file does not list", name)
        operands = [self, _constant(other, self.vocabulary) if _is_number(other) else other]
        return _applied(self.vocabulary.operator(name), operands[::-1] if is_reflected else operands, self.vocabulary)

    return apply


@dataclass(frozen=True, eq=False, repr=False)
class _Series:
    node: Node
    kunquant: Any
    vocabulary: Vocabulary

    __add__, __radd__ = _symbol("Add"), _symbol("Add", is_reflected=True)
    __sub__, __rsub__ = _symbol("Sub"), _symbol("Sub", is_reflected=True)
    __mul__, __rmul__ = _symbol("Mul"), _symbol("Mul", is_reflected=True)
    __truediv__, __rtruediv__ = _symbol("Div"), _symbol("Div", is_reflected=True)
    __pow__, __rpow__ = _symbol("Pow"), _symbol("Pow", is_reflected=True)
    __gt__, __ge__, __lt__, __le__ = map(_symbol, ("GreaterThan", "GreaterEqual", "LessThan", "LessEqual"))
    __and__, __or__ = _symbol("And"), _symbol("Or")

    def __eq__(self, other: object) -> Any:
        return _symbol("Equals")(self, other)

    def __ne__(self, other: object) -> Any:
        return ~(self == other)

    def __neg__(self) -> "_Series":
        return _symbol("Mul")(self, -1)

    def __pos__(self) -> Self:
        return self

    def __invert__(self) -> "_Series":
        return _applied(self.vocabulary.operator("Not"), [self], self.vocabulary)

    def __bool__(self) -> bool:
        raise _refused("a series is neither true nor false. Use Select(condition, x, y), with & and | in the condition")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


class _Powers(ast.NodeTransformer):
    """A power of whole numbers could take for ever."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Pow):
            return node
        return ast.copy_location(ast.Call(ast.Name("__power", ast.Load()), [node.left, node.right], []), node)


def traced(code: str, vocabulary: Vocabulary) -> Node:
    """Raises Refused. Code that could loop runs only in the sandbox."""
    tree, names = parsed(code), dict[str, Any]()
    program = compile(ast.fix_missing_locations(_Powers().visit(tree)), _FILE, "exec", dont_inherit=True)
    for name in {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}:
        if name in vocabulary.operators:
            names[name] = _callable(vocabulary.operators[name], vocabulary)
        elif name in vocabulary.fields:
            names[name] = _Series(Node.of_field(name), Input(name), vocabulary)
    names["__builtins__"] = {"range": range, "__power": lambda x, y: python.pow(float(x) if _is_number(x) else x, y)}
    try:
        exec(program, names)
    except Refused:
        raise
    except (MemoryError, RecursionError) as error:
        raise Refused(
            Refusal(
                "limit", "it ran out of memory" if isinstance(error, MemoryError) else "it calls itself without end"
            )
        ) from None
    except Exception as error:
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == _FILE]
        raise Refused(Refusal("build", _in_words(error, vocabulary.names), lines[-1] if lines else None)) from None
    if not isinstance(alpha := names.get("alpha"), _Series):
        raise Refused(
            Refusal("build", f"`alpha` is {_described(alpha) if 'alpha' in names else 'never assigned'}, not a series")
        )
    return alpha.node


def _callable(operator: Operator, vocabulary: Vocabulary) -> Callable[..., _Series]:
    signature = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in operator.arguments]
    )

    def call(*given: object, **named: object) -> _Series:
        try:
            arguments = list(signature.bind(*given, **named).args)
        except TypeError as error:
            raise _refused(f"{operator.name} is called as {operator.signature}: {error}", operator.name) from None
        return _applied(operator, arguments, vocabulary)

    return call


def _applied(operator: Operator, arguments: list[Any], vocabulary: Vocabulary) -> _Series:
    faults, inputs, parameters = [], [], {}
    for place, (name, given) in enumerate(zip(operator.arguments, arguments, strict=True), 1):
        if name in operator.parameters:
            parameters[name] = plain(given)
            if not (_is_number(given) or (operator.is_a("ConstantOp") and isinstance(given, str) and given == MISSING)):
                faults.append(f"the {name} of {operator.name} is {_described(given)}, not a number")
        elif isinstance(given, _Series):
            inputs.append(given.node)
        else:
            faults.append(f"input {place} of {operator.name} is {_described(given)}, not an operator")
    try:
        built = operator.maker(*(each.kunquant if isinstance(each, _Series) else each for each in arguments))
    except Exception as error:
        raise _refused(f"{' and '.join(faults) or f'{operator.name} is turned down'}: {error}", operator.name) from None
    if faults:
        raise _refused(" and ".join(faults), operator.name)
    if operator.is_a("ConstantOp"):
        return _constant(arguments[0], vocabulary)
    if not operator.call and (symbol := _WITH_A_NUMBER.get(operator.kunquant.__name__)):
        return _symbol(symbol)(*arguments)
    return _Series(Node(operator.name, tuple(inputs), parameters, _line()), built, vocabulary)


def _constant(value: Any, vocabulary: Vocabulary) -> _Series:
    return _Series(Node(CONSTANT, (), {"value": plain(value)}, _line()), ConstantOp(value), vocabulary)


def _is_number(value: object) -> bool:
    return (type(value) is int and abs(value) < 1e300) or (type(value) is float and math.isfinite(value))


def _described(value: object) -> str:
    if isinstance(value, _Series):
        return "a series"
    if _is_number(value):
        return f"the number {value:g}"
    return "a function" if callable(value) else f"a {type(value).__name__}"


def _in_words(error: Exception, known: tuple[str, ...]) -> str:
    if isinstance(error, NameError) and error.name:
        close = difflib.get_close_matches(error.name.lower(), lower := {name.lower(): name for name in known}, n=1)
        return f"{error.name} is no field or operator of the vocabulary" + (
            f". Did you mean {lower[close[0]]}?" if close else ""
        )
    return f"{type(error).__name__}: {str(error).replace(_Series.__name__, 'series')[:300]}"


def _line() -> int:
    return next(
        (line for frame, line in traceback.walk_stack(inspect.currentframe()) if frame.f_code.co_filename == _FILE), 0
    )


def _refused(message: str, operator: str | None = None) -> Refused:
    return Refused(Refusal("build", message, _line() or None, operator))
