"""Patterns as in .gitignore. pathspec is imported only where it is needed, since every command reads the settings."""

import re
from collections.abc import Collection, Sequence


def is_glob(glob: str) -> bool:
    return bool(re.fullmatch(r"!?[./]*[\w*][\w./*-]*", glob)) or _compiled(glob) is not None


def matching(globs: Sequence[str], paths: Collection[str]) -> set[str]:
    """The last glob that matches a path decides. Unlike in git, `!` can take a file out of a folder that matches."""
    found: set[str] = set()
    for glob in globs:
        if pattern := _compiled(glob):
            matched = set(filter(pattern.search, paths))
            found = found - matched if glob.startswith("!") else found | matched
    return found


def _compiled(glob: str) -> re.Pattern[str] | None:
    from pathspec import GitIgnoreSpec

    plain = "*" if glob in {".", "./"} else re.sub(r"^(!?)\./", r"\1/", glob)
    try:
        patterns = GitIgnoreSpec.from_lines([plain]).patterns
    except (ValueError, re.error):
        return None
    return next((pattern.regex for pattern in patterns), None)
