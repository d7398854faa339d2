"""Rewrite a module so that it holds all its mutants, and a variable picks one."""

import ast
from collections import Counter

LENIENT = {
    **dict.fromkeys(("GateStatus.FAIL", "GateStatus.UNDECIDED"), "GateStatus.PASS"),
    **dict.fromkeys(("GateResult.failed", "GateResult.undecided"), "GateResult.passed"),
    **dict.fromkeys(("Verdict.REFUTED", "Verdict.UNVERIFIED", "Verdict.NO_CLAIM"), "Verdict.VERIFIED"),
    **dict.fromkeys(("Exit.FAILED", "Exit.UNDECIDED"), "Exit.HOLDS"),
    "any": "all",
    "all": "any",
    "min": "max",
    "max": "min",
    "math.ceil": "math.floor",
}
OPERATORS = {
    ast.Lt: ("<", "<="),
    ast.LtE: ("<=", "<"),
    ast.Gt: (">", ">="),
    ast.GtE: (">=", ">"),
    ast.Add: ("+", None),
    ast.Sub: ("-", None),
    ast.BitOr: ("|", None),
    ast.BitAnd: ("&", None),
}
"""A comparison moves its boundary. The others lose their right side."""
BINDING = {"digest": 0, "loosening": 3}
"""What an approval is bound to: the arguments of these functions, from this one on."""
SKIPPED_FIELDS = {"annotation", "returns", "decorator_list", "args"}


class Rewriter:
    def __init__(self, path, mutants):
        """`mutants` gains each one's name in the code, and a description that outlives edits to other lines."""
        self.path, self.mutants, self.counts, self.function = path, mutants, Counter(), None

    def module(self, source):
        tree = ast.parse(source)
        for function in ast.walk(tree):
            if isinstance(function, ast.FunctionDef) and not hasattr(function, "is_rewritten"):
                self.function = function.name
                self._children(function)
        tree.body.insert(1, ast.parse("from hmas import switch as _switch").body[0])
        return ast.unparse(ast.fix_missing_locations(tree))

    def _children(self, node):
        node.is_rewritten = True
        for field, value in ast.iter_fields(node):
            is_test = (
                field in ("test", "ifs") or isinstance(node, ast.BoolOp) or isinstance(getattr(node, "op", 0), ast.Not)
            )
            if field in SKIPPED_FIELDS and not isinstance(node, ast.Call):
                continue
            if isinstance(value, list):
                value[:] = [self._node(each, is_test) if isinstance(each, ast.AST) else each for each in value]
            elif isinstance(value, ast.AST):
                setattr(node, field, self._node(value, is_test))

    def _node(self, node, is_test):
        # Wording decides nothing.
        if isinstance(node, ast.JoinedStr) or not isinstance(
            node, ast.expr | ast.stmt | ast.comprehension | ast.keyword | ast.ExceptHandler
        ):
            return node
        text = ast.unparse(node).split("\n")[0]
        if isinstance(node, ast.Name | ast.Attribute) and text in LENIENT:
            return self._choice(node, text, LENIENT[text])
        if isinstance(node, ast.Constant):
            return self._choice(node, text, str(not node.value)) if isinstance(node.value, bool) else node
        is_inverse = isinstance(getattr(node, "op", None), ast.Not)
        bound = self._bound_arguments(node)
        self._children(node)
        for at, argument in bound:
            node.args[at] = self._choice(node.args[at], f"{argument} in {text}", "None")
        if isinstance(node, ast.Raise | ast.AugAssign) or (
            isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant)
        ):
            return ast.If(self._choice(ast.Constant(True), text, "False", saying="is left out"), [node], [])
        changed = self._operator(node, text)
        is_decision = (is_test or isinstance(node, ast.Compare)) and not (isinstance(node, ast.BoolOp) or is_inverse)
        return self._choice(changed, text, "True", "False") if is_decision else changed

    def _bound_arguments(self, node):
        first = BINDING.get(ast.unparse(node.func)) if isinstance(node, ast.Call) else None
        return [] if first is None else [(at, ast.unparse(each)) for at, each in enumerate(node.args)][first:]

    def _operator(self, node, text):
        if isinstance(node, ast.Compare) and len(node.ops) == 1:
            operator, right = node.ops[0], node.comparators[0]
        elif isinstance(node, ast.BinOp):
            operator, right = node.op, node.right
        else:
            return node
        if type(operator) not in OPERATORS:
            return node
        old, new = OPERATORS[type(operator)]
        name = self._name(text, f"has {new}" if new else "loses its right side")
        call = _parsed(f"_switch.apply(lambda a, b: a {old} b, {name}=lambda a, b: a {f'{new} b' if new else ''})")
        call.args[:0] = [node.left, right]
        return call

    def _choice(self, node, text, *others, saying=None):
        keywords = [ast.keyword(self._name(text, saying or f"is {other}"), _parsed(other)) for other in others]
        return ast.Call(_parsed("_switch.choose"), [node], keywords)

    def _name(self, text, change):
        description = f"{self.path} {self.function}: `{text[:80]}` {change}"
        self.counts[description] += 1
        name = f"m{len(self.mutants)}"
        self.mutants[name] = description + f" ({self.counts[description]})" * (self.counts[description] > 1)
        return name


def _parsed(text):
    return ast.parse(text, mode="eval").body
