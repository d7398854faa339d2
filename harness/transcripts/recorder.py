"""Gather what a reader finds into a `Transcript`, keeping only the newest calls."""

import contextlib
import json
import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

from hmas.harness.text import plural
from hmas.harness.transcripts import fields, tools
from hmas.harness.transcripts.cursor import ELISION, WINDOW
from hmas.harness.transcripts.fields import Record
from hmas.harness.transcripts.model import Command, Edit, Transcript
from hmas.harness.transcripts.results import Result, read_job_report, read_result
from hmas.harness.transcripts.shell_edits import shell_edits

MOST_CALLS = 20_000
MOST_CHARACTERS = 8_000_000
MOST_EDITS = 50_000
OUTPUT_KEPT = 8000
_COMMAND_KEPT = 64_000
_ARGUMENTS_KEPT = 300
_TASK_KEPT = 2000
_PATH_KEPT = 1000
_MOST_WAITING = 200

_TRUNCATED = re.compile(r"(?:tokens|chars|characters|lines)\]? truncated|\[\.\.\. omitted ")
_EDIT_FAILED = re.compile(r"(?i)\s*(?:error\b|failed\b|apply_patch verification failed|no replacement was|aborted)")
_SURROGATE = re.compile("[\ud800-\udfff]")

_Value = TypeVar("_Value")


@dataclass(slots=True)
class _Call:
    id: str
    step: int
    folder: str | None
    command: str = ""
    touched: tools.Touched = field(default_factory=list)
    description: str = ""
    watched_job: str = ""
    output: str = ""
    status: int | None = None
    lost_start: bool = False
    lost_end: bool = False
    void: bool = False
    settled: bool = False

    def size(self) -> int:
        paths = sum(len(path or "") + 50 for path, _ in self.touched) if self.touched else 0
        return len(self.command) + len(self.description) + len(self.output) + len(self.folder or "") + paths


class Recorder:
    """Commands and edits leave one queue in order, so a run is never kept without the edits that followed it."""

    def __init__(self, format: str) -> None:
        self.format = format
        self.agent = format
        self.model = ""
        self.message = ""
        self.parting_words = ""
        self.steps = 0
        self._task = ""
        self._first_folder: str | None = None
        self._folder: str | None = None
        self._started_at: datetime | None = None
        self._calls: deque[_Call] = deque()
        self._by_id: dict[str, _Call] = {}
        self._jobs: dict[str, str] = {}
        self._early_results: dict[str, tuple[str, bool | None]] = {}
        self._size = 0
        self._gaps: dict[str, None] = {}

    def say(self, text: str, *, continued: bool = False) -> None:
        if text.strip():
            message = f"{self.message}\n{text}" if continued else text
            self.message = message if len(message) <= 2 * WINDOW else ELISION

    def ask(self, text: str) -> None:
        self._task = text[:_TASK_KEPT].strip() or self._task

    def locate(self, *, folder: object = None, time: object = None) -> None:
        if isinstance(folder, str) and folder and folder != self._folder:
            self._folder = _valid(folder[:_PATH_KEPT])
            self._first_folder = self._first_folder or self._folder
        if self._started_at is None and isinstance(time, str):
            with contextlib.suppress(ValueError):
                parsed = datetime.fromisoformat(time)
                self._started_at = parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)

    def gap(self, why: str) -> None:
        self._gaps[why] = None

    def knows(self, id: str) -> bool:
        return id in self._by_id

    def call(self, id: str, name: str, arguments: Record) -> None:
        tool = tools.plain_name(name)
        folder = fields.first_string(arguments, "workdir", "cwd", "working_directory")[:_PATH_KEPT]
        call = self._begin(id, _valid(folder) or self._folder)
        if tool in tools.SHELLS:
            given = arguments.get("command") or arguments.get("cmd") or arguments.get("keystrokes")
            call.command = _ends(tools.command_text(given).strip(), _COMMAND_KEPT)
        call.touched = tools.touched_files(tool, arguments)
        if not call.command and not call.touched:
            call.description = _describe(name, arguments)
        if tool in tools.JOB_WATCHERS:
            job = arguments.get("session_id") or arguments.get("task_id") or arguments.get("bash_id")
            call.watched_job = fields.identifier(job)
        if tool in tools.DELEGATORS:
            self.gap("work was given to a subagent, whose commands and edits may not be here")
        self._keep(call)
        if early := self._early_results.pop(id, None):
            self.answer(id, early[0], failed=early[1])

    def edit(self, id: str, touched: tools.Touched) -> None:
        call = self._begin(id, self._folder)
        call.touched = touched
        self._keep(call)

    def answer(self, id: str, text: str, *, failed: bool | None = None) -> None:
        """Take the result of a call, as the model saw it."""
        call = self._by_id.get(id)
        if call is None:
            # Some writers put a result before its call.
            _remember(self._early_results, id, (_ends(text, OUTPUT_KEPT), failed))
        elif call.watched_job:
            self.report_job(call.watched_job, read_job_report(text))
        elif call.touched and _EDIT_FAILED.match(text) and failed is None:
            call.void = True
        elif not call.description and not call.settled:
            self._apply(call, read_result(text, failed=failed))

    def settle(self, id: str, result: Result) -> None:
        """Take a result from a field made for it, which outranks any that is read from text."""
        if call := self._by_id.get(id):
            self._apply(call, result)
            call.settled = result.job is None

    def report_job(self, job: str, result: Result) -> None:
        call = self._by_id.get(self._jobs.get(job, ""))
        if call and not call.settled:
            status = call.status if result.status is None else result.status
            # Some tools give the output since the last look, and others all of it.
            earlier = "" if call.output in result.output else call.output
            self._apply(call, Result(earlier + result.output, status))

    def finish(self, gaps: Iterable[str]) -> Transcript:
        if dropped := self.steps - len(self._calls):
            self.gap(f"only the newest calls are kept: {plural(dropped, 'older call')} went unchecked")
        commands: list[Command] = []
        edits: list[Edit] = []
        others: list[str] = []
        self._by_id.clear()
        while self._calls and len(edits) < MOST_EDITS:
            call = self._calls.pop()
            if call.void:
                continue
            if call.command:
                commands.append(_command(call))
                edits += reversed([edit for _, edit in shell_edits(commands[-1])])
            elif call.touched:
                edits += [
                    Edit(call.step, path and _valid(path), deleted, call.folder) for path, deleted in call.touched[::-1]
                ]
            else:
                others.append(_valid(call.description))
        if self._calls:
            self.gap(f"only the newest {MOST_EDITS:,} edits are kept, with the commands among them")
        return Transcript(
            format=self.format,
            last_message=_valid(self.message),
            commands=tuple(commands[::-1]),
            edits=tuple(edits[::-1]),
            other_calls=tuple(others[::-1]),
            author=_valid(f"{self.agent}/{self.model}" if self.model else self.agent)[:200],
            task=_valid(self._task) or None,
            folder=self._first_folder,
            started_at=self._started_at,
            gaps=(*gaps, *self._gaps),
            parting_words=_valid(self.parting_words) or None,
        )

    def _begin(self, id: str, folder: str | None) -> _Call:
        self.steps += 1
        return _Call(id, self.steps, folder)

    def _keep(self, call: _Call) -> None:
        self._calls.append(call)
        self._by_id[call.id] = call
        self._grow(call.size())

    def _grow(self, characters: int) -> None:
        self._size += characters
        while len(self._calls) > MOST_CALLS or self._size > MOST_CHARACTERS:
            oldest = self._calls.popleft()
            self._size -= oldest.size()
            if self._by_id.get(oldest.id) is oldest:
                del self._by_id[oldest.id]

    def _apply(self, call: _Call, result: Result) -> None:
        call.void = result.refused or bool(call.touched and result.status)
        if not call.command:
            return
        if result.job:
            _remember(self._jobs, result.job, call.id)
        before = len(call.output)
        call.output, call.status, call.lost_end = result.output[-OUTPUT_KEPT:], result.status, result.lost_end
        call.lost_start |= len(result.output) > OUTPUT_KEPT
        self._grow(len(call.output) - before)


def _command(call: _Call) -> Command:
    lost_start = call.lost_start or bool(_TRUNCATED.search(call.output))
    lost_end = call.lost_end or call.output.rstrip().endswith("truncated] ...")
    return Command(call.step, _valid(call.command), call.status, _valid(call.output), call.folder, lost_start, lost_end)


def _describe(name: str, arguments: Record) -> str:
    try:
        shown = json.dumps(arguments, ensure_ascii=False)
    except RecursionError:
        shown = ""
    return f"{name[:100]} {shown[:_ARGUMENTS_KEPT]}"


def _remember(waiting: dict[str, _Value], key: str, value: _Value) -> None:
    waiting[key] = value
    if len(waiting) > _MOST_WAITING:
        del waiting[next(iter(waiting))]


def _ends(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most // 2] + ELISION + text[-most // 2 :]


def _valid(text: str) -> str:
    """JSON can hold half of a surrogate pair, which can be neither printed nor stored."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
