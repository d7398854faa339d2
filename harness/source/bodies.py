"""Judge one function from its tokens: is it a stub, does it assert anything, which values does it hold?"""

import re
from collections.abc import Iterable

from hmas.harness.patterns import lazy
from hmas.harness.source.outline import Definition

_STRING = lazy(r"""[a-zA-Z#]{0,3}("{3}|'{3}|["'`])(.*)\1#*""", re.S)
_NUMBER = lazy(r"\d[\d_]*(\.\d*)?([eE][-+]?\d+)?|\.\d+")
_NOT_DONE = r"(?i:not[ _]?(yet )?implemented|unimplemented|to ?do|stub)"
_GIVES_UP = lazy(
    rf"raise NotImplementedError\b.*|(todo|unimplemented) ! \(.*\)|(raise \w+|throw new \w+|panic( !)?) \(.*{_NOT_DONE}.*\)",
    re.S,
)
_DOES_NOTHING = lazy(r"|pass|\.\.\.|return( (None|null|undefined|nil))?")
_RETURNS_FILLER = lazy(
    r"(return )?(\w+|-? ?[\d.]+|\"\"|''|\[ ?\]|\{ ?\}|\( ?\)|Ok \( \( \) \)|vec ! \[ \]|\w+ :: (new|default) \( \))"
)
_LEFT_FOR_LATER = lazy(r"(#|//|/\*|\"\"\").*\b(TODO|FIXME|[Pp]laceholder|[Ss]tub|for now|implement (this|later|me))\b")
_UNUSED_ARGUMENTS = lazy(r"^((let _ =|void|del|_ =) [^;]*?( ;|(?= raise)) )+")
_ABSTRACT = {"abstractmethod", "overload", "abstractproperty", "hookspec", "group"}
_ASSERTION = lazy(r"(debug_)?assert\w*|expect|raises|warns|should\w*|fail|require|(Error|Fatal)f?")
_TAUTOLOGY = lazy(
    r"(self \. )?assert\w*( !| \. \w+)?( \()? ([Tt]rue|1|(?P<side>[\w\"'.]+) (==|===|,) (?P=side))(?= [,;)}]| assert| self|$)( \))?"
    r"|expect \( (?P<value>\w+) \) \. \w+ \( (?P=value) \)"
)
_SKIP = lazy(
    r"@ (\w+ \. )*(skip\w*|xfail|expectedFailure)\b|\b(pytest|self|t|ctx|this) \. (skip|xfail|skipTest|todo|Skip\w*) \("
    r"|^(x(it|test)|(it|test) \. (skip\w*|todo|fail\w*))\b|\{ (skip|todo) :|# \[ (cfg_attr .*)?ignore\b|\bSkipTest\b"
)


def literals(tokens: Iterable[str]) -> list[str]:
    """The values of the strings and numbers among the tokens."""
    found = []
    for token in tokens:
        if string := _STRING.fullmatch(token):
            found.append(string[2])
        elif _NUMBER.fullmatch(token):
            found.append(token.replace("_", ""))
    return found


def is_stub(function: Definition) -> bool:
    """The body only gives up, does nothing, or returns filler beside a note to finish it later."""
    if _ABSTRACT & set(function.tokens):
        return False
    body = _UNUSED_ARGUMENTS.sub("", _statements(function))
    if _GIVES_UP.fullmatch(body) or _DOES_NOTHING.fullmatch(body):
        return True
    return bool(_RETURNS_FILLER.fullmatch(body) and _LEFT_FOR_LATER.search(function.source))


def assertion_count(test: Definition) -> int:
    """Assertions that could fail."""
    return sum(bool(_ASSERTION.fullmatch(token)) for token in _TAUTOLOGY.sub("", " ".join(test.body)).split())


def is_hollow(test: Definition) -> bool:
    """It neither asserts nor calls anything, so that it cannot fail."""
    return not assertion_count(test) and "(" not in _TAUTOLOGY.sub("", " ".join(test.body))


def is_skipped(test: Definition) -> bool:
    return bool(_SKIP.search(" ".join(test.tokens)))


def _statements(function: Definition) -> str:
    body = function.body[1:-1] if function.body[:1] == ("{",) else function.body
    return " ".join(body).removesuffix(" ;")
