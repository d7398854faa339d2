"""Split a line of shell into the commands that it runs, without what would hide their failure."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hmas.harness.suites.layout import join, relative

# Stands for the repository's root in a command, until the folder that the command runs in is known.
ROOT = "\0root\0"

_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`"
_TOKEN = re.compile(
    rf"""\#[^\n]*|&&|\|\||\d?>&\d|&>>?|\d?>>?|[;|&()<\n]
    |(?:'[^']*'|"(?:\\.|[^"\\])*"|{_SUBSTITUTION}|\\.|[^\s;|&()<>'"\\])+|\S""",
    re.X | re.S,
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_REDIRECTION = re.compile(r"\d?>&\d|&>>?|\d?>>?")
_KEYWORDS = frozenset({"if", "for", "while", "until", "case", "trap", "eval", "pushd", "function"})
_PAGERS = frozenset({"tee", "tail", "head", "cat", "less", "more", "tap-spec", "tap-dot", "faucet"})
_MASKS = frozenset({"true", ":", "exit", "echo", "printf"})
_MAY_FAIL = frozenset({"rm", "rmdir", "mkdir", "kill", "pkill", "grep", "find", "docker", "which", "command", "cp"})

_MOST_GROUPS = 50

_PYTHON = re.compile(r"(?:python|pypy)[\d.]*|py")
_WRAPPER = re.compile(
    r"(?:(?:uv|poetry|pdm|pipenv|hatch|rye) run|(?:pnpm|npm|yarn) exec|npx|c8|nyc|cross-env|env|time|exec)(?: |$)"
)
_WRAPPER_OPTIONS_WITH_VALUE = frozenset(
    {"--with", "--extra", "--group", "--python", "--package", "-p", "--reporter", "-r", "--source", "--rcfile"}
    | {"--lines", "--branches", "--functions", "--statements", "--include", "--exclude", "--omit", "-u"}
)


@dataclass(frozen=True)
class Step:
    """One command. Its words keep their quotes and globs, for a shell to read when it runs."""

    text: str
    folder: str = ""
    env: tuple[str, ...] = ()
    """`NAME=value`, as written."""
    words: tuple[str, ...] = ()
    """The program and its arguments, without launchers such as `uv run`. Empty for a loop, a pipe and the like."""
    via: tuple[str, ...] = ()
    """The targets and scripts that led here, outermost first: `make test`, `npm run test:unit`."""
    makefile: str | None = None
    """Set if this calls make for a rule that only make can read, so the base's file must be in place."""

    @property
    def program(self) -> str:
        """The tool's bare name: `pytest` for `.venv/bin/python -m pytest`, and `python` for any version."""
        return self._call[0]

    @property
    def arguments(self) -> tuple[str, ...]:
        return self._call[1]

    @property
    def interpreter_options(self) -> tuple[str, ...]:
        """`-W error` in `python -W error -m pytest`."""
        is_python = self.words and _PYTHON.fullmatch(posixpath.basename(unquote(self.words[0])))
        options = self.words[1 : len(self.words) - len(self.arguments)] if is_python else ()
        return options[: options.index("-m")] if "-m" in options else options

    @property
    def command(self) -> str:
        """What to type in `folder`."""
        if self.words or not self.env:
            return " ".join((*self.env, self.text))
        return f"export {' '.join(self.env)}; {self.text}"

    @property
    def _call(self) -> tuple[str, tuple[str, ...]]:
        if not self.words:
            return "", ()
        program, rest = posixpath.basename(unquote(self.words[0])), self.words[1:]
        if _PYTHON.fullmatch(program):
            program = "python"
            while rest and rest[0].startswith("-") and rest[0] not in {"-m", "-c"}:
                rest = rest[2 if rest[0] in {"-W", "-X"} else 1 :]
            if rest[:1] == ("-m",) and rest[1:]:
                program, rest = rest[1], rest[2:]
        if program == "coverage" and rest[:1] == ("run",) and "-m" in rest[:-1]:
            return rest[rest.index("-m") + 1], rest[rest.index("-m") + 2 :]
        return program, rest


def unquote(word: str) -> str:
    try:
        return "".join(shlex.split(word)) if re.search(r"""['"\\]""", word) else word
    except ValueError:
        return word


def without(words: Sequence[str], flags: str, *, valued: str = "(?!)") -> list[str]:
    """`words` less the options that match `flags`, and those that match `valued` with their values."""
    kept, rest = [], iter(words)
    for word in rest:
        if re.fullmatch(valued, word):
            next(rest, None)
        elif not re.fullmatch(rf"{flags}|(?:{valued})=.*", word):
            kept.append(word)
    return kept


def read_command(command: str, folder: str) -> Step:
    """A suite's command as one step."""
    steps = split_line(command, folder)
    return steps[0] if len(steps) == 1 else Step(command, folder)


def split_line(line: str, folder: str, env: tuple[str, ...] = ()) -> list[Step]:
    """The commands of a line. One that is more than a list of commands stays whole, as a single step."""
    tokens = [token for token in _TOKEN.findall(line.replace("\\\n", " ")) if not token.startswith("#")]
    try:
        steps = list(_steps(tokens, folder, env))
    except _TooComplexError:
        steps = [Step(line.strip(), folder, env)]
    return [_rooted(step) for step in steps]


def script(steps: Sequence[Step], folder: str) -> str:
    """One command for `folder` that fails as soon as a step does."""
    parts = []
    for step in steps:
        if step.folder != folder:
            parts.append(f"(cd {shlex.quote(relative(step.folder, folder))} && {{ {step.command}; }})")
        else:
            parts.append(step.command if step.words or len(steps) == 1 else f"( {step.command} )")
    return " && ".join(parts)


class _TooComplexError(Exception):
    pass


def _steps(tokens: list[str], folder: str, env: tuple[str, ...]) -> Iterator[Step]:
    if any(token in {"&", "'", '"', "<"} or "$?" in token for token in tokens):
        raise _TooComplexError
    if tokens.count("(") > _MOST_GROUPS:
        raise _TooComplexError
    for command in filter(None, _split(tokens, {"&&", ";", "\n"})):
        first, *fallbacks = _split(command, {"||"})
        if not first or first[0] in _KEYWORDS or first[0] == "{":
            raise _TooComplexError
        if not all(words and (words[0] in _MASKS or "exit" in words) for words in fallbacks):
            raise _TooComplexError
        if fallbacks and (first[0] in {"[", "[[", "test"} or first[0] in _MAY_FAIL):
            yield Step(" ".join(command), folder, env)
        elif first[0] == "(" and first[-1] == ")":
            yield from _steps(first[1:-1], folder, env)
        elif first[0] == "cd":
            folder = _entered(folder, first)
        elif all(_ASSIGNMENT.match(word) for word in first[first[0] == "export" :]):
            env += tuple(first[first[0] == "export" :])
        elif first[0] != "set" and first != ["exit", "0"]:
            yield _step(first, folder, env)


def _split(tokens: list[str], separators: set[str]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in {"(", "{"}) - (token in {")", "}"})
        if token in separators and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _entered(folder: str, words: list[str]) -> str:
    target = unquote(words[1]) if len(words) == 2 else "~"
    entered = join("", f".{target.removeprefix(ROOT)}") if target.startswith(ROOT) else join(folder, target)
    if re.search(r"[$`~*]|^/|^\.\.|^-", entered):
        raise _TooComplexError
    return entered


def _step(tokens: list[str], folder: str, env: tuple[str, ...]) -> Step:
    stages = _split(tokens, {"|"})
    # `tee FILE` stays in the text, since a later step may read the file; a pager's exit status hides the command's.
    saved = [stage[-1] for stage in stages[1:] if stage[:1] == ["tee"] and stage[1:]]
    while len(stages) > 1 and stages[-1] and stages[-1][0] in _PAGERS:
        stages.pop()
    if len(stages) > 1:
        return Step(" | ".join(map(" ".join, stages)), folder, env)
    words = stages[0]
    while words and (_ASSIGNMENT.match(words[0]) or (words[0] in {"env", "cross-env"} and words[1:])):
        env, words = (*env, *filter(_ASSIGNMENT.match, words[:1])), words[1:]
    text = " ".join(words) + (f" | tee {saved[-1]}; exit ${{PIPESTATUS[0]}}" if saved else "")
    end = next((index for index, word in enumerate(words) if _REDIRECTION.fullmatch(word)), len(words))
    return Step(f"bash -c {shlex.quote(text)}" if saved else text, folder, env, _unwrapped(words[:end]))


def _unwrapped(words: list[str]) -> tuple[str, ...]:
    while wrapper := _WRAPPER.match(" ".join(words[:2])):
        words = words[len(wrapper[0].split()) :]
        while words and words[0].startswith("-") and words[0] != "-m":
            words = words[2 if words[0] in _WRAPPER_OPTIONS_WITH_VALUE else 1 :]
    return tuple(["python", *words] if words[:1] == ["-m"] else words)


def _rooted(step: Step) -> Step:
    root = "${PWD}" + (f"/{relative('', step.folder)}" if step.folder else "")
    return replace(
        step,
        text=step.text.replace(ROOT, root),
        env=tuple(word.replace(ROOT, root) for word in step.env),
        words=tuple(word.replace(ROOT, root) for word in step.words),
    )
