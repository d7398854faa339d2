"""Bound a template's time and memory, by charging for each turn of a loop and each value that it prints or builds."""

from typing import Any

from jinja2 import Environment, nodes, pass_context, pass_eval_context
from jinja2.filters import sync_do_join
from jinja2.runtime import Context
from jinja2.visitor import NodeTransformer

from hmas.batteries.importing.model import OverLimit
from hmas.harness.text import MEGABYTE

METER = "the meter"
"""Its name in the scope and among the filters, which no template can spell."""

_MOST = 32 * MEGABYTE
_FOR_EACH_VALUE = 32
_BUILDERS = (nodes.Add, nodes.Concat, nodes.List, nodes.Output, nodes.Pair, nodes.Tuple)
_FILTERS_THAT_BUILD_NOTHING = ("default", "first", "last")


class Meter:
    def __init__(self) -> None:
        self._left = _MOST

    def charge(self, value: object) -> None:
        self._left -= _FOR_EACH_VALUE + (len(value) if isinstance(value, str) else 0)
        if self._left < 0:
            raise _too_much()
        if isinstance(value, list | tuple | dict):
            for part in value.items() if isinstance(value, dict) else value:
                self.charge(part)


def metered(template: nodes.Template, environment: Environment) -> nodes.Template:
    _Metering().visit(template, None).set_environment(environment)
    return template


class _Metering(NodeTransformer):
    def visit(self, node: nodes.Node, *parents: Any, **_: Any) -> nodes.Node:
        (parent,) = parents
        is_charged = _builds(node, parent) or (isinstance(parent, _BUILDERS) and getattr(node, "ctx", "load") == "load")
        node = self.generic_visit(node, node)
        if isinstance(node, nodes.For):
            # The test runs for each item, also for those that it keeps from the body.
            turn = _charging(nodes.Const(True, lineno=node.lineno))
            node.test = nodes.And(turn, node.test, lineno=node.lineno) if node.test else None
            node.body.insert(0, nodes.ExprStmt(turn, lineno=node.lineno))
        return _charging(node) if is_charged else node


def _builds(node: nodes.Node, parent: nodes.Node | None) -> bool:
    if isinstance(node, nodes.Filter):
        return node.name not in _FILTERS_THAT_BUILD_NOTHING
    if isinstance(node, nodes.Getitem):
        return isinstance(node.arg, nodes.Slice)
    return isinstance(node, nodes.Call) and not isinstance(parent, nodes.CallBlock)


def _charging(node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, METER, [], [], None, None, lineno=node.lineno)


@pass_context
def _charged(context: Context, value: object) -> object:
    context[METER].charge(value)
    return value


@pass_eval_context
def _join(context: nodes.EvalContext, items: Any, separator: object = "", attribute: str | None = None) -> str:
    """The one filter whose result can be many times the size of what it is given."""
    items = list(items)
    if len(items) * len(str(separator)) > _MOST:
        raise _too_much()
    return sync_do_join(context, items, str(separator), attribute)


def _too_much() -> OverLimit:
    return OverLimit(f"a template works through over {_MOST // MEGABYTE} MB, or {_MOST // _FOR_EACH_VALUE:,} values")


FILTERS = {METER: _charged, "join": _join}
