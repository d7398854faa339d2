"""Recognise the commands that run tests and checks."""

import itertools
import re
from dataclasses import dataclass
from enum import StrEnum


class Purpose(StrEnum):
    TESTS = "tests"
    LINT = "lint"
    FORMAT = "format"
    TYPES = "types"
    BUILD = "build"


@dataclass(frozen=True)
class Invocation:
    tool: str
    purposes: frozenset[Purpose]
    narrowed: bool
    is_task: bool = False
    """A script or a target of the project's, which may run any tools."""
    rewrites: bool = False
    """It formats or fixes files."""


_TOOLS = {
    Purpose.TESTS: "pytest, unittest, nose2, jest, vitest, mocha, ava, node --test, cargo test, cargo nextest, go test,"
    " gotestsum, bun test, deno test, playwright test, tox, nox, rspec, phpunit, ctest, dotnet test, swift test,"
    " mix test, manage.py test, django test, runtests.py, hatch test",
    Purpose.LINT: "ruff check, flake8, pylint, eslint, oxlint, biome lint, biome check, cargo clippy, go vet,"
    " golangci-lint run, staticcheck, shellcheck, rubocop, deno lint, pre-commit run, markdownlint, stylelint",
    Purpose.FORMAT: "ruff format, black, isort, prettier, biome format, biome check, cargo fmt, rustfmt, gofmt,"
    " gofumpt, goimports, go fmt, deno fmt",
    Purpose.TYPES: "mypy, pyright, basedpyright, ty check, pyrefly check, tsc, vue-tsc, deno check, cargo check,"
    " cargo build, go build",
    Purpose.BUILD: "cargo build, cargo check, go build, tsc, vite build, next build, webpack, uv build, poetry build,"
    " build, cmake --build, ninja, dotnet build, swift build, docker build",
}
_PURPOSES = {
    tool: frozenset(purpose for purpose, listed in _TOOLS.items() if tool in listed.split(", "))
    for tools in _TOOLS.values()
    for tool in tools.split(", ")
}
_ALIASES = {"py.test": "pytest", "gradlew": "gradle", "mvnw": "mvn", "gmake": "make", "django-admin": "django"}
_PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_TASK_RUNNERS = _PACKAGE_MANAGERS | {"make", "just", "task", "mise", "turbo", "gradle", "mvn", "rake", "poe"}
_TASK_NAMES = {
    Purpose.TESTS: re.compile(r"(?:run[-_]?)?(?:tests?|t|pytest|unittests?|jest|vitest|spec|e2e)"),
    Purpose.LINT: re.compile(r"lint|eslint|clippy|vet|ruff"),
    Purpose.FORMAT: re.compile(r"fmt|format|prettier"),
    Purpose.TYPES: re.compile(r"type[-_]?check|check[-_:]types|types|mypy|pyright|tsc"),
    Purpose.BUILD: re.compile(r"build|compile|all|package|assemble"),
}
_WHOLE_TASK = re.compile(r"|[-_:.](?:all|ci|cov|coverage|check|fix|race|verbose|run|sh)")
_NOT_A_RUN = frozenset(
    {"--help", "-h", "--version", "--collect-only", "--co", "--collectonly", "--fixtures", "--markers", "--setup-plan"}
    | {"--setup-only", "--listTests", "--list", "-list", "--no-run", "--dry-run", "--showConfig", "--show-config"}
    | {"--init", "--print-config", "--show-settings", "--show-files", "--just-print", "--notest", "-DskipTests"}
)
_NOT_A_RUN_OF = {
    "make": {"-n", "-q", "-v"},
    "go test": {"-c", "-n"},
    "pytest": {"-V"},
    "tsc": {"-v"},
    "tox": {"-l", "list"},
    "vitest": {"list"},
    "cargo nextest": {"list"},
}
_FILTERS = frozenset(
    {"-k", "-m", "-t", "-g", "-run", "-skip", "-short", "--lf", "--last-failed", "--deselect", "--ignore", "--grep"}
    | {"--ignore-glob", "--testNamePattern", "--testPathPattern", "--testPathPatterns", "--test-name-pattern", "--lib"}
    | {"--test", "--bin", "--bins", "--doc", "--package", "--exclude", "--skip", "--filter", "--project", "--shard"}
    | {"--onlyChanged", "--changed", "--test-only", "--select", "--files", "--ignored", "--tests", "-Dtest"}
)
_VALUED = frozenset(
    {"-n", "-c", "-o", "-p", "-r", "-W", "-j", "-f", "-C", "-e", "--tb", "--maxfail", "--timeout", "--cov", "--config"}
    | {"--cov-report", "--junitxml", "--junit-xml", "--rootdir", "--durations", "--color", "--reporter", "--features"}
    | {"--target", "--manifest-path", "--test-threads", "--test-reporter", "--import", "--require", "--max-warnings"}
    | {"--output-format", "--format", "--ext", "--config-file", "--prefix", "--dir", "--cwd", "--maxWorkers", "--jobs"}
    | {"-count", "-timeout", "-tags", "-parallel", "-coverprofile", "-D", "-A", "--dist", "--profile", "--settings"}
    | {"--workspace", "-w", "--line-length", "--python-version", "--parallel", "--verbosity", "--basetemp"}
)
_EVERYTHING = frozenset({".", "./...", "...", "test", "tests", "src", "spec", "run", "discover"})
_FORMATS_BY_DEFAULT = frozenset({"ruff format", "black", "isort", "cargo fmt", "rustfmt", "go fmt", "deno fmt"})


def invocations(words: tuple[str, ...]) -> list[Invocation]:
    """The checks that a simple command runs: none, one, or one for each target of `make lint test`."""
    if not words:
        return []
    program, *arguments = words
    program = _ALIASES.get(program) or program.partition("@")[0]
    if program in ("python", "bash", "sh") and arguments and not arguments[0].startswith("-"):
        program, *arguments = arguments[0].rpartition("/")[2], *arguments[1:]
    arguments = [argument for argument in arguments if not argument.startswith("+")]
    tool, rest = _tool(program, arguments)
    options = {argument.partition("=")[0] for argument in arguments}
    if options & _NOT_A_RUN or options & _NOT_A_RUN_OF.get(tool, set()):
        return []
    if tool in _PURPOSES:
        purposes = _PURPOSES[tool] - ({Purpose.BUILD} if "--noEmit" in options else set())
        fixes = bool(options & {"--fix", "--write"}) or (Purpose.FORMAT in purposes and "-w" in options)
        formats = tool in _FORMATS_BY_DEFAULT and not options & {"--check", "--check-only", "--diff"}
        return [Invocation(tool, purposes, _is_narrowed(tool, rest), rewrites=fixes or formats)]
    if program in _TASK_RUNNERS:
        return _tasks(program, arguments)
    if re.fullmatch(r"test_\w+\.py|\w+_test\.py", program):
        return [Invocation(f"python {program}", frozenset({Purpose.TESTS}), narrowed=True)]
    if program.endswith(".sh"):
        return _task(program, program, narrowed=_is_narrowed(program, arguments))
    return []


def _tool(program: str, arguments: list[str]) -> tuple[str, list[str]]:
    if program in ("node", "tsx") and "--test" in arguments:
        return "node --test", [argument for argument in arguments if argument != "--test"]
    if arguments and f"{program} {arguments[0]}" in _PURPOSES:
        return f"{program} {arguments[0]}", arguments[1:]
    return program, arguments


def _tasks(runner: str, arguments: list[str]) -> list[Invocation]:
    names = _operands(runner, arguments)
    if names[:1] in (["run"], ["run-script"]):
        names = names[1:]
    if runner in _PACKAGE_MANAGERS:
        if not names:
            return []
        rest = arguments[arguments.index(names[0]) + 1 :]
        if names[0] in _PURPOSES and names[0] != "build" and runner != "npm":
            return invocations((names[0], *rest))
        name = "test" if names[0] == "t" else names[0]
        narrowed = _is_narrowed(runner, rest) or bool({"-w", "--workspace", "--filter"} & set(arguments))
        tool = "npm test" if (runner, name) == ("npm", "test") else f"{runner} {'run ' * (runner == 'npm')}{name}"
        return _task(tool, name, narrowed=narrowed, fixes="--fix" in rest)
    if runner == "make" and not names:
        return [Invocation("make", frozenset({Purpose.BUILD}), narrowed=False, is_task=True)]
    narrowed = any(re.match(r"(?i)\w*(?:test|args|pkg|file)\w*=|--tests$|-Dtest=", word) for word in arguments)
    prefix = "mise run" if runner == "mise" else runner
    # By convention `make check` and `mvn verify` run the tests.
    meanings = {"make": {"check": "test"}, "mvn": {"verify": "test"}}.get(runner, {})
    return [found for name in names for found in _task(f"{prefix} {name}", meanings.get(name, name), narrowed=narrowed)]


def _task(tool: str, name: str, *, narrowed: bool, fixes: bool = False) -> list[Invocation]:
    for purpose, pattern in _TASK_NAMES.items():
        if match := re.fullmatch(rf"(?:{pattern.pattern})((?:[-_:.].*)?)", name):
            partial = not _WHOLE_TASK.fullmatch(match[1])
            rewrites = fixes or match[1].endswith("fix") or (purpose is Purpose.FORMAT and "check" not in name)
            return [Invocation(tool, frozenset({purpose}), narrowed or partial, is_task=True, rewrites=rewrites)]
    return []


def _is_narrowed(tool: str, arguments: list[str]) -> bool:
    if tool == "unittest" and arguments[:1] == ["discover"]:
        start = [value for option, value in itertools.pairwise(arguments) if option in ("-s", "--start-directory")]
        return "-k" in arguments or "-p" in arguments or not all(map(_is_everything, start))
    options = {argument.partition("=")[0] for argument in arguments}
    if options & _FILTERS or (tool.startswith("cargo") and "-p" in options):
        return True
    if any(re.match(r"-k.", argument) for argument in arguments):
        return True
    return not all(map(_is_everything, _operands(tool, arguments)))


def _is_everything(operand: str) -> bool:
    return operand in _EVERYTHING or operand.removeprefix("./").rstrip("/") in _EVERYTHING | {""}


def _operands(tool: str, arguments: list[str]) -> list[str]:
    # These take a value only for some tools.
    flags = {"-w"} if tool not in _PACKAGE_MANAGERS else {"-r"}
    flags |= {"--workspace"} if tool.startswith("cargo") else set()
    valued = (_VALUED | {"--filter"}) - flags
    return [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if not word.startswith("-") and "=" not in word and before not in valued
    ]
