"""Regular expressions that read as lists, and cost nothing until they are used."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self.flags = flags

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(self.pattern, self.flags), name)
        setattr(self, name, attribute)
        return attribute


def lazy(*alternatives: str, flags: int = 0) -> re.Pattern[str]:
    """A pattern for any of the alternatives. A report needs few of ours, and compiling all would double start-up."""
    return cast(re.Pattern[str], _LazyPattern("|".join(alternatives), flags))


def one_of(phrases: str) -> str:
    """A group for any of the phrases, which are set apart by a comma and a space or a line break."""
    return "(?:" + "|".join(re.split(r",\s+", phrases.strip())) + ")"


def words(phrases: str) -> re.Pattern[str]:
    """A pattern for any of the phrases, as whole words."""
    return lazy(rf"\b{one_of(phrases)}\b")
