"""Codex's rollout files, and the output of `codex exec --json`."""

from hmas.harness.transcripts import fields, tools
from hmas.harness.transcripts.fields import Record
from hmas.harness.transcripts.model import Transcript
from hmas.harness.transcripts.recorder import Recorder
from hmas.harness.transcripts.results import Result
from hmas.harness.transcripts.source import Source

_ROLLOUT_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_STREAM_TYPES = ("thread.started", "turn.started", "item.started", "item.completed")
# The first rollouts had no envelope around their items.
_BARE_TYPES = ("message", "function_call", "function_call_output", "local_shell_call")


class CodexReader:
    def recognises(self, record: Record) -> bool:
        kind = record.get("type")
        return (kind in _ROLLOUT_TYPES and "payload" in record) or kind in _STREAM_TYPES or "record_type" in record

    def read(self, source: Source) -> Transcript:
        recorder = Recorder("codex")
        for record in source.records():
            _take(recorder, record)
        return recorder.finish(source.gaps)


READER = CodexReader()


def _take(recorder: Recorder, record: Record) -> None:
    kind, payload = record.get("type"), fields.record(record.get("payload"))
    recorder.locate(time=record.get("timestamp"))
    if kind == "response_item":
        _response_item(recorder, payload)
    elif kind == "event_msg":
        _event(recorder, payload)
    elif kind in ("session_meta", "turn_context"):
        recorder.locate(folder=payload.get("cwd"))
        recorder.model = fields.string(payload.get("model")) or recorder.model
    elif kind in ("item.started", "item.completed"):
        _item(recorder, fields.record(record.get("item")), completed=kind == "item.completed")
    elif kind == "compacted" and not recorder.steps:
        recorder.gap("it starts from a summary of earlier work")
    elif kind in _BARE_TYPES:
        _response_item(recorder, record)


def _response_item(recorder: Recorder, item: Record) -> None:
    kind, id = item.get("type"), fields.identifier(item.get("call_id"))
    name = fields.string(item.get("name"))
    if kind == "function_call":
        arguments = fields.embedded_record(item.get("arguments"))
        if not arguments and item.get("arguments") not in ("{}", "", None, {}):
            recorder.gap("the arguments of a call could not be read")
        recorder.call(id, name, arguments)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        output = item.get("output")
        recorder.answer(id, fields.content_text(output.get("content") if isinstance(output, dict) else output))
    elif kind == "custom_tool_call":
        recorder.call(id, name, {"input": item.get("input")})
        if name in ("exec", "js_repl"):
            recorder.gap("the agent called tools from a script, so commands and edits may not be here")
    elif kind == "local_shell_call":
        recorder.call(id, "local_shell", fields.record(item.get("action")))
    elif kind == "web_search_call":
        recorder.call(id, "web_search", fields.record(item.get("action")))
    elif kind == "message":
        text = fields.content_text(item.get("content"))
        if item.get("role") == "assistant":
            recorder.say(text)
        elif item.get("role") == "user" and not text.lstrip().startswith(("<", "# AGENTS.md")):
            recorder.ask(text)


def _event(recorder: Recorder, event: Record) -> None:
    kind, id = event.get("type"), fields.identifier(event.get("call_id"))
    if kind in ("task_complete", "turn_complete"):
        recorder.say(fields.string(event.get("last_agent_message")))
    elif kind == "agent_message":
        recorder.say(fields.string(event.get("message")))
    elif kind == "user_message":
        recorder.ask(fields.string(event.get("message")))
    elif kind == "exec_command_end":
        _command(recorder, id, event, completed=True)
    elif kind == "patch_apply_end":
        _file_change(recorder, id, event)
    elif kind == "item_completed":
        _item(recorder, fields.record(event.get("item")), completed=True)


def _item(recorder: Recorder, item: Record, *, completed: bool) -> None:
    # Rollouts spell the types as `FileChange`, and streams as `file_change`.
    kind, id = fields.string(item.get("type")).replace("_", "").lower(), fields.identifier(item.get("id"))
    if kind == "commandexecution":
        _command(recorder, id, item, completed=completed)
    elif not completed:
        return
    elif kind == "filechange":
        _file_change(recorder, id, item)
    elif kind == "agentmessage":
        recorder.say(fields.content_text(item.get("text") or item.get("content")))
    elif kind in ("mcptoolcall", "websearch", "collabtoolcall") and not recorder.knows(id):
        arguments = fields.embedded_record(item.get("arguments")) or item
        recorder.call(id, fields.string(item.get("tool")) or kind, arguments)


def _command(recorder: Recorder, id: str, item: Record, *, completed: bool) -> None:
    if not id or not completed or not recorder.knows(id):
        recorder.call(id, "shell", item)
    if completed:
        output = fields.first_string(item, "aggregated_output", "formatted_output", "stdout", "stderr")
        refused = item.get("status") == "declined"
        recorder.settle(id, Result(output, fields.integer(item.get("exit_code")), refused=refused))


def _file_change(recorder: Recorder, id: str, item: Record) -> None:
    if item.get("success") is False or item.get("status") in ("failed", "declined"):
        recorder.settle(id, Result("", refused=True))
    elif not id or not recorder.knows(id):
        changes = item.get("changes")
        listed = [(change.get("path"), change.get("kind")) for change in fields.records(changes)]
        mapped = [(path, fields.record(change).get("type")) for path, change in fields.record(changes).items()]
        touched: tools.Touched = [(fields.string(path) or None, kind == "delete") for path, kind in [*listed, *mapped]]
        recorder.edit(id, touched or [(None, False)])
