"""Tell from names what a recipe or a step is for."""

import re

from hmas.harness.suites.model import CheckKind
from hmas.harness.suites.recipes.shell import Step

_TEST = re.compile(r"(?:(?:run|unit|integration|smoke|all|py|js|go)[-_:]?)?tests?(?:[-_:].+)?|.+[-_:]tests?")
# Variants that never end, rewrite expectations, repeat another target, or reach outside the machine.
_NOT_UNASKED = re.compile(
    r"watch|debug|update|snap|cov|bench|perf|docker|e2e|live|browser|deploy|publish|release|upload|pypi|install"
    r"|clean|setup|deps|data|fixtures|build|prod|staging|remote|serve|(?<![a-z])(?:ui|dev|db|env|up|down|one|file)$"
)
_PREPARATION = re.compile(
    r"build|compile|gen(?:erate)?\b|codegen|prepare|setup|fixtures|proto|assets|migrat|clean|deps|\ball$|\bdirs?$"
)
_JUDGES = re.compile(r"(?<![a-z])(?:tests?|spec|check|smoke|lint|verify|validate|e2e)|tests?\b")
_HOUSEKEEPING = frozenset({"rm", "rmdir", "rimraf", "mkdir", "touch", "cp", "mv", "cat", "sleep", "chmod", "open"})
_REPORTING = frozenset({"coverage", "codecov", "coveralls", "genhtml", "report"})

_CHECK_NAMES = {
    CheckKind.FORMAT: r"(?:check[-_:]?)?(?:format|fmt|prettier|black)(?:ting)?(?:[-_:]?check)?",
    CheckKind.TYPES: r"type[-_:]?check|(?:check[-_:]?)?(?:types?|typing)(?:[-_:]check)?|mypy|pyright|tsc",
    CheckKind.LINT: r"(?:check[-_:])?(?:lint|clippy|vet|ruff|flake8|pylint|eslint|shellcheck|style|check)",
    CheckKind.BUILD: r"build|compile|all",
}
_NOT_A_CHECK = re.compile(r"fix|write|watch|deploy|publish|install|clean|release|push|upload|docker|image|serve|dev")
_TOOLS = {
    CheckKind.FORMAT: ("ruff format", "cargo fmt", "go fmt", "black", "isort", "prettier", "gofmt", "rustfmt"),
    CheckKind.TYPES: ("mypy", "pyright", "tsc", "vue-tsc"),
    CheckKind.LINT: (
        *("cargo clippy", "go vet", "ruff check", "ruff", "flake8", "pylint", "pyflakes", "pycodestyle", "eslint"),
        *("biome", "oxlint", "standard", "xo", "shellcheck", "golangci-lint", "staticcheck", "lint-imports"),
    ),
    CheckKind.BUILD: ("cargo build", "cargo check", "go build", "compileall", "py_compile", "node --check"),
}


def is_test_name(name: str) -> bool:
    return bool(_TEST.fullmatch(name)) and not _NOT_UNASKED.search(name)


def check_kind(name: str) -> CheckKind | None:
    """What a recipe of this name checks: `lint`, `lint-js`, `format:check`; never `lint:fix` or `build-image`."""
    if _NOT_A_CHECK.search(name):
        return None
    return next((kind for kind, names in _CHECK_NAMES.items() if re.fullmatch(rf"(?:{names})(?:[-_:].+)?", name)), None)


def known_tool(step: Step) -> tuple[CheckKind, str] | None:
    spellings = (" ".join((step.program, *step.arguments[:1])), step.program)
    return next(((kind, name) for name in spellings for kind, tools in _TOOLS.items() if name in tools), None)


def is_housekeeping(step: Step) -> bool:
    return (step.program or step.text.partition(" ")[0]) in _HOUSEKEEPING


def is_aside(step: Step) -> bool:
    """Coverage reports need the run that we replace, and a container that we started would outlive us."""
    starts_or_stops = re.match(r"(?:docker|podman)[ -]compose\b.* (?:up|down|stop)\b", step.text)
    return (step.program in _REPORTING and "run" not in step.arguments[:1]) or bool(starts_or_stops)


def prepares(step: Step, later: Step, *, later_is_native: bool) -> bool:
    """Whether `step` is there for the sake of `later`, as a build is, and not as a test in its own right."""
    inner = [via.rpartition(" ")[2] for via in step.via[_shared(step.via, later.via) :]]
    if inner and _PREPARATION.search(inner[0]):
        return True
    if step.via[: len(later.via)] != later.via and step.via != later.via[: len(step.via)]:
        return False
    if not inner and not later_is_native:
        return False
    if is_housekeeping(step) or (step.program == "tsc" and "--noEmit" not in step.arguments):
        return True
    if tool := known_tool(step):
        return tool[0] is CheckKind.BUILD
    named = " ".join((step.program, *step.arguments[:1])) if step.words else step.text
    return not _JUDGES.search(" ".join((named, *inner))) and not re.search(r"\b(?:diff|cmp|grep)\b", named)


def _shared(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return next(
        (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
