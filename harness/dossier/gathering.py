"""The evidence of a verification, as exhibits. The report is never one of them."""

import itertools
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.dossier.terms import terms_in
from hmas.harness.errors import GitError
from hmas.harness.git.change import Change
from hmas.harness.git.tree import SUBMODULE, Tree
from hmas.harness.patterns import lazy
from hmas.harness.process import capture
from hmas.harness.text import MEGABYTE, decode, without_colours

LARGEST_FILE = MEGABYTE
MOST_FILES = 200
_MOST_COMMANDS = 40
_LONGEST_OUTPUT = 100_000
_NOT_EVIDENCE = {".git", ".venv", "node_modules", "__pycache__"}
_SHOWS_NO_WORK = lazy(
    r"\A\s*(?:echo|printf) [^;&|$`]*\Z", r"\A\s*(?:printenv|env)\s*(?:\||\Z)", r"\bhmas (?:verify|show|log|review)\b"
)
_PLAIN_WORD = lazy(r"[\w./][\w./-]{0,60}")
_HOLDS_SECRETS = lazy(r"(?:^|/)\.env(?!\.(?:example|sample|template)$)(?:\.[^/]*)?$", r"\.(?:pem|key|p12)$")


def gather(evidence: Evidence) -> list[Exhibit]:
    """Each changed file's diff, what was run, the artifacts, and the files that the report names."""
    change = evidence.change_if_any
    diffs = [diff_of(change, path) for path in _changed(change, evidence)] if change else []
    every = [*diffs, *_runs(evidence), *given_exhibits(evidence)]
    return [exhibit for exhibit in every if exhibit and exhibit.text.strip() and not _is_report(exhibit.text, evidence)]


def given_exhibits(evidence: Evidence) -> list[Exhibit]:
    """Those that a tree's digest may not cover: named files, artifacts, and a transcript's commands."""
    return [*_named_files(evidence), *_artifacts(evidence), *_commands(evidence)]


def diff_of(change: Change, path: str) -> Exhibit | None:
    return diff_between(change.before, change.after, path)


def diff_between(earlier: Tree, later: Tree, path: str) -> Exhibit | None:
    """None for a file that cannot be shown: it is binary, too large, or for secrets."""
    before, after = _shown(earlier, path), _shown(later, path)
    if before is None or after is None:
        return None
    old, new = earlier.get(path), later.get(path)
    lines = [f"--- {f'a/{path}' if old else '/dev/null'}", f"+++ {f'b/{path}' if new else '/dev/null'}"]
    if old and new and old.mode != new.mode:
        lines[:0] = f"old mode {old.mode}", f"new mode {new.mode}"
    return Exhibit(f"diff of {path}", "\n".join([*lines, _hunks(before, after)]).rstrip("\n"))


def _hunks(before: str, after: str) -> str:
    """By git, since difflib takes minutes over a regenerated table."""
    with tempfile.TemporaryDirectory(prefix="hmas-") as scratch:
        for name, text in (("a", before), ("b", after)):
            Path(scratch, name).write_bytes(text.encode(errors="replace"))
        options = ["--no-index", "--no-ext-diff", "--no-textconv", "--no-color", "--text", "--unified=5"]
        done = capture(["git", "diff", *options, "a", "b"], cwd=Path(scratch))
    if done.returncode not in {0, 1}:
        raise GitError(f"git diff failed: {done.stderr.decode(errors='replace').strip()}")
    return "".join(done.stdout.decode(errors="replace").partition("\n@@ ")[1:]).lstrip("\n")


def _changed(change: Change, evidence: Evidence) -> list[str]:
    """Of very many files, those that have most of the report's words."""
    wanted = set(terms_in(evidence.report.text))

    def relevance(path: str) -> int:
        text = f"{path} {_shown(change.after, path) or ''}".lower()
        return sum(term in text for term in wanted)

    change.after.preload(list(change.files))
    chosen = sorted(change.files, key=relevance, reverse=True)[:MOST_FILES]
    change.before.preload(chosen)
    return sorted(path for path in chosen if not _is_report(_shown(change.after, path) or "", evidence))


def _is_report(text: str, evidence: Evidence) -> bool:
    return bool(text) and text.strip() == evidence.report.text.strip()


def _shown(tree: Tree, path: str) -> str | None:
    if path not in tree:
        return ""
    if tree[path].mode == SUBMODULE or tree.size(path) > LARGEST_FILE or _HOLDS_SECRETS.search(path):
        return None
    return decode(tree.read(path))


def _runs(evidence: Evidence) -> Iterator[Exhibit]:
    for run in evidence.runs_made:
        results = (f"{test.id} {test.outcome}" for test in run.tests)
        output = without_colours(run.output[-_LONGEST_OUTPUT:])
        yield Exhibit(f"run of {run.suite.name}", "\n".join([run.summary, *results, output]))


def _artifacts(evidence: Evidence) -> Iterator[Exhibit]:
    """Git's folder has the authors' names, and the store has earlier opinions."""
    store = evidence.store and evidence.store.resolve()
    files = (
        file
        for file in paths.artifact_files(evidence)
        if not (_NOT_EVIDENCE.intersection(file.parts) or _HOLDS_SECRETS.search(file.name))
        and not (store and file.resolve().is_relative_to(store))
        and paths.readable(file, evidence)
        and os.access(file, os.R_OK)
    )
    for file in itertools.islice(files, MOST_FILES):
        yield Exhibit(str(file), without_colours(decode(_end_of(file)) or ""))


def _end_of(file: Path) -> bytes:
    """Where a long log has its results."""
    with file.open("rb") as opened:
        opened.seek(max(file.stat().st_size - LARGEST_FILE, 0))
        return opened.read(LARGEST_FILE)


def _named_files(evidence: Evidence) -> Iterator[Exhibit]:
    change = evidence.change_if_any
    known = {*(change.files if change else ()), *(file.name for file in paths.artifact_files(evidence))}
    mentions = (mention for statement in evidence.report.assertions for mention in statement.mentioned("PATH"))
    for mention in list(dict.fromkeys(mentions))[:MOST_FILES]:
        name, content = paths.content(mention, evidence, limit=LARGEST_FILE) or ("", b"")
        if name not in known and not (_HOLDS_SECRETS.search(name) or _NOT_EVIDENCE.intersection(Path(name).parts)):
            known.add(name)
            yield Exhibit(name, without_colours(decode(content) or ""))


def _commands(evidence: Evidence) -> Iterator[Exhibit]:
    """Named without their options, which can hold passwords. What `echo` or `hmas verify` prints is only talk."""
    for command in evidence.transcript.commands[-_MOST_COMMANDS:] if evidence.transcript else ():
        words = [word.strip("\"';|&") for word in command.text.split()]
        is_hearsay = _SHOWS_NO_WORK.search(command.text) or _is_report(command.output, evidence)
        if not (is_hearsay or any(map(_HOLDS_SECRETS.search, words))):
            name = " ".join(itertools.takewhile(_PLAIN_WORD.fullmatch, words[:3]))
            ending = "" if command.exit_status is None else f"\nexit status {command.exit_status}"
            yield Exhibit(f"output of `{name}`" if name else "output", without_colours(command.output) + ending)
