"""Turn a SARIF log or a Markdown task list into findings, with ids that hold from one import to the next."""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from hmas.harness.errors import InputError
from hmas.harness.patterns import lazy
from hmas.harness.text import MEGABYTE, read_text
from hmas.invariants.findings.task_lists import Task, read_tasks
from hmas.invariants.kinds.lint.paths import is_absolute
from hmas.invariants.kinds.lint.sarif import looks_like_sarif, read_sarif
from hmas.invariants.results import Violation

SIZE_LIMIT = 50 * MEGABYTE
MARKDOWN_LIMIT = 2 * MEGABYTE
_LONGEST_ID = 60
_HASH_LENGTH = 8
_LONGEST_RESULT_TITLE = 200

# No line of JSON starts so. It tells a review that quotes a log from a log with a banner.
_TASK_LINE = lazy(r"(?m)^[ \t>]*(?:[-*+]|\d{1,9}[.)])[ \t]+\[[ xX]\]")
_LINE_NUMBER = lazy(r"(?i)\b(?:lines?|columns?) \d+(?:-\d+)?", r"(?<=[A-Za-z]):\d+(?::\d+)?")
_UNPRINTABLE = lazy(r"\x1b\[[\d;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_WORD = lazy(r"[a-z0-9]+")


@dataclass(frozen=True)
class Imported:
    id: str
    title: str
    details: str
    source: str
    """`path:line rule` of a result, or `file:line` of a task."""


def read_findings(path: Path, *, files: Collection[str], root: Path | None = None) -> list[Imported]:
    """`-` is standard input. `files` are the project's paths from its root."""
    text = read_text(path, what="file of findings", limit=SIZE_LIMIT)
    place, name = ("standard input", "stdin") if str(path) == "-" else (str(path), path.name)
    if looks_like_sarif(text) and not _TASK_LINE.search(text):
        try:
            return _from_results(read_sarif(text, files=files, root=root))
        except ValueError as error:
            raise InputError(f"{place}: {error}. Run the tool again, and give the whole of its SARIF log.") from error
    if len(text) > MARKDOWN_LIMIT:
        limit = MARKDOWN_LIMIT // MEGABYTE
        raise InputError(f"{place}: it is not SARIF, and is over the limit of {limit} MB for Markdown. Split it.")
    if not (tasks := read_tasks(_printable(text).replace("\N{NO-BREAK SPACE}", " "))):
        raise InputError(
            f"{place}: it is not SARIF, and has no task-list item. "
            "Give a SARIF 2.1.0 log, or Markdown with a line such as `- [ ] Title` for each finding."
        )
    return _from_tasks(tasks, name)


def _from_results(violations: list[Violation]) -> list[Imported]:
    ids = _Ids()
    findings = []
    # Results that differ only in their lines are numbered from the top of the file, whatever their order in the log.
    for violation in sorted(violations, key=lambda violation: (violation.path or "", violation.line or 0)):
        path, rule = violation.path or "", violation.rule
        if is_absolute(path) or path.lower().startswith("file:"):
            path = PureWindowsPath(path).name
        message = _printable(violation.message).replace("\r", "").strip() or rule or "A result with no message"
        title = " ".join(message.partition("\n")[0].split())
        if len(title) > _LONGEST_RESULT_TITLE:
            title = title[: _LONGEST_RESULT_TITLE - 1].rstrip() + "…"
        gist = " ".join(_LINE_NUMBER.sub("", message).split())
        # Semgrep's rules are long dotted paths, of which the last part says most.
        identity = ids.new(f"{rule.rpartition('.')[2]} {gist}", path, rule, gist)
        source = f"{path}:{violation.line} {rule}" if violation.line else f"{path} {rule}"
        findings.append(Imported(identity, title, "" if message == title else message, _printable(source).strip()))
    return findings


def _from_tasks(tasks: list[Task], name: str) -> list[Imported]:
    ids = _Ids()
    namesakes = Counter((task.parent, task.title) for task in tasks)
    twins = Counter((task.parent, task.title, task.details) for task in tasks)
    findings = []
    for task in tasks:
        # An id rests on as little as tells the task from the others, so that it survives as many edits as it can.
        context = [task.details] if namesakes[task.parent, task.title] > 1 else []
        if twins[task.parent, task.title, task.details] > 1:
            context.append(task.heading)
        # A task that is done takes its id too, so that ticking it does not rename its twin.
        identity = ids.new(task.title, task.parent, task.title, *context)
        if not task.done:
            findings.append(Imported(identity, task.title, task.details, f"{name}:{task.line}"))
    return findings


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


class _Ids:
    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()
        self._taken: set[str] = set()

    def new(self, label: str, *identity: str) -> str:
        key, slug = json.dumps([unicodedata.normalize("NFC", part) for part in identity]), slug_of(label)
        while True:
            self._uses[key] += 1
            name = f"{slug}-{hashlib.sha256(f'{key}{self._uses[key]}'.encode()).hexdigest()[:_HASH_LENGTH]}"
            if name not in self._taken:
                self._taken.add(name)
                return name


def slug_of(label: str) -> str:
    letters = unicodedata.normalize("NFKD", label[:500]).casefold()
    slug = "-".join(_WORD.findall("".join(letter for letter in letters if not unicodedata.combining(letter))))
    room = _LONGEST_ID - _HASH_LENGTH - 1
    if len(slug) > room:
        slug = slug[: room + 1].rpartition("-")[0] or slug[:room]
    return slug or "finding"
