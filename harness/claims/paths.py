"""Find the files that a report means by a path. Reports abbreviate them, and come from other machines."""

import fnmatch
import functools
import re
import shlex
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from hmas.harness.claims.evidence import Evidence
from hmas.harness.patterns import lazy
from hmas.harness.source import roles

_A_CHANGELOG = lazy(r"(?:^|/)(?:\.?change(?:s|log|set)|history|news|release[_-]?notes)\b", flags=re.I)


def matching(mention: str, paths: Iterable[str]) -> list[str]:
    """The paths that `mention` could name: whole, by their end, as a folder, by a glob, or from another root."""
    every = list(paths)
    if braces := re.search(r"\{([^{}]*,[^{}]*)\}", mention):
        spellings = (mention.replace(braces[0], option.strip(), 1) for option in braces[1].split(",")[:8])
        return [path for spelling in spellings for path in matching(re.sub(r"\{[^{}]*\}", "*", spelling), every)]
    wanted = re.sub(r"^(\.{1,3}/|[ab]/(?=.*/))+", "", mention).rstrip("/")
    if not mention.startswith(("/", "~")):
        found = [path for path in every if path == mention] if "/" in mention else []
        return found or [path for path in every if _fits(wanted, path)]
    parts = wanted.split("/")
    for start in range(1, len(parts)):
        tail = "/".join(parts[start:])
        if found := [path for path in every if path == tail or path.startswith(f"{tail}/")]:
            return found
    return []


@functools.lru_cache(maxsize=256)
def in_repository(mention: str, evidence: Evidence) -> list[str]:
    """The files, before or after the change, that `mention` could name."""
    change = evidence.change_if_any
    if change is None:
        return []
    mention = mention.removeprefix(f"{change.repository.root}/")
    every = {*change.before, *change.after}
    found = matching(mention, every)
    if not found and mention.startswith(f"{change.repository.root.name}/"):
        found = matching(mention.partition("/")[2], every)
    return sorted(found or (path for path in change.files if _is_abridged(mention, path)))


def on_disk(mention: str, evidence: Evidence) -> Path | None:
    """A file that git does not hold: one given as an artifact, an ignored one, or one outside the project."""
    for file in artifact_files(evidence):
        if file.name == roles.basename(mention):
            return file
    change = evidence.change_if_any
    if change and change.commit:
        return None
    for folder in (evidence.folder, *([change.repository.root] if change else [])):
        try:
            if (file := folder / Path(mention).expanduser()).exists():
                return file
        except (OSError, RuntimeError):
            return None
    return None


@functools.lru_cache(maxsize=1)
def artifact_files(evidence: Evidence) -> list[Path]:
    everything = (
        file for given in evidence.artifacts for file in (sorted(given.rglob("*")) if given.is_dir() else [given])
    )
    return list(filter(Path.is_file, everything))


def command(program: str, argument: str | Path) -> str:
    """A command for the user to paste. Its argument may come from a report, so it must not become shell code."""
    return f"{program} {shlex.quote(str(argument))}"


def readable(file: Path, evidence: Evidence) -> bool:
    """Only files in the project or among the artifacts are opened: a report must not choose what HMAS reads."""
    home = evidence.change_if_any.repository.root if evidence.change_if_any else evidence.folder
    return file.is_file() and any(file.resolve().is_relative_to(root.resolve()) for root in (home, *evidence.artifacts))


def content(mention: str, evidence: Evidence, *, limit: int) -> tuple[str, bytes] | None:
    """The name and content of the file that `mention` names, if it is there and no larger than `limit`."""
    if change := evidence.change_if_any:
        present = [path for path in in_repository(mention, evidence) if path in change.after]
        for path in sorted(present, key=lambda path: (path not in change.files, len(path))):
            return (path, change.after.read(path)) if change.after.size(path) <= limit else None
    file = on_disk(mention, evidence)
    if file and readable(file, evidence) and file.stat().st_size <= limit:
        return mention, file.read_bytes()
    return None


def _is_abridged(mention: str, path: str) -> bool:
    """True for `sdk/query/` and `crates/app-sdk/src/query/filters.rs`: folders were left out or shortened."""
    *folders, name = mention.lstrip("./").split("/")
    pattern = "".join(rf"(?:.*[/_-])?{re.escape(folder)}/(?:.*/)?" for folder in folders) + (re.escape(name) or ".*")
    return 0 < len(folders) < 6 and bool(re.fullmatch(pattern, path))


def _fits(wanted: str, path: str) -> bool:
    if "*" in wanted:
        pattern = wanted.replace("**/", "*")
        return any(fnmatch.fnmatchcase(path, form.format(pattern)) for form in ("{}", "*/{}", "{}/*", "*/{}/*"))
    if f"/{wanted}/".casefold() in f"/{path}/".casefold() or f"/{path}" == wanted:
        return True
    if wanted == "CHANGELOG" and _A_CHANGELOG.search(path):
        return True
    return "." not in wanted and f"/{PurePosixPath(path).with_suffix('')}".casefold().endswith(f"/{wanted}".casefold())
