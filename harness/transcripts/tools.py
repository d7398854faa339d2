"""What agents' tools do, by name. One table serves every format, since ATIF carries any agent's calls."""

import re
import shlex

from hmas.harness.transcripts import fields
from hmas.harness.transcripts.fields import Record

SHELLS = frozenset(
    {"bash", "bash_command", "container.exec", "exec_command", "execute_bash", "execute_command", "local_shell"}
    | {"run_command", "run_shell_command", "run_terminal_cmd", "shell", "shell_command", "terminal"}
)
JOB_WATCHERS = frozenset({"bashoutput", "taskoutput", "write_stdin"})
DELEGATORS = frozenset({"agent", "delegate_task", "spawn_agent", "task"})
_EDITORS = frozenset(
    {"create_file", "delete_file", "edit", "edit_file", "file_editor", "multiedit", "notebookedit", "patch", "replace"}
    | {"search_replace", "str_replace_based_edit_tool", "str_replace_editor", "write", "write_file", "write_to_file"}
)
_PATCH_HEADER = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): *(.+?) *$", re.MULTILINE)

Touched = list[tuple[str | None, bool]]
"""Paths, each with whether it was deleted."""


def plain_name(name: str) -> str:
    """`write_file` for `mcp__files__write_file`."""
    return name.rpartition("__")[2].removeprefix("functions.").lower()


def command_text(command: object) -> str:
    """A command given as a line or as a list of words, without the shell that the tool put around it."""
    if not isinstance(command, list):
        return fields.string(command)
    words = [word for word in command if isinstance(word, str)]
    if len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc"):
        return words[2]
    return shlex.join(words)


def touched_files(tool: str, arguments: Record) -> Touched:
    if tool == "apply_patch":
        return patched_files(fields.first_string(arguments, "input", "patch", "patchText")) or [(None, False)]
    if tool not in _EDITORS or arguments.get("command") == "view":
        return []
    path = fields.first_string(arguments, "file_path", "filePath", "path", "notebook_path", "target_file")
    return [(path or None, tool == "delete_file")]


def patched_files(patch: str) -> Touched:
    """The files that a patch in Codex's format names."""
    touched: Touched = []
    for action, path in _PATCH_HEADER.findall(patch):
        if action == "Move to" and touched:
            touched[-1] = (touched[-1][0], True)
        touched.append((path, action == "Delete File"))
    return touched
