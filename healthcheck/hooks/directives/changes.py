"""The paths that a tool call would write or delete.

`shell_edits` reads a line after the fact, by its output. Here nothing has run yet, and the disk can be asked. Paths are
strings, since a last `/` or `/.` changes what a command does.
"""

import itertools
import posixpath
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hmas.harness.patterns import lazy
from hmas.harness.transcripts.shell import Simple
from hmas.harness.transcripts.shell_arguments import Arguments, edited_in_place, git_action
from hmas.healthcheck.hooks.directives.commands import executed_by_find, expanded, matches

_DIFF_HEADER = lazy(r"(?m)^--- (?:a/)?([^\t\n]+).*\n\+\+\+ (?:b/)?([^\t\n]+)")


class Change(NamedTuple):
    path: str
    follows_link: bool = True
    """Writing goes through a symbolic link, and removing does not."""
    contents: str | None = None
    """The folder that lists what else changes under `path`: itself when it is removed, or the source of a copy."""
    named: str | None = None
    """Only what is so named under `path` changes, and not the path itself."""


Changes = Iterator[Change]
Words = Sequence[str]


def changes_by(command: Simple) -> Changes:
    """With absolute paths. Those that cannot be known without running the line are left out."""
    folder = command.folder
    redirected = (Change(path) for path in expanded(command.writes, folder) if not path.startswith(">("))
    for change in itertools.chain(redirected, _by_program(command), _by_xargs(command)):
        if path := _absolute(change.path, folder):
            yield change._replace(path=path, contents=_absolute(change.contents, folder))


def _absolute(path: str | None, folder: str | None) -> str | None:
    if not path or path.startswith(("$", "`", "/dev/")) or path == "-" or "{}" in path or "\0" in path:
        return None
    return posixpath.join(folder or "", path) if folder or posixpath.isabs(path) else None


def _by_program(command: Simple) -> Changes:
    if (reader := _READERS.get(command.program)) and "--help" not in command.words:
        yield from reader(expanded(command.words[1:], command.folder), command)


def _by_xargs(command: Simple) -> Changes:
    """`echo a b | xargs rm`. The filter comes without its wrapper, but these programs read no names from a pipe."""
    receiver = command.filters[0] if command.filters else ()
    if command.program in ("echo", "ls") and receiver[:1] in (("rm",), ("sed",), ("touch",)):
        names = Arguments(command.words[1:]).operands
        yield from _by_program(Simple((*receiver, *names), folder=command.folder))


def _writer(valued: str = "") -> Callable[[Words, Simple], Changes]:
    return lambda words, _: map(Change, Arguments(words, valued).operands)


def _to_option(names: str, valued: str = "") -> Callable[[Words, Simple], Changes]:
    return lambda words, _: map(Change, Arguments(words, f"{names} {valued}").values(names))


def _removal(path: str, *, recursive: bool = True) -> Change:
    return Change(path, follows_link=path.endswith("/"), contents=path if recursive else None)


def _rm(words: Words, _: Simple) -> Changes:
    arguments = Arguments(words)
    return (_removal(path, recursive=arguments.has("-r -R --recursive")) for path in arguments.operands)


def _chmod(words: Words, _: Simple) -> Changes:
    arguments = Arguments(words, "--reference")
    has_no_mode_operand = arguments.has("--reference -r -w -x")
    return map(Change, arguments.operands[0 if has_no_mode_operand else 1 :])


def _dd(words: Words, _: Simple) -> Changes:
    return (Change(posixpath.expanduser(word[3:])) for word in words if word.startswith("of="))


def _in_place(words: Words, command: Simple) -> Changes:
    return map(Change, edited_in_place(command.program, words) or ())


def _awk(words: Words, _: Simple) -> Changes:
    arguments = Arguments(words, "-i -v -f -F")
    if arguments.values("-i") == ["inplace"]:
        yield from map(Change, arguments.operands[0 if arguments.has("-f") else 1 :])


def _copy(words: Words, command: Simple) -> Changes:
    program = command.program
    to_folder = "" if program == "rsync" else "-t --target-directory"
    valued = {"rsync": "-e -f --exclude --include --filter", "install": "-m -o -g"}.get(program, "-S")
    arguments = Arguments(words, f"{to_folder} {valued}")
    operands = [*arguments.operands, *arguments.values(to_folder)]
    if program == "ln" and len(operands) == 1:
        operands.append(".")
    if len(operands) < 2 or (program == "rsync" and arguments.has("-n --dry-run")):
        return
    *sources, target = operands
    is_folder = len(sources) > 1 or target.endswith("/") or posixpath.isdir(_absolute(target, command.folder) or "")
    into_folder = is_folder and not arguments.has("-T --no-target-directory" + " -n" * (program == "ln"))
    brings_contents = program == "mv" or (
        program != "ln" and arguments.has("-r -R -a --recursive --archive") and not arguments.has("--exclude")
    )
    for source in sources:
        name = posixpath.basename(source if program == "rsync" else source.rstrip("/"))
        if program == "mv":
            yield _removal(source.rstrip("/"))
        path = posixpath.join(target, name) if into_folder else target
        yield Change(path, follows_link=program == "cp", contents=source if brings_contents else None)


def _apply_patch(words: Words, command: Simple) -> Changes:
    from hmas.harness.transcripts.tools import patched_files

    for path, deleted in patched_files("\n".join([command.stdin, *words])):
        yield Change(path or "", follows_link=not deleted)


def _patch(words: Words, command: Simple) -> Changes:
    arguments = Arguments(words, "-p -i -d -o -r --input --directory --output")
    if not arguments.has("--dry-run -d --directory"):
        named = arguments.values("-o --output") or arguments.operands[:1]
        yield from map(Change, named or _in_diff(command.stdin))


def _in_diff(diff: str) -> list[str]:
    return [path for pair in _DIFF_HEADER.findall(diff) for path in pair]


def _find(words: Words, command: Simple) -> Changes:
    starts = list(itertools.takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    tests = list(itertools.takewhile(lambda word: word not in ("-delete", "-exec", "-execdir"), words[len(starts) :]))
    actions = [*executed_by_find(words), *command.filters[:1]]
    deletes = "-delete" in words or any(action[:1] == ("rm",) for action in actions)
    edits = any(any(_in_place([*action[1:], "file"], Simple(action))) for action in actions if action[:1] == ("sed",))
    if not deletes and not edits:
        return
    filters = dict(zip(tests[::2], tests[1::2], strict=False))
    # Under any other test, which files go is not known.
    is_plain = len(tests) == 2 * len(filters) and filters.keys() <= {"-name", "-type"}
    is_sure = deletes and is_plain and ("-name" in filters or filters.get("-type", "f") == "f")
    for start in starts or ["."]:
        yield Change(start, contents=start if is_sure else None, named=filters.get("-name", "*"))


def _git(words: Words, command: Simple) -> Changes:
    folders, (action, *rest) = git_action(["git", *words, ""])
    moved = posixpath.join("", *folders)
    folder = _absolute(moved or ".", command.folder)
    for change in _git_changes(action, rest[:-1], Simple(("mv",), stdin=command.stdin, folder=folder)):
        if path := _absolute(change.path, folder):
            yield change._replace(path=path, contents=_absolute(change.contents, folder))


def _git_changes(action: str, words: Words, command: Simple) -> Changes:
    if action not in ("mv", "rm", "apply", "clean", "restore", "checkout"):
        return
    arguments = Arguments(words, "-s --source -b -B --orphan -e --exclude")
    if arguments.has("-n --dry-run --check --stat --numstat"):
        return
    paths = arguments.operands
    if action == "mv":
        yield from _copy(words, command)
    elif action == "apply":
        yield from map(Change, [] if arguments.has("--cached") else _in_diff(command.stdin))
    elif action != "restore" or not arguments.has("--staged -S") or arguments.has("--worktree -W"):
        for pathspec in _checked_out(arguments, command.folder) if action == "checkout" else paths:
            for path in matches(pathspec, command.folder):
                # Putting a folder back as git has it is no edit of the protected files in it.
                yield _removal(path, recursive=action == "rm" and not arguments.has("--cached"))


def _checked_out(arguments: Arguments, folder: str | None) -> list[str]:
    if arguments.after_dashes is not None or not arguments.operands:
        return arguments.after_dashes or []
    first, *others = arguments.operands
    path = _absolute(first, folder) or ""
    # `docs` is as likely a branch as a folder.
    is_path = posixpath.isfile(path) or (posixpath.isdir(path) and (first.startswith(".") or first.endswith("/")))
    return [first, *others] if is_path else others


def _python(words: Words, command: Simple) -> Changes:
    inline = [code for option, code in itertools.pairwise(words) if option == "-c"]
    reads_stdin = "-" in words or not Arguments(words).operands
    if script := inline[0] if inline else command.stdin * reads_stdin:
        from hmas.healthcheck.hooks.directives.python_changes import changed_by_python

        for path, removed in changed_by_python(script):
            yield _removal(path) if removed else Change(path)


_READERS: dict[str, Callable[[Words, Simple], Changes]] = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "trash"), _rm),
    **dict.fromkeys(("cp", "mv", "ln", "install", "rsync"), _copy),
    **dict.fromkeys(("sed", "gsed", "perl"), _in_place),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _chmod),
    **dict.fromkeys(("apply_patch", "applypatch"), _apply_patch),
    **dict.fromkeys(("tee", "sponge"), _writer()),
    "touch": _writer("-r -d -t --reference --date"),
    "truncate": _writer("-s -r --size --reference"),
    "shred": _writer("-n -s"),
    "sort": _to_option("-o --output", "-t -k"),
    "curl": _to_option("-o --output", "-H -d -X -u -A -F -w"),
    "wget": _to_option("-O --output-document"),
    "dd": _dd,
    "find": _find,
    "git": _git,
    "patch": _patch,
    "python": _python,
}
