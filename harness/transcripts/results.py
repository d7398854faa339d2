"""Read the exit status, which agents' tools write into the text of a result, each in its own way."""

import re
from dataclasses import dataclass

from hmas.harness.transcripts import fields


@dataclass(frozen=True)
class Result:
    output: str
    status: int | None = None
    refused: bool = False
    """The user, a hook or a sandbox kept the call from running."""
    job: str | None = None
    """The name under which a command goes on running."""
    lost_end: bool = False


_REFUSED = re.compile(
    r"<tool_use_error>|The user doesn't want to|User rejected|Permission (?:to use|for this)|PreToolUse"
    r"|(?:Claude requested permissions|This (?:Bash )?command (?:requires approval|contains multiple))"
    r"|(?:exec command |patch )?rejected\b|[\w ]{0,30} failed[^\n]{0,300}\bRejected\("
)
_STOPPED = re.compile(r"Command timed out|Command was (?:aborted|interrupted)|\[Request interrupted")
_BACKGROUND = re.compile(r"Command [^\n]{0,100}?background[^\n]{0,30}? ID: ([\w-]+)")
_CLAUDE_STATUS = re.compile(r"(?:Error: )?Exit code (\d{1,3})(?:\n|$)")
_CODEX_HEADER = re.compile(r"Command: |Chunk ID: |Wall time: |Exit code: |Process (?:exited|running) with ")
_CODEX_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_CODEX_JOB = re.compile(r"^Process running with session ID (\d{1,20})$", re.MULTILINE)
_STATUS_TAG = re.compile(r"<(?:exit_code|returncode)>(-?\d{1,3})</")
_STATUS_FOOTER = re.compile(
    r"^(?:\[(?:The command completed|Command finished) with exit code (\d{1,3})\.?\]|Exit Code: (\d{1,3}))$",
    re.MULTILINE,
)


def read_result(text: str, *, failed: bool | None = None) -> Result:
    """`failed` is the transcript's own error flag. Where there is one, printed text cannot overrule it."""
    if failed is not False:
        if match := _CLAUDE_STATUS.match(text):
            return Result(text[match.end() :], int(match[1]))
        if _REFUSED.match(text):
            return Result(text, refused=True)
    if failed:
        return Result(text, None if _STOPPED.search(text[:200] + text[-200:]) else 1)
    if match := _BACKGROUND.match(text):
        return Result("", job=match[1])
    if failed is False:
        return Result(text, 0, lost_end=text.startswith("<persisted-output>"))
    return _codex_result(text) or _marked_result(text)


def read_job_report(text: str) -> Result:
    """What a tool said of a command that was left running. That the tool itself succeeded tells nothing."""
    return _codex_result(text) or _marked_result(text)


def _codex_result(text: str) -> Result | None:
    if _CODEX_HEADER.match(text):
        header, _, output = text.partition("\nOutput:")
        statuses, job = _CODEX_STATUS.findall(header), _CODEX_JOB.search(header)
        status = int(statuses[-1]) if statuses and not job else None
        return Result(output.removeprefix("\n"), status, job=job[1] if job else None)
    if text.startswith('{"'):
        wrapper = fields.embedded_record(text)
        status = fields.integer(fields.record(wrapper.get("metadata", wrapper)).get("exit_code"))
        if status is not None:
            return Result(fields.string(wrapper.get("output")), status)
    return None


def _marked_result(text: str) -> Result:
    if text.startswith("<"):
        header, _, rest = text.partition("<output>")
        header, _, rest = (header, "", rest) if rest else text.partition("<stdout>")
        status = _STATUS_TAG.search(header)
        output = re.split(r"</(?:output|stdout)>", rest, maxsplit=1)[0].strip("\n") if rest else text
        return Result(output, int(status[1]) if status else None)
    footers = _STATUS_FOOTER.findall(text[-400:])
    return Result(text, int("".join(footers[-1])) if footers else None)
