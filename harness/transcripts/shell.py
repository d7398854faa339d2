"""Split a shell line into simple commands, and work out whose status the line reports. Nothing is run or expanded."""

import itertools
import posixpath
import re
from collections import deque
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from hmas.harness.patterns import lazy
from hmas.harness.transcripts.shell_words import Operator, Redirection, Token, Word, tokens
from hmas.harness.transcripts.wrappers import Unwrapped, unwrap

LOOP = "for-each"
"""The program of a `for` loop's first line."""

_MOST_DEPTH = 12
_BLOCKS = {"(": ")", "{": "}", "if": "fi", "for": "done", "while": "done", "until": "done", "case": "esac"}
_INNER_KEYWORDS = frozenset({"then", "else", "elif", "do"})
_STATUS_VARIABLE = lazy(r"\$\?|\$\{\?\}")
_PIPE_STATUS_VARIABLE = lazy(r"\$\{PIPESTATUS\[0\]\}|\$\{?pipestatus\[1\]\}?")


# No dataclasses: this module is imported before each of an agent's tool calls, and they take a millisecond apiece.
class Simple(NamedTuple):
    """One program with its arguments, without wrappers such as `uv run`."""

    words: tuple[str, ...]
    writes: tuple[str, ...] = ()
    """The files that its output is redirected to."""
    stdin: str = ""
    """Its here-document."""
    folder: str | None = None
    hidden_by: str | None = None
    """Why the line could exit 0 though this command failed or never ran."""
    filters: tuple[tuple[str, ...], ...] = ()
    """The commands that its output is piped through."""
    is_filter: bool = False
    status_echo: str | None = None
    """A pattern that finds its exit status in the output, where the next command prints it."""
    written: tuple[str, ...] = ()
    """Its words with the assignments and wrappers before them."""
    wrappers: tuple[tuple[str, ...], ...] = ()
    """The commands that start it, nested shells included."""
    substitutions: tuple[str, ...] = ()
    """The lines in its `$(...)` and backticks, which run before it."""

    @property
    def program(self) -> str:
        return self.words[0] if self.words else ""

    @property
    def text(self) -> str:
        import shlex

        return shlex.join(self.words)


class _Stage:
    def __init__(self) -> None:
        self.words: list[str] = []
        self.redirections: list[Redirection] = []
        self.opener = ""
        self.body: list[_Pipeline] = []

    @property
    def substitutions(self) -> tuple[str, ...]:
        parts = (part for part in (*self.words, *self.redirections) if isinstance(part, Word | Redirection))
        return tuple(line for part in parts for line in part.substitutions)


class _Pipeline(NamedTuple):
    stages: list[_Stage]
    then: str
    """The operator that follows it."""


class _Shell:
    def __init__(self, folder: str | None) -> None:
        self.folder = folder
        self.previous: str | None = "$OLDPWD"
        self.pushed: tuple[str | None, ...] = ()
        self.pipefail = self.errexit = False

    def move(self, words: tuple[str, ...]) -> None:
        """Follow `cd`, `pushd` or `popd`."""
        here, target = self.folder, words[-1] if len(words) > 1 else "~"
        if words[0] == "popd":
            self.folder, self.pushed = (*self.pushed, "$OLDPWD")[0], self.pushed[1:]
        else:
            self.folder = self.previous if target == "-" else join_path(here, target)
            self.pushed = (here, *self.pushed) if words[0] == "pushd" else self.pushed
        self.previous = here

    def set(self, options: tuple[str, ...]) -> None:
        for option, following in zip(options, (*options[1:], ""), strict=False):
            if re.fullmatch(r"[-+][a-zA-Z]+", option):
                on, named = option[0] == "-", following if option.endswith("o") else ""
                self.errexit = on if "e" in option or named == "errexit" else self.errexit
                self.pipefail = on if named == "pipefail" else self.pipefail


def simple_commands(line: str, *, folder: str | None = None) -> list[Simple]:
    return list(_walk(_parse(deque(tokens(line)), "", 0), _Shell(folder), 0))


def join_path(folder: str | None, path: str) -> str:
    return posixpath.normpath(path if path.startswith(("~", "$")) else posixpath.join(folder or "", path))


def _parse(queue: deque[Token], closer: str, depth: int) -> list[_Pipeline]:
    pipelines: list[_Pipeline] = []
    stages = [_Stage()]

    def end_pipeline(operator: str) -> None:
        nonlocal stages
        if filled := [stage for stage in stages if stage.words or stage.redirections or stage.body]:
            pipelines.append(_Pipeline(filled, operator))
        stages = [_Stage()]

    while queue:
        token, stage = queue.popleft(), stages[-1]
        if isinstance(token, Redirection):
            stage.redirections.append(token)
            continue
        can_be_syntax = isinstance(token, Operator) or stage.words[:1] in ([], ["function"])
        if can_be_syntax and closer and token == closer:
            break
        if can_be_syntax and token in _BLOCKS and depth < _MOST_DEPTH:
            if token == "for":  # So that the loop's variable is not read as a program.
                queue.appendleft(Word(LOOP))
            body = _parse(queue, _BLOCKS[token], depth + 1)
            is_array = bool(stage.words) and stage.words[-1].endswith("=")
            if not is_array:
                stage.opener, stage.body, stage.words = token, body, []
        elif not isinstance(token, Operator):
            if stage.words or token not in _INNER_KEYWORDS:
                stage.words.append(token)
        elif token in ("|", "|&"):
            stages.append(_Stage())
        elif token == ")" and closer == "esac":  # A branch's patterns.
            stages = [_Stage()]
        elif token != "\n" or stage.words or stage.redirections or stage.body:
            end_pipeline(token if token in ("&&", "||", "&") else ";")
    end_pipeline(";")
    return pipelines


def _walk(pipelines: list[_Pipeline], shell: _Shell, depth: int) -> Iterator[Simple]:
    hiders = _hiders(pipelines)
    for index, pipeline in enumerate(pipelines):
        hidden_by = hiders[index]
        # After `a && b`, the status may be a's.
        follows_and = index > 0 and pipelines[index - 1].then == "&&" and not _is_cd(pipelines[index - 1])
        own_status = pipeline.then == ";" and not follows_and
        following = pipelines[index + 1].stages[0].words if index + 1 < len(pipelines) else []
        passes_pipe_status = following[:1] == ["exit"] and bool(_PIPE_STATUS_VARIABLE.search(following[-1]))
        if shell.errexit and own_status:
            hidden_by = None
        if index and pipelines[index - 1].then == "||":
            hidden_by = "it ran only if the command before it failed, which hid its status"
        programs = [unwrap(stage.words) for stage in pipeline.stages]
        for position, (stage, program) in enumerate(zip(pipeline.stages, programs, strict=True)):
            filters = tuple(later.words for later in programs[position + 1 : position + 10])
            in_pipe = bool(filters) and not shell.pipefail
            hidden = hidden_by
            if in_pipe and not (passes_pipe_status and position == 0):
                hidden = f"a pipe to {filters[-1][0] if filters[-1] else 'another command'} hid its status"
            if pipeline.stages[0].words[:1] == ["!"]:
                hidden = "`!` hid its status"
            echo = _status_echo(following, _PIPE_STATUS_VARIABLE) if position == 0 else None
            echo = echo or (None if in_pipe else _status_echo(following, _STATUS_VARIABLE))
            for inner in _expand(stage, program, shell, depth):
                yield inner._replace(
                    hidden_by=inner.hidden_by or hidden,
                    filters=inner.filters + filters,
                    is_filter=inner.is_filter or position > 0,
                    status_echo=inner.status_echo or (echo if own_status and not inner.hidden_by else None),
                )


def _hiders(pipelines: list[_Pipeline]) -> list[str | None]:
    """For each pipeline, what hides its failure from the line's status."""
    hiders: list[str | None] = []
    following: list[str] = []
    hidden_by: str | None = None
    for pipeline in reversed(pipelines):
        name = " ".join(following[:1]) or "another command"
        keeps_status = following[:1] == ["exit"] and (len(following) == 1 or "$" in following[1])
        gives_up = following[:1] == ["exit"] and following[1:] != ["0"]
        if pipeline.then == "&":
            hidden_by = "it ran in the background, which hid its status"
        elif not hiders or keeps_status or (pipeline.then == "||" and gives_up):
            hidden_by = None
        elif pipeline.then != "&&":
            hidden_by = f"`{pipeline.then} {name}` hid its status"
        hiders.append(hidden_by)
        following = pipeline.stages[0].words
    return hiders[::-1]


def _expand(stage: _Stage, program: Unwrapped, shell: _Shell, depth: int) -> Iterator[Simple]:
    compares = stage.words[:1] == ["[["]
    writes = tuple(redirection.target for redirection in stage.redirections if redirection.writes and not compares)
    stdin = "".join(redirection.body for redirection in stage.redirections)
    folder = join_path(shell.folder, program.folder) if program.folder else shell.folder
    words = program.words
    script = _script(words, stdin) if depth < _MOST_DEPTH else None
    if stage.body or script is not None:
        if script is None:
            body, inner = stage.body, copy(shell) if stage.opener == "(" else shell
        else:
            body, inner = _parse(deque(tokens(script)), "", depth + 1), _Shell(folder)
            inner.set(words[1:])
        branches = stage.opener not in ("", "(", "{")
        for simple in _walk(body, inner, depth + 1):
            yield simple._replace(
                hidden_by=f"`{stage.opener}` hid its status" if branches else simple.hidden_by,
                wrappers=(*program.wrappers, words, *simple.wrappers) if words else simple.wrappers,
            )
        if writes:
            yield Simple((), writes, folder=folder)
        return
    if words[:1] == ("set",):
        shell.set(words[1:])
    elif words[:1] in (("cd",), ("pushd",), ("popd",)):
        shell.move(words)
    yield Simple(
        words,
        writes,
        stdin,
        folder,
        written=tuple(stage.words),
        wrappers=program.wrappers,
        substitutions=stage.substitutions,
    )


def _script(words: tuple[str, ...], stdin: str) -> str | None:
    """The commands that a nested shell is given."""
    if words[:1] == ("eval",):
        return " ".join(words[1:])
    if words[:1] not in (("bash",), ("sh",), ("zsh",), ("dash",)):
        return None
    for option, following in itertools.pairwise(words[1:]):
        if re.fullmatch(r"-[a-z]*c[a-z]*", option):
            return following
    runs_a_file = "-s" not in words and any(word.endswith(".sh") for word in words[1:])
    return None if runs_a_file else stdin or None


def _is_cd(pipeline: _Pipeline) -> bool:
    return pipeline.stages[0].words[:1] == ["cd"]


def _status_echo(words: list[str], variable: re.Pattern[str]) -> str | None:
    parts = variable.split(" ".join(words[1:])) if words[:1] == ["echo"] else []
    return rf"(?m)^{re.escape(parts[0])}(\d{{1,3}}){re.escape(parts[1])}$" if len(parts) == 2 else None
