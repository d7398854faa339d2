"""Make every line of a check count. `set -e` lets `! a` fail, and the left of `a && b`."""

import re
import shlex

from hmas.harness.fences import marking_documents

_EXEMPT = re.compile(r"(?!(?:if|elif|while|until)\b|#)(?!.*\b(?:exit|return|continue|break)\b)(?:! |\S.*&&)")
_GOES_ON = re.compile(r"(?:[\\|{(]|&&|\b(?:then|do|in))$")


def strict(check: str) -> str:
    lines, commands = ["set -e"], ""
    for line, is_in_a_document in marking_documents(check.splitlines()):
        lines.append(line)
        if is_in_a_document:
            continue
        commands += f"{line}\n"
        if _EXEMPT.match(line) and not _GOES_ON.search(line.rstrip()) and _has_no_open_quote(commands):
            lines.append("[ $? = 0 ] || exit 1")
            commands = ""
    return "\n".join(lines)


def _has_no_open_quote(script: str) -> bool:
    try:
        shlex.split(script, comments=True)
    except ValueError:
        return False
    return True
