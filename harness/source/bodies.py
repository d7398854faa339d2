"""Judge one function from its tokens: is it a stub, does it assert anything, which values does it hold?"""

import re
from collections.abc import Iterable

from hmas.harness.patterns import lazy, one_of
from hmas.harness.source.outline import Definition

# These patterns are for tokens joined by spaces.
_STRING = lazy(r"""[a-zA-Z#]{0,3}("{3}|'{3}|["'`])(.*)\1#*""", flags=re.S)
_NUMBER = lazy(r"\d[\d_]*(\.\d*)?([eE][-+]?\d+)?", r"\.\d+")
_NOT_DONE = r"(?i:not[ _]?(yet )?implemented|not (written|done|built) yet|unimplemented|coming soon|to ?do|stub)"
_GIVES_UP = lazy(
    r"raise NotImplementedError\b.*",
    r"(todo|unimplemented) ! \(.*\)",
    rf"(raise \w+|throw new \w+|panic( !)?) \(.*{_NOT_DONE}.*\)",
    flags=re.S,
)
_DOES_NOTHING = lazy("", "pass", r"\.\.\.", "return( (None|null|undefined|nil))?")
_FILLER = one_of(r"""
    \w+, -? ?[\d.]+, "", '', \[ ?\], \{ ?\}, \( ?\), Ok \( \( \) \), vec ! \[ \], \w+ :: (new|default) \( \)
""")
_RETURNS_FILLER = lazy(f"(return )?{_FILLER}")
_LEFT_FOR_LATER = lazy(r'(#|//|/\*|""").*\b(TODO|FIXME|[Pp]laceholder|[Ss]tub|for now|implement (this|later|me))\b')
_UNUSED_ARGUMENTS = lazy(r"^((let _ =|void|del|_ =) [^;]*?( ;|(?= raise)) )+")
_ABSTRACT = {"abstractmethod", "overload", "abstractproperty", "hookspec", "group"}
_ASSERTION = lazy(one_of(r"(debug_)?assert\w*, expect, raises, warns, should\w*, fail, require, (Error|Fatal)f?"))
_ALWAYS_TRUE = r"""([Tt]rue|1|(?P<side>[\w"'.]+) (==|===|,) (?P=side))(?= [,;)}]| assert| self|$)"""
_TAUTOLOGY = lazy(
    rf"(self \. )?assert\w*( !| \. \w+)?( \()? {_ALWAYS_TRUE}( \))?",
    r"expect \( (?P<value>\w+) \) \. \w+ \( (?P=value) \)",
)
_MANY_CASES = lazy(r"\b(?:parametrize|subTest|forEach|for)\b", r"\. (?:each|Run)\b", r"# \[ case\b", r"@ given\b")
_SKIP = lazy(
    r"@ (\w+ \. )*(skip\w*|xfail|expectedFailure)\b|\bSkipTest\b",
    r"\b(pytest|self|t|ctx|this) \. (skip|xfail|skipTest|todo|Skip\w*) \(",
    r"^(x(it|test)|(it|test) \. (skip\w*|todo|fail\w*))\b|\{ (skip|todo) :",
    r"# \[ (cfg_attr .*)?ignore\b",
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


def has_many_cases(tokens: Iterable[str]) -> bool:
    """One function can be many tests: parametrised, in a loop, or by a table."""
    return bool(_MANY_CASES.search(" ".join(tokens)))


def is_skipped(test: Definition) -> bool:
    return bool(_SKIP.search(" ".join(test.tokens)))


def _statements(function: Definition) -> str:
    body = function.body[1:-1] if function.body[:1] == ("{",) else function.body
    return " ".join(body).removesuffix(" ;")
