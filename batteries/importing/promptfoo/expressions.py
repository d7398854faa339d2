"""JavaScript's regular expressions, in Python's spelling."""

import re
import warnings

from hmas.batteries.importing.model import Untranslatable

_TOKEN = re.compile(r"\[(?:\\.|[^\]\\])*\]|\\.|\(\?<(?![=!])|\(\?[^:=!<]|\{,|[*+?}]\+|.", re.S)
_SPELLINGS = {
    "^": r"\A",
    "$": r"\Z",
    "(?<": "(?P<",
    "{,": r"\{,",
    r"\s": r"(?u:\s)",
    r"\S": r"(?u:\S)",
    "[^]": "(?s:.)",
}
_MEANS_SOMETHING_ELSE = re.compile(r"\\[AZaNU]|\(\?[^<]|[*+?}]\+|\[\]")


def from_javascript(expression: str) -> str:
    tokens = _TOKEN.findall(expression)
    # In JavaScript, \d, \w and \b know only ASCII.
    translated = f"(?a:{''.join(_SPELLINGS.get(token, token) for token in tokens)})"
    if any(map(_MEANS_SOMETHING_ELSE.fullmatch, tokens)) or not _compiles(translated):
        raise Untranslatable(f"the regular expression {expression} has no like in Python")
    return translated


def _compiles(expression: str) -> bool:
    with warnings.catch_warnings(action="error"):
        try:
            re.compile(expression)
        except (re.error, Warning, OverflowError, RecursionError):
            return False
    return True
