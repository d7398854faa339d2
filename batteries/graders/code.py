"""The program in a reply, in whichever of the usual shapes a model gives it. Nothing here runs it."""

import ast
import re
import textwrap

from hmas.harness.fences import SHELLS, fences
from hmas.harness.patterns import lazy
from hmas.harness.quiet import without_warnings

_NOT_CODE = SHELLS | {"text", "txt", "plaintext", "output"}
_DEFINITION = lazy(r"(?m)^(?:async +)?def +(\w+)")
_FUTURE = lazy(r"(?m)^from __future__ import .*\n")
_STARTS_CODE = lazy(r"(?m)^(?:(?:async +)?def |class |import |from \S+ import |@\w)")
_LONGEST_PARSED = 100_000
_MOST_TRIMS = 20


def program_in(reply: str, prefix: str, *, is_python: bool) -> str:
    """In Python, a `prefix` that ends in a function's head takes that function's body, or the whole function."""
    blocks = [block.code for block in fences(reply) if block.language not in _NOT_CODE and block.code.strip()]
    if not (is_python and len(reply) <= _LONGEST_PARSED):
        return prefix + ("\n".join(blocks) or f"{reply}\n")
    wanted = next(reversed(_DEFINITION.findall(prefix)), None)
    bare = re.sub(r"</?code>", "", reply).partition("```")[0]
    parts = blocks if any(_defines(block, wanted) for block in blocks) else [_without_prose(bare)]
    if defining := [place for place, part in enumerate(parts) if _defines(part, wanted)]:
        # Earlier blocks may hold its helpers. Later ones show how to use it.
        code = "\n".join(filter(_parsed, parts[: defining[-1] + 1]))
    else:
        code = next(filter(None, (_as_body(part, prefix) for part in (*blocks, bare))), "\n".join(blocks) or reply)
    return "".join(_FUTURE.findall(code)) + prefix + _FUTURE.sub("", code) + "\n"


def _parsed(code: str) -> ast.Module | None:
    try:
        with without_warnings():
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _defines(code: str, name: str | None) -> bool:
    """With more than a docstring. Where no name is wanted, any function or class will do."""
    module = _parsed(code)
    return any(
        isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        and name in (None, node.name)
        and not all(isinstance(part, ast.Expr) and isinstance(part.value, ast.Constant) for part in node.body)
        for node in (module.body if module else ())
    )


def _without_prose(text: str) -> str:
    """From the first line that looks like code, for as many paragraphs as parse."""
    if _parsed(text) or not (start := _STARTS_CODE.search(text)):
        return text
    paragraphs = text[start.start() :].split("\n\n")
    shorter = ("\n\n".join(paragraphs[: len(paragraphs) - cut]) for cut in range(min(len(paragraphs), _MOST_TRIMS)))
    return next(filter(_parsed, shorter), text)


def _as_body(code: str, prefix: str) -> str | None:
    """Servers and command lines trim a reply, and with it the indentation of its first line."""
    code = code.strip("\n").expandtabs(4)
    spellings = (code, textwrap.indent(textwrap.dedent(code), "    "), f"    {code}")
    fits = (body for body in spellings if body[:1].isspace() and _parsed(prefix + body))
    return next(fits, None) if prefix else None
