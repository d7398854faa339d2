"""Understand a test command that a report quotes, so as to pick the same tests from a run of our own."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hmas.harness.suites.model import Suite

#: The runners that a tool's or a language's name stands for.
RUNNERS_BY_WORD = {
    word: runners
    for names, runners in (
        ("python pytest unittest py", ("pytest", "unittest")),
        ("npm pnpm yarn node jest vitest js javascript ts typescript", ("node", "jest", "vitest")),
        ("cargo rust crate", ("cargo",)),
        ("go", ("go",)),
    )
    for word in names.split()
}

_BY_NAME = {"-k", "-run", "--test-name-pattern", "-t", "--testNamePattern"}
_BY_OTHER_MEANS = {"-m", "--deselect", "--ignore", "--skip", "--exclude", "--package", "--filter"}
_WIDENS = {"-m", "-tags", "--ignored", "--include-ignored", "--features", "--all-features"}
_WITH_A_VALUE = {*_BY_NAME, *_BY_OTHER_MEANS, "-n", "-p", "-s", "-j", "-W", "-c", "-o", "-count", "--tb", "--cov"}
_WITH_A_VALUE |= {"-tags", "--features", "--reporter", "--manifest-path", "--prefix"}


@dataclass
class QuotedCommand:
    """`understood` is False if it may leave out tests in a way that the other fields do not tell."""

    suites: list[Suite]
    understood: bool = True
    targets: list[str] = field(default_factory=list)
    """Files, modules, packages and test ids."""
    groups: list[str] = field(default_factory=list)
    name_filters: list[list[str]] = field(default_factory=list)
    """A test must hold one of the words of each."""
    asks_for_more: bool = False
    """It may run tests that the usual run leaves out, as `-m slow` and `-tags integration` do."""
    features: list[str] = field(default_factory=list)
    missing_runner: str | None = None
    """A runner that it names, and that no suite of the project uses."""


def understand(command: str, suites: Sequence[Suite]) -> QuotedCommand:
    """With no suites in the result, the command is none that the project is known to have."""
    command = _as_usually_spelled(command)
    for alias in sorted({alias for suite in suites for alias in _aliases(suite)}, key=len, reverse=True):
        if found := re.search(rf"{re.escape(alias)}( .*|$)", command):
            return _with_arguments([suite for suite in suites if alias in _aliases(suite)], _split(found[1]))
    parts = [word.rpartition("/bin/")[2] for word in _split(command)]
    tools = [word for word in parts if word in RUNNERS_BY_WORD]
    if not tools:
        return QuotedCommand([suite for suite in suites if suite.command.removeprefix("./") in command])
    tool = next((word for word in tools if word in {"pytest", "unittest"}), tools[0])
    its_suites = [suite for suite in suites if suite.runner in RUNNERS_BY_WORD[tool]]
    in_a_named_folder = [
        suite
        for suite in its_suites
        if suite.folder and any(word.lstrip("./").startswith(suite.folder) for word in parts)
    ]
    if not its_suites and all(suite.runner != "command" for suite in suites):
        return QuotedCommand([], missing_runner=tool)
    return _with_arguments(in_a_named_folder or its_suites, parts[parts.index(tool) + 1 :])


def is_an_alias(command: str, suites: Sequence[Suite]) -> bool:
    return any(_as_usually_spelled(command) in _aliases(suite) for suite in suites)


def _as_usually_spelled(command: str) -> str:
    return re.sub(r"\bnpm run test(?![\w:-])", "npm test", command)


def _aliases(suite: Suite) -> tuple[str, ...]:
    is_a_target = suite.command.startswith(("make ", "npm ", "pnpm ", "yarn "))
    return (*suite.aliases, suite.command) if is_a_target else suite.aliases


def _with_arguments(suites: list[Suite], arguments: list[str]) -> QuotedCommand:
    quoted = QuotedCommand(suites)
    is_cargo = all(suite.runner == "cargo" for suite in suites)
    if "discover" in arguments:  # There -t is the top folder, and -s where to start.
        arguments = ["-o" if word == "-t" else word for word in arguments]
    folders = {"", *(suite.folder for suite in suites)}
    for option, value in _options(arguments, _WITH_A_VALUE | ({"--test", "--bin"} if is_cargo else set())):
        is_plain = re.fullmatch(r"[\w:| -]+", value) and not re.search(r"\b(?:not|and) ", value)
        quoted.features += re.split("[ ,]", value) if option == "--features" else ()
        quoted.asks_for_more |= option in _WIDENS and not value.startswith("not ")
        if is_cargo and option in {"--lib", "--doc", "--bins", "--test", "--bin"}:
            quoted.groups.append(f"{option[2:]}:{value}" if value else option[2:].rstrip("s"))
        elif (option in _BY_NAME or (is_cargo and not option)) and is_plain:
            quoted.name_filters.append(re.split(r"\|| or ", value))
        elif option in {*_BY_NAME, *_BY_OTHER_MEANS, "--lf", "-short"} or (is_cargo and option in {"", "-p"}):
            quoted.understood = False
        elif (not option or (option == "-s" and "discover" in arguments)) and value.strip("./") not in folders:
            quoted.targets.append(value.removesuffix("/..."))
    return quoted


def _options(arguments: list[str], with_a_value: set[str]) -> Iterator[tuple[str, str]]:
    """Pairs of an option and its value; a positional argument has no option."""
    remaining = iter(arguments)
    for word in remaining:
        if word in {"&&", ";"}:
            return
        if word.startswith("-"):
            option, _, value = word.partition("=")
            yield option, value or (next(remaining, "") if option in with_a_value else "")
        elif word not in {"test", "run", "discover"}:
            yield "", word


def _split(command: str) -> list[str]:
    command = re.split(r" (?:\||2?>)", command)[0]
    try:
        return shlex.split(command)
    except ValueError:
        return command.split()
