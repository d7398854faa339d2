"""The blocks of code in a model's reply."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.patterns import lazy

_OPENING = lazy(r"\s*(`{3,}|~{3,})\s*([^\s`]*)[^`]*")
_HERE_DOCUMENT = lazy(r"""(?<!<)<<-?\s*\\?["']?([A-Za-z_]\w*)""")
SHELLS = frozenset({"sh", "bash", "shell", "zsh", "console"})


@dataclass(frozen=True)
class Fence:
    language: str
    code: str


def fences(text: str) -> Iterator[Fence]:
    """As Markdown has them, but that a fence inside a shell's here-document is part of the code."""
    lines = iter(re.split(r"\r?\n", text))
    for line in lines:
        if opening := _OPENING.fullmatch(line):
            language = opening[2].lower()
            code = "".join(f"{line}\n" for line in _up_to(opening[1], lines, is_shell=language in SHELLS))
            yield Fence(language, textwrap.dedent(code) if line[0].isspace() else code)


def _up_to(mark: str, lines: Iterator[str], *, is_shell: bool) -> Iterator[str]:
    end_of_document = None
    for line in lines:
        if end_of_document:
            end_of_document = None if line.strip() == end_of_document else end_of_document
        elif line.strip().startswith(mark) and not line.strip().strip(mark[0]):
            return
        elif is_shell and (document := _HERE_DOCUMENT.search(line)):
            end_of_document = document[1]
        yield line
