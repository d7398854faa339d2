"""The evidence of a verification, as exhibits. The report is never one of them."""

import difflib
from collections.abc import Iterator
from pathlib import Path

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.git.change import Change
from hmas.harness.git.tree import SUBMODULE, Tree
from hmas.harness.patterns import lazy
from hmas.harness.text import MEGABYTE, decode, shortened, without_colours

LARGEST_FILE = MEGABYTE
MOST_FILES = 200
_MOST_COMMANDS = 40
_LONGEST_OUTPUT = 100_000
_HOLDS_SECRETS = lazy(r"(?:^|/)\.env(?!\.(?:example|sample|template)$)(?:\.[^/]*)?$", r"\.(?:pem|key|p12)$")


def gather(evidence: Evidence) -> list[Exhibit]:
    """Each changed file's diff, what was run, the artifacts, and the files that the report names."""
    change = evidence.change_if_any
    diffs = [diff_of(change, path) for path in _changed(change, evidence)] if change else []
    every = [*diffs, *_runs(evidence), *_artifacts(evidence), *_named_files(evidence), *_commands(evidence)]
    return [exhibit for exhibit in every if exhibit and exhibit.text.strip()]


def diff_of(change: Change, path: str) -> Exhibit | None:
    """None for a file that cannot be shown: it is binary, too large, or for secrets."""
    before, after = _shown(change.before, path), _shown(change.after, path)
    if before is None or after is None:
        return None
    old, new = change.before.get(path), change.after.get(path)
    lines = [f"--- {f'a/{path}' if old else '/dev/null'}", f"+++ {f'b/{path}' if new else '/dev/null'}"]
    if old and new and old.mode != new.mode:
        lines[:0] = f"old mode {old.mode}", f"new mode {new.mode}"
    lines += list(difflib.unified_diff(_lines(before), _lines(after), n=5, lineterm=""))[2:]
    return Exhibit(f"diff of {path}", "\n".join(lines))


def _changed(change: Change, evidence: Evidence) -> list[str]:
    """Of very many files, first those that the report names."""
    mentions = evidence.report.mentions.values() if len(change.files) > MOST_FILES else ()
    named = [path for mention in mentions for path in paths.matching(mention, change.files)]
    chosen = list(dict.fromkeys([*named, *change.files]))[:MOST_FILES]
    change.before.preload(chosen)
    change.after.preload(chosen)
    return chosen


def _shown(tree: Tree, path: str) -> str | None:
    if path not in tree:
        return ""
    if tree[path].mode == SUBMODULE or tree.size(path) > LARGEST_FILE or _HOLDS_SECRETS.search(path):
        return None
    return decode(tree.read(path))


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _runs(evidence: Evidence) -> Iterator[Exhibit]:
    for run in evidence.runs_made:
        results = (f"{test.id} {test.outcome}" for test in run.tests)
        output = without_colours(run.output[-_LONGEST_OUTPUT:])
        yield Exhibit(f"run of {run.suite.name}", "\n".join([run.summary, *results, output]))


def _artifacts(evidence: Evidence) -> Iterator[Exhibit]:
    for file in paths.artifact_files(evidence)[:MOST_FILES]:
        if paths.readable(file, evidence) and not _HOLDS_SECRETS.search(file.name):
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
        if name not in known and not _HOLDS_SECRETS.search(name):
            known.add(name)
            if (text := decode(content) or "").strip() != evidence.report.text.strip():
                yield Exhibit(name, without_colours(text))


def _commands(evidence: Evidence) -> Iterator[Exhibit]:
    for command in evidence.transcript.commands[-_MOST_COMMANDS:] if evidence.transcript else ():
        ending = "" if command.exit_status is None else f"\nexit status {command.exit_status}"
        yield Exhibit(f"output of `{shortened(command.text, 80)}`", without_colours(command.output) + ending)
