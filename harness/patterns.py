"""Regular expressions that cost nothing until they are used."""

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


def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`. One report needs few of our patterns, and compiling all of them would double start-up."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))
