"""A fault may be a leaked key, which its proof must not publish again."""

import re

from hmas.harness.git.change import differences
from hmas.harness.git.tree import Entry, Tree
from hmas.harness.redaction import Redactor

_PREFIX = re.compile(r"[A-Za-z]{2,6}[_-]|A[KS]IA|AIza")


def without_secrets(bad: Tree, good: Tree, redactor: Redactor) -> Tree:
    """In the lines that only `bad` has, each secret gives way to text of its shape, which a pattern still matches."""
    edited = {}
    for path in differences(good, bad).keys() & bad.keys():
        shared, text = set(good.text(path).split("\n")), bad.text(path)
        masked = redactor.text(text, mask=same_shape)
        if masked != text:
            pairs = zip(text.split("\n"), masked.split("\n"), strict=True)
            lines = (line if line in shared else hidden for line, hidden in pairs)
            edited[path] = Entry.holding("\n".join(lines).encode(), mode=bad[path].mode)
    return bad.replacing(edited)


def same_shape(secret: str) -> str:
    start = prefix.end() if (prefix := _PREFIX.match(secret)) else 0
    return secret[:start] + re.sub("[0-9]", "0", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", secret[start:])))
