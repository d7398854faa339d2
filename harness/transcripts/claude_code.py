"""Claude Code's session files, and the output of `claude -p --output-format stream-json` or `json`."""

import os
import re
from pathlib import Path

from hmas.harness.transcripts import fields
from hmas.harness.transcripts.fields import Record
from hmas.harness.transcripts.model import Transcript
from hmas.harness.transcripts.recorder import OUTPUT_KEPT, Recorder
from hmas.harness.transcripts.results import Result
from hmas.harness.transcripts.source import Source

_NOT_A_REQUEST = re.compile(r"\s*(?:<[a-z]+[-_][a-z_-]+>|\[Request interrupted|Stop hook feedback|Caveat: )")
_NOTIFIED_STATUS = re.compile(r"exit code:? (\d{1,3})\)?\s*$")


class ClaudeCodeReader:
    def recognises(self, record: Record) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            return isinstance(record.get("message"), dict)
        if kind in ("system", "result"):
            return "subtype" in record and "session_id" in record
        return "parentUuid" in record or "leafUuid" in record or kind in ("file-history-snapshot", "queue-operation")

    def read(self, source: Source) -> Transcript:
        session = _Session(source.path)
        for record in source.records():
            session.take(record)
        return session.recorder.finish(source.gaps)


READER = ClaudeCodeReader()


class _Session:
    def __init__(self, path: Path) -> None:
        self.recorder = Recorder("claude-code")
        self._path = path
        self._message_id = ""
        self._has_main_thread = False
        self._handed_back = False

    def take(self, record: Record) -> None:
        kind = record.get("type")
        aside = bool(record.get("isSidechain") or record.get("parent_tool_use_id"))
        if kind == "progress":
            # A subagent's calls are copied here as it makes them.
            record, aside = fields.record(fields.record(record.get("data")).get("message")), True
            kind = record.get("type")
        if kind in ("user", "assistant") and not aside and not self._has_main_thread:
            self._has_main_thread, self._handed_back, self.recorder.message = True, False, ""
        # In a subagent's own file every line is a sidechain, and its words are the report.
        speaks = not aside or not self._has_main_thread
        self.recorder.locate(folder=record.get("cwd"), time=record.get("timestamp"))
        if kind == "assistant":
            self._assistant(record, speaks=speaks)
        elif kind == "user":
            self._user(record, speaks=speaks)
        elif kind == "result" and not record.get("is_error"):
            self.recorder.say(fields.string(record.get("result")))
        elif kind == "queue-operation":
            take_notification(self.recorder, fields.string(record.get("content")))
        elif kind == "attachment":
            take_notification(self.recorder, fields.content_text(fields.record(record.get("attachment")).get("prompt")))

    def _assistant(self, record: Record, *, speaks: bool) -> None:
        message = fields.record(record.get("message"))
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        text = fields.content_text(message.get("content"))
        if speaks and text.strip() and not self._handed_back:
            id = fields.identifier(message.get("id"))
            continued = bool(id) and id == self._message_id
            if not (continued and text == self.recorder.message):
                self.recorder.say(text, continued=continued)
            self._message_id = id
            self.recorder.model = fields.string(message.get("model")) or self.recorder.model
        for block in fields.records(message.get("content")):
            if block.get("type") not in ("tool_use", "server_tool_use"):
                continue
            name, arguments = fields.string(block.get("name")), fields.record(block.get("input"))
            self.recorder.call(fields.identifier(block.get("id")), name, arguments)
            if name == "SubagentHandback" and speaks:
                self.recorder.say(fields.string(arguments.get("message")))
                self._handed_back = True

    def _user(self, record: Record, *, speaks: bool) -> None:
        content = fields.record(record.get("message")).get("content")
        results = [block for block in fields.records(content) if block.get("type") == "tool_result"]
        details = fields.record(record.get("toolUseResult") or record.get("tool_use_result"))
        for block in results:
            id, text = fields.identifier(block.get("tool_use_id")), fields.content_text(block.get("content"))
            failed = bool(block.get("is_error"))
            if len(results) == 1 and not failed and (result := detailed_result(details, text, beside=self._path)):
                self.recorder.settle(id, result)
            else:
                self.recorder.answer(id, text, failed=failed)
        if results:
            return
        text = fields.content_text(content)
        take_notification(self.recorder, text)
        if record.get("isCompactSummary"):
            if not self.recorder.steps:
                self.recorder.gap("it starts from a summary of earlier work")
        elif text.startswith("<bash-input>"):
            # The user's own commands change files and run tests too.
            self.recorder.call("typed by the user", "Bash", {"command": _tagged("bash-input", text)})
        elif text.startswith("<bash-stdout>"):
            output = f"{_tagged('bash-stdout', text)}\n{_tagged('bash-stderr', text)}"
            self.recorder.settle("typed by the user", Result(output))
        elif speaks and not record.get("isMeta") and not _NOT_A_REQUEST.match(text):
            self.recorder.ask(text)
            self._handed_back = False


def detailed_result(details: Record, text: str, *, beside: Path) -> Result | None:
    """The result of a Bash call that is not marked as an error, if its details say more than "it exited 0"."""
    if job := fields.identifier(details.get("backgroundTaskId")):
        return Result("", job=job)
    # The tool does not call it an error when a line that ends in grep or diff exits 1.
    status = None if details.get("interrupted") else 1 if details.get("returnCodeInterpretation") else 0
    if saved := fields.string(details.get("persistedOutputPath")):
        end = _saved_output(saved, beside)
        return Result(text, status, lost_end=True) if end is None else Result(end, status)
    return None if status == 0 else Result(text, status)


def take_notification(recorder: Recorder, text: str) -> None:
    """Take the exit status of a background command from the message that announces its end."""
    if not text.lstrip().startswith(("<task-notification>", "<system-reminder>")):
        return
    for notice in text.split("<task-notification>")[1:]:
        if status := _NOTIFIED_STATUS.search(_tagged("summary", notice)):
            recorder.report_job(_tagged("task-id", notice), Result("", int(status[1])))


def _tagged(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _saved_output(named: str, transcript: Path) -> str | None:
    """The end of a long output. Only the file's name is trusted: it is looked for in the session's own folder."""
    try:
        folder = transcript.resolve().parent
        session = folder.parent if folder.name == "subagents" else folder / transcript.name.partition(".")[0]
        path = session / "tool-results" / Path(named).name
        if path.resolve() != path or not path.is_file():
            return None
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 4 * OUTPUT_KEPT - 4))
            return file.read().decode(errors="replace")
    except (OSError, ValueError, RuntimeError):
        return None
