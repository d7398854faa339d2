"""Harbor's Agent Trajectory Interchange Format: one JSON document, whose steps are read one at a time."""

import re
from pathlib import Path

from hmas.harness.transcripts import fields
from hmas.harness.transcripts.claude_code import detailed_result, take_notification
from hmas.harness.transcripts.fields import Record
from hmas.harness.transcripts.model import Transcript
from hmas.harness.transcripts.recorder import Recorder
from hmas.harness.transcripts.results import Result
from hmas.harness.transcripts.source import Source

# Harbor's converters write these where the agent said nothing.
_PLACEHOLDER = re.compile(r"Executed [\w.-]+(?: (?:toolu|call)_[\w-]+)?|\(tool use\)|\(no content\)")
_CONVERTER_NOTES = re.compile(r"\n\[(?:stdout\]\n|stderr\]\n|metadata\] \{|error\] tool reported failure)")
_RESULT_FOR = re.compile(r"Tool result for (\S+)")
_COMPACTED = "This session is being continued"
_ELSEWHERE = {
    "subagent_trajectories": "work was given to a subagent, whose commands and edits may not be here",
    "continued_trajectory_ref": "it is continued in another file, which holds the later messages",
}


class AtifReader:
    def recognises(self, record: Record) -> bool:
        if fields.string(record.get("schema_version")).startswith("ATIF"):
            return True
        return any("source" in step and "message" in step for step in fields.records(record.get("steps")))

    def read(self, source: Source) -> Transcript:
        trajectory = _Trajectory(source.path)
        recorder = trajectory.recorder
        for key, value in source.members(spread="steps"):
            if key == "steps":
                trajectory.take(fields.record(value))
            elif key == "agent":
                agent = fields.record(value)
                recorder.agent = fields.string(agent.get("name")) or recorder.agent
                recorder.model = recorder.model or fields.first_string(agent, "model_name", "model")
            elif key in _ELSEWHERE and value:
                recorder.gap(_ELSEWHERE[key])
        return recorder.finish(source.gaps)


READER = AtifReader()


class _Trajectory:
    def __init__(self, path: Path) -> None:
        self.recorder = Recorder("atif")
        self._path = path
        self._typed = ""
        """The id of the last command typed into a terminal."""

    def take(self, step: Record) -> None:
        if step.get("is_copied_context"):
            self.recorder.gap("it continues an earlier file, whose commands and edits are not here")
            return
        extra, text = fields.record(step.get("extra")), fields.content_text(step.get("message"))
        self.recorder.locate(folder=extra.get("cwd"), time=step.get("timestamp"))
        observation = fields.record(step.get("observation"))
        results = fields.records(observation.get("results"))
        if step.get("source") == "agent":
            calls = fields.records(step.get("tool_calls"))
            if not extra.get("is_sidechain"):
                self._speak(step, text, calls)
            self._act(calls or _calls_in_message(text), results, extra)
        elif named := _RESULT_FOR.match(text):
            success = fields.record(observation.get("result")).get("success")
            failed = not success if isinstance(success, bool) else None
            self.recorder.answer(fields.identifier(named[1]), _text(observation), failed=failed)
        elif results:
            self._act([], results, extra)
        elif text.startswith("<task-notification>"):
            take_notification(self.recorder, text)
        elif step.get("source") == "user" and not extra.get("is_sidechain") and not text.startswith(_COMPACTED):
            self.recorder.ask(text)

    def _speak(self, step: Record, text: str, calls: list[Record]) -> None:
        if step.get("model_name") == "<synthetic>":
            return
        self.recorder.model = fields.string(step.get("model_name")) or self.recorder.model
        said = "" if calls and _PLACEHOLDER.fullmatch(text) else text
        parting = next((fields.string(_arguments(call).get("message")) for call in calls if _is_finish(call)), "")
        if message := said if said.strip() else parting:
            self.recorder.say(message)
            self.recorder.parting_words = "" if parting == message else parting

    def _act(self, calls: list[Record], results: list[Record], extra: Record) -> None:
        ids: list[str] = []
        typed: list[tuple[str, str]] = []
        for call in calls:
            id = fields.identifier(call.get("tool_call_id") or call.get("id")) or f"step {self.recorder.steps}"
            arguments = _arguments(call)
            keystrokes = arguments.get("keystrokes")
            if isinstance(keystrokes, str):
                typed.append((id, keystrokes.strip()))
                if not keystrokes.strip():
                    continue
            ids.append(id)
            self.recorder.call(id, fields.first_string(call, "function_name", "name"), arguments)
        if typed:
            self._share_screen(typed, "\n".join(map(_text, results)))
            return
        for position, result in enumerate(results):
            if result.get("subagent_trajectory_ref"):
                self.recorder.gap(_ELSEWHERE["subagent_trajectories"])
            in_order = ids[position] if len(ids) == len(results) else ""
            if id := fields.identifier(result.get("source_call_id")) or in_order:
                notes = {**(extra if len(results) == 1 else {}), **fields.record(result.get("extra"))}
                self._answer(id, _text(result), notes)

    def _answer(self, id: str, text: str, extra: Record) -> None:
        flag = extra.get("tool_result_is_error", extra.get("is_error"))
        failed = flag if isinstance(flag, bool) else None
        details = fields.record(fields.record(extra.get("tool_result_metadata")).get("tool_use_result"))
        text = _CONVERTER_NOTES.split(text, maxsplit=1)[0] or text
        status = fields.integer(extra.get("exit_code"))
        if status is not None:
            self.recorder.settle(id, Result(text, status))
        elif not failed and (result := detailed_result(details, text, beside=self._path)):
            self.recorder.settle(id, result)
        else:
            self.recorder.answer(id, text, failed=failed)

    def _share_screen(self, typed: list[tuple[str, str]], screen: str) -> None:
        """Terminus shows one screen for all of a step's commands. Each one's output follows its echo."""
        for id, keystrokes in typed:
            if not keystrokes:
                continue
            before, echo, after = screen.partition(keystrokes.partition("\n")[0])
            if echo:
                self.recorder.report_job(self._typed, Result(before))
                screen = after
            self._typed = id
            self.recorder.settle(id, Result("", job=id))
        self.recorder.report_job(self._typed, Result(screen))


def _arguments(call: Record) -> Record:
    given = call.get("arguments")
    return fields.embedded_record(given) or {"input": given}


def _is_finish(call: Record) -> bool:
    return call.get("function_name") == "finish"


def _text(result: Record) -> str:
    return fields.content_text(result.get("content"))


def _calls_in_message(text: str) -> list[Record]:
    """Terminus can record its model's raw JSON reply in place of calls."""
    commands = fields.records(fields.embedded_record(text).get("commands"))
    return [{"function_name": "bash_command", "arguments": command} for command in commands]
