"""Decide whether an edit could have changed the result of an earlier run."""

import bisect
import itertools
import posixpath
import re
from collections.abc import Iterable, Iterator

from hmas.harness.transcripts.invocations import Purpose
from hmas.harness.transcripts.model import Edit, Transcript
from hmas.harness.transcripts.shell import Simple, join_path

_PROSE = re.compile(
    r"(?i)\.(?:md|markdown|rst|adoc)$"
    r"|(?:^|/)(?:readme|licen[cs]e|changelog|changes|authors|notice|notes|todo)(?:\.txt)?$"
)
_BY_PRODUCT = re.compile(
    r"(?:^|/)(?:__pycache__|\.\w+_cache|\.git|\.claude|\.codex|htmlcov|\.coverage|\.DS_Store|\.gitignore)(?:/|$)"
    r"|\.(?:log|out|pyc|bak|orig|rej|tmp|patch|diff)$"
    r"|(?:^|[/_-])(?:out|output|results?|logs?|report|summary|msg|message)\.txt$"
)
_DISPOSABLE = re.compile(
    r"^(?:build|dist|target|coverage|[^/]*\.egg-info)$|^(?:repro|reproduce|debug|scratch|tmp|temp)(?:[_.\d-][^/]*)?$"
)
_TEST_DATA = re.compile(r"(?:^|/)(?:fixtures?|testdata|test_data|golden|(?:__)?snapshots(?:__)?|tests?/data)/")
_SCRATCH = re.compile(r"(?:/private)?/(?:tmp|var/tmp|var/folders|dev)(?:/|$)|\$\{?TMP|\$\(mktemp|~/\.|\$\{?HOME\}?/\.")
_READS_PROSE = re.compile(r"prettier|markdownlint|doctest|sphinx|mkdocs|\bdocs?\b")


class Edits:
    """A transcript's edits, as they bear on runs of one purpose."""

    def __init__(self, transcript: Transcript, purpose: Purpose) -> None:
        self._project = transcript.folder
        self._purpose = purpose
        self._every = sorted(transcript.edits, key=lambda edit: edit.step)
        self._relevant: dict[tuple[str | None, bool], list[Edit]] = {}

    def first_after(self, step: int, run: Simple, *, same_line: Iterable[Edit]) -> Edit | None:
        """The first edit that outdates `run`. `same_line` holds those that follow it within its own step."""
        key = (run.folder, bool(_READS_PROSE.search(run.text)))
        if key not in self._relevant:
            if len(self._relevant) > 20:
                self._relevant.clear()
            self._relevant[key] = [edit for edit in self._every if self._matters(edit, *key)]
        relevant = self._relevant[key]
        start = bisect.bisect_right(relevant, step, key=lambda edit: edit.step)
        later = (relevant[index] for index in range(start, len(relevant)))
        own = (edit for edit in same_line if self._matters(edit, *key))
        return _first_lasting(itertools.chain(own, later))

    def _matters(self, edit: Edit, run_folder: str | None, reads_prose: bool) -> bool:
        if edit.cosmetic and self._purpose not in (Purpose.LINT, Purpose.FORMAT):
            return False
        if self._purpose is Purpose.BUILD and (edit.path or "").endswith("_test.go"):
            return False
        path = join_path(edit.folder or self._project, edit.path or ".")
        roots = [root.rstrip("/") for root in (self._project, run_folder) if root and root.startswith(("/", "~", "$"))]
        root = next((root for root in roots if f"{path}/".startswith(f"{root}/")), None)
        if root is None and _is_elsewhere(path, roots):
            return False
        inner = path.removeprefix(f"{root}/") if root else path
        if edit.path is None or _TEST_DATA.search(inner):
            return True
        if _BY_PRODUCT.search(inner) or (edit.deleted and _DISPOSABLE.search(inner)):
            return False
        return reads_prose or not _PROSE.search(inner)


def _is_elsewhere(path: str, roots: list[str]) -> bool:
    if scratch := _SCRATCH.match(path):
        # Where the transcript does not say where the project is, a folder under /tmp may be it.
        return bool(roots) or "/" not in path[scratch.end() :]
    if not roots or not path.startswith("/"):
        return False
    # The agent may have started in one package of a repository, so the folders beside that one count.
    beside = [posixpath.dirname(root) + "/" for root in roots]
    return not any(
        path.startswith(parent) and not re.match(r"\.|scratch|tmp", path[len(parent) :]) for parent in beside
    )


def _first_lasting(edits: Iterator[Edit]) -> Edit | None:
    """Pass over a stash that is popped with no edit between, as when an agent tries the tests without its change."""
    for edit in edits:
        undo = next(edits, None) if edit.cause == "git stash" else None
        if undo is None or undo.cause != "git stash pop":
            return edit
    return None
