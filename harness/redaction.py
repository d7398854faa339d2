"""Remove secrets from text before it is stored or printed."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

MASK = "[redacted]"

_SECRET_WORD = r"(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret|signing)[_-]?key)"
_SECRET_NAME = re.compile(rf"(?:^|_)(?:{_SECRET_WORD}|key|pass)$|(?:^|_)secret_|password$", re.I)
_DOTENV_LINE = re.compile(r"""^\s*(?:export\s+)?(\w+)\s*=\s*(?:"([^"\n]*)"|'([^'\n]*)'|(\S*))""", re.M)
_SHORTEST_SECRET = 6

# Each pattern's first group is the part to hide.
_SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z))",
        r"://[^\s:/@]{0,200}:([^\s/]{1,200})@",
        r"\b((?:sk|rk)[-_](?=[\w-]{0,200}[0-9A-Z])[\w-]{20,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,})",
        r"\b(xox[abeprs]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35})",
        r"\b((?:hf|npm)_[A-Za-z0-9]{30,}|pypi-[\w-]{50,})",
        r"(?<!\d)(\d{8,12}:AA[\w-]{30,})",
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w+)/([\w/@-]{20,})",
        r"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)",
        r"(?i)\b(?:bearer|authorization: (?:basic|token)) +((?=[a-z]{0,200}[0-9])[\w.~+/=-]{12,})",
        r"""(?:SECRET|TOKEN|PASSWORD|PASSWD|_PASS|_KEY)=["']?(?![$<{\[])([^\s"'`]{6,})""",
        # Only a value with a digit in it, so that prose ("token: expired") and code (`token = read()`) stay.
        rf"""(?i){_SECRET_WORD}["']? ?[:=] ?["']?((?=[^\s"'`]{{0,200}}\d)[\w+/@#!%^&*~=-]{{8,}})(?![\w(\[])""",
    )
]


class Redactor:
    """Hides the secret values of the environment and of a project's `.env` files, and text shaped like a secret."""

    def __init__(self, project: Path | None = None, *, command: Sequence[str] = ()) -> None:
        """`command` may set variables of its own, as `env TOKEN=...` does."""
        named = [*os.environ.items(), *(_dotenv_values(project) if project else ())]
        named += (
            (name.lstrip("-").replace("-", "_"), value) for name, _, value in (word.partition("=") for word in command)
        )
        named += (("secret", url) for url in re.split(r"[\s,]+", os.environ.get("HMAS_ALERT_URLS", "")))
        values = {value for name, value in named if _SECRET_NAME.search(name) and _could_be_secret(value)}
        self._values = sorted(values, key=len, reverse=True)

    def text(self, text: str, *, mask: Callable[[str], str] = lambda _: MASK) -> str:
        for value in self._values:
            text = text.replace(value, mask(value))
        for shape in _SHAPES:
            text = shape.sub(lambda match: _with_first_group(match, mask(match[1])), text)
        return text

    def document(self, value: Any) -> Any:
        """A copy of a JSON-like value with every string redacted."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, Mapping):
            return {key: self.document(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.document(item) for item in value]
        return value


def _with_first_group(match: re.Match[str], replacement: str) -> str:
    return match.string[match.start() : match.start(1)] + replacement + match.string[match.end(1) : match.end()]


def _could_be_secret(value: str) -> bool:
    # A development password such as "postgres" is also a word, and hiding it would mangle the report.
    is_word = value.isalpha() and value.islower() and len(value) < 12
    return len(value) >= _SHORTEST_SECRET and not is_word


def _dotenv_values(project: Path) -> Iterator[tuple[str, str]]:
    for path in project.glob(".env*"):
        if path.is_file() and path.suffix not in {".example", ".sample", ".template"}:
            with contextlib.suppress(OSError):
                for name, *spellings in _DOTENV_LINE.findall(path.read_text("utf-8-sig", errors="replace")):
                    yield name, "".join(spellings)
