"""Globs as in .gitignore."""

import functools
import re
from collections.abc import Collection, Iterable, Sequence


def check_globs(globs: Sequence[str], *, key: str) -> None:
    """Raises ValueError, in the form that names a setting's key."""
    for glob in globs:
        # Importing pathspec would be felt in `hmas health`, and a plain glob is never wrong.
        if not re.fullmatch(r"!?[./]*[\w*][\w./*-]*", glob) and _compiled(glob) is None:
            raise ValueError(f"{key}: {glob!r} is not a glob as in .gitignore")
    if all(glob.startswith("!") for glob in globs):
        raise ValueError(f"{key}: give at least one glob that does not begin with '!'")


def matching(globs: Sequence[str], paths: Collection[str]) -> set[str]:
    """The last glob that matches a path decides. Unlike in git, `!` can take a file out of a folder that matches."""
    found: set[str] = set()
    for glob in globs:
        if pattern := _compiled(glob):
            matched = set(filter(pattern.search, paths))
            found = found - matched if glob.startswith("!") else found | matched
    return found


def any_matches(glob: str, paths: Iterable[str]) -> bool:
    pattern = _compiled(glob)
    return pattern is not None and any(map(pattern.search, paths))


def plain_glob(glob: str) -> str:
    return re.sub(r"^(!?)\./", r"\1/", glob) if glob not in {".", "./"} else "*"


@functools.cache
def _compiled(glob: str) -> re.Pattern[str] | None:
    from pathspec import GitIgnoreSpec

    try:
        patterns = GitIgnoreSpec.from_lines([plain_glob(glob)]).patterns
    except (ValueError, re.error):
        return None
    return next((pattern.regex for pattern in patterns), None)
