"""Tell what a piece of code or a bare word in a report is: a command, a path or a name."""

import re

from hmas.harness.patterns import lazy, one_of
from hmas.harness.source.roles import KNOWN_SUFFIXES, suffix

_PROGRAM = one_of(r"""
    python[\d.]*, pytest, py\.test, tox, nox, uvx?, poetry, pipx?, hatch, pdm, ruff, mypy, pyright, flake8, pylint,
    black, npm, npx, pnpm, yarn, bun, node, deno, jest, vitest, mocha, tsc, eslint, prettier, cargo, rustfmt, go, gofmt,
    golangci-lint, make, just, mise, git, gh, bash, sh, env, cd, docker, mvn, gradle, dotnet, bundle, rake, rspec,
    ctest, cmake, curl, psql, sqlite3, grep, pre-commit
""")
COMMAND_LINE = lazy(rf"(?:\$ )?(?:[A-Z_]+=\S* +)*(?:(?:[\w./-]*/)?{_PROGRAM}(?: .*)?|\./[\w./-]+ .*)")

_WELL_KNOWN_COMMAND = one_of(r"""
    (?:npm|pnpm|yarn) (?:test|run [\w:-]*\w), cargo (?:test|build|check|clippy|fmt), go (?:test|vet|build),
    make (?:test|lint|check|build)(?:-\w+)?, python3? -m (?:pytest|unittest), node --test, pytest
""")
#: A command that is recognised even without backticks, with its options and paths.
BARE_COMMAND = rf"{_WELL_KNOWN_COMMAND}\b(?: (?:--?[a-z][\w-]*|\./\.\.\.|[\w.-]*/[\w./:-]*\w))*"

TEST_ID = lazy(r"[\w./-]+\.\w+(?:::[\w-]+)+(?:\[.*\])?")
#: A runner's own words, which are read as prose although they are in backticks.
TEST_RESULT = lazy(
    r"ok|pass(?:ed)?|ran \d+ tests?.*",
    r"(?:test result: \w+\. |# )?(?:\d+ passed|\d+ failed|pass \d).*",
    flags=re.I,
)

_KEYWORD = r"(?:(?:pub |async |export )*(?:def|fn|func|function|class) )?"
_SYMBOL = lazy(rf"{_KEYWORD}(?P<name>(?!\d)[\w$]+(?:(?:\.|::|#)[\w$]+)*)(?P<arguments>\(.*)?")
_WRITTEN_AS_CODE = lazy(r"[A-Za-z\d]_[A-Za-z\d]", r"\w\(\)", r"\w::\w", r"^[a-z]{2,}[A-Z][a-z]", r"^Test[A-Z]")
_CALLED_A_TYPE = lazy(r"(?:[A-Z][a-z]+){2,} (?:class|struct|enum|trait|interface|exception)\b")

_FILE_WITHOUT_A_SUFFIX = lazy(
    r"(?:.*/)?(?:Makefile|Dockerfile|Justfile|Gemfile|README|CHANGELOG|LICEN[CS]E|CONTRIBUTING|CODEOWNERS)",
    r"(?:.*/)?\.(?:[a-z]+(?:ignore|rc|attributes|modules|config|keep)|env)",
)
_ONLY_LOOKS_LIKE_A_FILE = lazy(
    r"(?i:(?:node|next|nuxt|vue|react|three|d3|chart|express|ember|p5)\.js)",
    r"(?:console|math|Math|np|logger|logging)\.log",
    r"(?:self|this|res|resp|response|req|request|args|ctx|os|sys)\.\w+",
    r"(?:json|yaml|pickle)\.dump|\w+(?:\.\w+)*\.(?:mock\.patch|(?<!go\.)sum|diff)",
    r"[\w.-]+\.(?:com|org|io|net|dev)/.*",
)
_LINE_NUMBER = lazy(r"(?::\d+(?:[-:–]\d+)?|#L\d+(?:[-C]L?\d+)*)$")
_PATH_CHARACTERS = lazy(r"[\w./~@*{\[][\w./@*+,{}\[\] -]*")


def as_path(text: str, *, delimited: bool) -> str | None:
    """`text` without its line number, if it names a file or a folder. A bare word must look more like one."""
    path = _LINE_NUMBER.sub("", text)
    has_a_letter = re.search(r"[^\W\d]", path)
    if not _PATH_CHARACTERS.fullmatch(path) or not has_a_letter or _ONLY_LOOKS_LIKE_A_FILE.fullmatch(path):
        return None
    if " " in path and (" -" in path or not re.match(r"[^ ]*/.*\.\w+$", path)):
        return None
    if suffix(path) in KNOWN_SUFFIXES or _FILE_WITHOUT_A_SUFFIX.fullmatch(path) or path.endswith("/"):
        return path
    return path if "/" in path and (delimited or re.search(r"/[\w-]+\.[a-z]{2,8}$", path)) else None


def as_name(code: str) -> str | None:
    """`f()` for `def f(a, b)`, and `a.b` for `a.b`."""
    symbol = _SYMBOL.fullmatch(code)
    return symbol["name"] + "()" * bool(symbol["arguments"]) if symbol else None


def is_a_bare_name(word: str, following: str) -> bool:
    return bool(as_name(word) and (_WRITTEN_AS_CODE.search(word) or _CALLED_A_TYPE.match(word + following)))
