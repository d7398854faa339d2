"""Find the files that a shell line wrote or deleted."""

import itertools
import posixpath
import re
from collections.abc import Sequence

from hmas.harness.transcripts.invocations import Purpose, invocations
from hmas.harness.transcripts.model import Command, Edit
from hmas.harness.transcripts.shell import Simple, simple_commands
from hmas.harness.transcripts.shell_arguments import Arguments, edited_in_place, git_action
from hmas.harness.transcripts.tools import Touched, patched_files

_UNNAMED: Touched = [(None, False)]
_GIT_REWRITES = frozenset({"am", "apply", "cherry-pick", "clean", "merge", "pull", "rebase", "revert", "switch"})
_ONLY_LOOKS = frozenset({"--check", "--stat", "--numstat", "--cached", "--dry-run", "--help"})
_PARTLY_DONE = re.compile(r"CONFLICT|with conflicts|patching file")
_CANNOT_WRITE = r": (?:No such file or directory|Permission denied|Read-only file system|Operation not permitted)"
_NOTHING_CHANGED = re.compile(r"Already up.to.date|No local changes to save|Already on '")
_NOTHING_FIXED = re.compile(r"All checks passed!|^\d+ files? left unchanged", re.MULTILINE)
_SOMETHING_FIXED = re.compile(r"reformatted|\bfixed\b", re.IGNORECASE)
_SCRIPT_WRITES = re.compile(
    r"""\bopen\((?:['"]([^'"\n]+)['"]|[^,\n]{1,200}), *(?:mode=)?['"](?:[wax]|r\+)[bt+]*['"]"""
    r"""|(?:\bPath\(['"]([^'"\n]+)['"]\))?\.(?:write_text|write_bytes|unlink)\("""
    r"""|\b(?:write|append)FileSync\((?:['"]([^'"\n]+)['"])?"""
    r"""|\b(?:shutil\.(?:copy\w*|move|rmtree)|os\.(?:remove|rename|replace))\(|inplace=True"""
)


def shell_edits(command: Command) -> list[tuple[int, Edit]]:
    """Each edit, with the position among the line's simple commands of the one that made it."""
    simples = simple_commands(command.text, folder=command.folder)
    found = []
    for position, simple in enumerate(simples):
        touched = _touched(simple, command.output)
        # Only the last command is sure to have failed, or not to have run, when the line fails.
        if command.exit_status and position == len(simples) - 1 and not _PARTLY_DONE.search(command.output):
            touched = []
        fixers = [invocation for invocation in invocations(simple.words) if invocation.rewrites]
        fixed = fixers and (_SOMETHING_FIXED.search(command.output) or not _NOTHING_FIXED.search(command.output))
        cause = fixers[0].tool if fixers else _cause(simple)
        if fixed:
            cosmetic = all(Purpose.FORMAT in fixer.purposes for fixer in fixers)
            found.append((position, Edit(command.step, None, False, simple.folder, cause, cosmetic)))
        for path, deleted in [*touched, *((path, False) for path in simple.writes)]:
            if not (path and _was_refused(path, command.output, by=simple.program)):
                named = None if path in ("", "{}", ".") else path
                found.append((position, Edit(command.step, named, deleted, simple.folder, cause)))
    return found


def _was_refused(path: str, output: str, *, by: str) -> bool:
    if path not in output:
        return False
    writer = rf"(?:\S*sh|{re.escape(by)})"
    return bool(re.search(rf"(?m)^{writer}: [^\n]*{re.escape(path)}'?{_CANNOT_WRITE}", output))


def _cause(simple: Simple) -> str | None:
    if simple.program != "git":
        return simple.program or None
    action, arguments = _git_action(simple.words)
    return f"git {action} pop" if action == "stash" and arguments[:1] in (["pop"], ["apply"]) else f"git {action}"


def _touched(simple: Simple, output: str) -> Touched:
    program, arguments = simple.program, simple.words[1:]
    if program in ("sed", "gsed", "perl"):
        return _edited_in_place(program, arguments)
    if program in ("tee", "truncate"):
        return [(path, False) for path in _operands(arguments, valued="-s") if not path.startswith("/dev/")]
    if program in ("rm", "unlink"):
        return [(path, True) for path in _operands(arguments)] or [(None, True)]
    if program in ("mv", "cp", "ln", "rsync"):
        return _moved(_operands(arguments), keeps_source=program != "mv")
    if program in ("apply_patch", "applypatch"):
        return patched_files("\n".join([simple.stdin, *arguments])) or _UNNAMED
    if program == "patch" and "--dry-run" not in arguments:
        return [(path, False) for path in re.findall(r"(?m)^patching file (.+)$", output)] or _UNNAMED
    if program == "git" and not _NOTHING_CHANGED.search(output):
        return _git(*_git_action(simple.words))
    if program == "find":
        return _found(arguments)
    if program in ("python", "node"):
        script = "\n".join([simple.stdin, *arguments])
        return [(path or None, False) for path in dict.fromkeys(map("".join, _SCRIPT_WRITES.findall(script)))]
    return []


def _operands(arguments: Sequence[str], *, valued: str = "") -> list[str]:
    return [word for word in Arguments(arguments, valued).operands if word not in ("", "-")]


def _edited_in_place(program: str, arguments: Sequence[str]) -> Touched:
    paths = edited_in_place(program, arguments)
    return [] if paths is None else [(path, False) for path in paths] or _UNNAMED


def _moved(operands: list[str], *, keeps_source: bool) -> Touched:
    if len(operands) < 2:
        return _UNNAMED
    *sources, target = operands
    into_folder = len(sources) > 1 or target.endswith("/") or target in (".", "/tmp")
    targets = [posixpath.join(target, posixpath.basename(source)) for source in sources] if into_folder else [target]
    return [*((path, True) for path in sources if not keeps_source), *((path, False) for path in targets)]


def _found(arguments: Sequence[str]) -> Touched:
    executed = arguments[arguments.index("-exec") + 1 :] if "-exec" in arguments else ()
    if "-delete" in arguments or executed[:1] == ("rm",):
        names = [name for option, name in itertools.pairwise(arguments) if option == "-name"]
        return [(name, True) for name in names] or [(None, True)]
    return _UNNAMED if executed[:1] in (("sed",), ("perl",)) and _edited_in_place(executed[0], executed[1:]) else []


def _git_action(words: Sequence[str]) -> tuple[str, list[str]]:
    _, rest = git_action(words)
    return "".join(rest[:1]), list(rest[1:])


def _git(action: str, arguments: list[str]) -> Touched:
    options, operands = set(arguments), _operands(arguments, valued="-s --source")
    if options & _ONLY_LOOKS or (action == "clean" and any(re.match(r"-\w*n", option) for option in options)):
        return []
    if action in ("checkout", "switch") and options & {"-b", "-B", "-c", "-C"} and len(operands) < 2:
        return []
    if action == "checkout":
        paths = arguments[arguments.index("--") + 1 :] if "--" in options else []
        return [(path, False) for path in paths] or _UNNAMED
    if action == "restore" and (not options & {"--staged", "-S"} or options & {"--worktree", "-W"}):
        return [(path, False) for path in operands]
    if action == "rm":
        return [(path, True) for path in operands]
    if action == "mv":
        return _moved(operands, keeps_source=False)
    if action == "stash":
        return [] if options & {"list", "show", "drop", "clear", "create"} else _UNNAMED
    if action == "reset":
        return _UNNAMED if options & {"--hard", "--merge", "--keep"} else []
    return _UNNAMED if action in _GIT_REWRITES else []
