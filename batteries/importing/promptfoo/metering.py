"""Bound a template's time and memory, by charging for each value that it prints, loops over or builds another from."""

from typing import Any

from jinja2 import Environment, TemplateError, nodes, pass_context, pass_eval_context
from jinja2.filters import sync_do_join
from jinja2.runtime import Context
from jinja2.visitor import NodeTransformer

from hmas.harness.text import MEGABYTE

METER = "the meter"
"""Its name in the scope and among the filters, which no template can spell."""

_MOST = 32 * MEGABYTE
_FOR_EACH_VALUE = 32
_BUILDERS = (nodes.Add, nodes.Assign, nodes.Concat, nodes.List, nodes.Output, nodes.Pair, nodes.Tuple)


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
        is_looped_over = isinstance(parent, nodes.For) and node is parent.iter
        is_computed = isinstance(node, nodes.Filter | nodes.Call) and not isinstance(parent, nodes.CallBlock)
        is_used = isinstance(parent, _BUILDERS) and getattr(node, "ctx", "load") == "load"
        node = self.generic_visit(node, node)
        if isinstance(node, nodes.For):
            node.body.insert(0, nodes.ExprStmt(_charging(nodes.Const(None, lineno=node.lineno)), lineno=node.lineno))
        return _charging(node) if is_looped_over or is_computed or is_used else node


def _charging(node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, METER, [], [], None, None, lineno=node.lineno)


@pass_context
def _charged(context: Context, value: object) -> object:
    context[METER].charge(value)
    return value


@pass_eval_context
def _join(context: nodes.EvalContext, items: Any, separator: object = "", attribute: str | None = None) -> str:
    """The one filter whose result can be many times the size of what it is given."""
    if len(items) * len(str(separator)) > _MOST:
        raise _too_much()
    return sync_do_join(context, items, str(separator), attribute)


def _too_much() -> TemplateError:
    return TemplateError(f"it works through over {_MOST // MEGABYTE} MB, or {_MOST // _FOR_EACH_VALUE:,} values")


FILTERS = {METER: _charged, "join": _join}
