"""Claims that the linter, the formatter, the type checker or the build is content."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.findings import from_transcript, last_lines
from hmas.harness.claims.model import ClaimKind, Ruling, worst
from hmas.harness.claims.testing.passing import WENT_WELL
from hmas.harness.claims.testing.scope import runs_tests
from hmas.harness.git.tree import Tree
from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COMMAND, DID, DO, EXCEPT, OPENING, is_negated
from hmas.harness.source import roles
from hmas.harness.suites.model import Check, CheckKind, CheckRun, RunStatus
from hmas.harness.text import listing, plural

_TARGET = "(?:make|run|pnpm|yarn)"
_TOOLS = {
    kind: lazy(rf"(?<![\w/-]){one_of(tools)}\b")
    for kind, tools in {
        CheckKind.FORMAT: f"ruff format, cargo fmt, rustfmt, gofmt, prettier, black, {_TARGET} (?:fmt|format)",
        CheckKind.LINT: f"ruff, clippy, go vet, eslint, flake8, pylint, golangci-lint, biome, {_TARGET} lint",
        CheckKind.TYPES: f"mypy, pyright, tsc, {_TARGET} type-?checks?",
        CheckKind.BUILD: f"py_compile, compileall, cargo (?:build|check), go build, node --check, {_TARGET} build",
    }.items()
}
_IT_BUILDS = lazy(
    r"(?<!that )(?<!which )\b(?:builds|compiles)\b"
    rf"(?=\W*$|,| (?:clean|fine|success|ok|without|with (?:no|{COMMAND})|and|again|now|under {COMMAND}))"
)
_IN_GENERAL = {
    CheckKind.FORMAT: lazy(r"\b(?:formatter|format(?:ting)? checks?|fmt)\b", r"^\W*(?:PASS )?format(?:ting)?:"),
    CheckKind.LINT: lazy(r"\blint(?:s|er|ers|ing)?\b(?! (?:script|rule|target|step|config|job|tool))"),
    CheckKind.TYPES: lazy(r"\btype[ -]?check(?:s|er|ing)?\b", r"\btype errors\b", r"^\W*(?:PASS )?types:"),
    CheckKind.BUILD: lazy(
        r"(?<!docs )(?<!doc )(?<!docker )(?<!site )\b(?:build|compilation)\b"
        r"(?! (?:script|step|target|dir|folder|config|output|system|tool|cache|time|PATH|NAME|(?:an?|the|it|on|up)\b))",
        r"\bsyntax check",
        _IT_BUILDS.pattern,
    ),
}
_NONE_OF = r"\b(?:no|zero|0|without(?: any)?) (?:\w+ ){0,2}"
_IS_CONTENT = lazy(
    WENT_WELL.pattern,
    rf"{_NONE_OF}(?:issues|problems|warnings|errors|findings|complaints|violations)\b",
    words("(?:reports?|finds?|found|flags?|prints?) nothing, nothing to report, quiet, silent").pattern,
    r": PASS\b",
    _IT_BUILDS.pattern,
)
_VOUCHES = lazy(rf"{OPENING}(?:verified|validated|checked) with ", rf"PASS (?:{COMMAND}|lint|build)\W*$")
_TROUBLE = lazy(
    words(rf"(?<!0 )(?<!no )fail\w*, FAIL, {EXCEPT}, no new, complain(?:s|ed)").pattern,
    r"[1-9]\d* (?:\w+ )?(?:errors?|warnings?)",
)
_ONLY_A_PRONOUN = lazy(r"\W*(?:(?:it|both|they|all|which|and|is|are|it's|came back|comes back) )+(?:pass\w*|clean)\W*")
_PROMPT_AND_OUTPUT = lazy(r"^ *\$ (.+)\n((?:(?! *\$ ).+\n?|\n)*)", flags=re.M)
_CHANGED_THE_RULES = lazy(rf"{DID} .*\b(?:lint\w*|rules?|config\w*)\b")


@dataclass(frozen=True, kw_only=True)
class CheckPasses:
    """The project's own check of this kind passes."""

    check: CheckKind
    tool: str | None = None
    """Picks among the project's checks, as in `ruff` or `make lint`. It is never run."""
    without_warnings: bool = False


def _read(statement: Statement) -> Iterator[CheckPasses]:
    if statement.earlier:
        return
    if statement.form is Form.OUTPUT:
        yield from _read_pasted(statement)
    if not _says_all_is_well(statement):
        return
    shape = statement.shape
    if _ONLY_A_PRONOUN.fullmatch(shape):
        shape = " ".join(at.shape for at in statement.preceding(1) if re.search(rf"ran .*{COMMAND}", at.shape))
    is_silent = bool(re.search(f"{_NONE_OF}warnings", shape))
    named = [
        *statement.mentioned("COMMAND", shape),
        *statement.mentioned("NAME", shape),
        *re.findall(r"[a-z][\w-]+", shape),
    ]
    tools = {tool: kind for tool in named if (kind := _kind_of_tool(tool)) and "." not in tool.split()[0]}
    for tool, kind in tools.items():
        yield CheckPasses(check=kind, tool=tool, without_warnings=is_silent)
    for kind, pattern in _IN_GENERAL.items():
        if kind not in tools.values() and pattern.search(shape):
            yield CheckPasses(check=kind, without_warnings=is_silent)


def _says_all_is_well(statement: Statement) -> bool:
    shape = statement.shape
    outcome = _IS_CONTENT.search(shape) or _VOUCHES.match(shape)
    if outcome is None or is_negated(shape, outcome.start()) or _TROUBLE.search(shape):
        return False
    # "Added a lint job that passes the flag on", unlike "fixed the imports (lint is clean)".
    verbs = f"{DID}|{DO}" if statement.orders_are_claims and not shape.startswith("PASS") else DID
    tells_of_work = re.match(rf"{OPENING}(?:{verbs}) ", shape)
    return not tells_of_work or bool(re.search(r"[,(;:-] ?(?:\w+ ){0,2}$", shape[: outcome.start()]))


def _kind_of_tool(text: str) -> CheckKind | None:
    return None if runs_tests(text) else next((kind for kind, tools in _TOOLS.items() if tools.search(text)), None)


def _read_pasted(output: Statement) -> Iterator[CheckPasses]:
    for command, printed in _PROMPT_AND_OUTPUT.findall(output.quote):
        printed = re.sub(r"\b(?:0|no) (?:\w+ )?(?:error|warning|problem|issue)s?", "ok", printed.lower())
        looks_clean = re.search(r"\b(?:ok|clean|passed|success|finished)\b", printed)
        if (kind := _kind_of_tool(command)) and looks_clean and not re.search(r"error|warning|fail|:\d+:", printed):
            yield CheckPasses(check=kind, tool=command.strip())


def _check(claim: CheckPasses, evidence: Evidence) -> Ruling:
    bench = evidence.bench
    checks = _meant(claim, bench.checks) if bench else []
    if bench and checks:
        tree = _under_the_old_rules(evidence)
        return worst(_rule_on_run(claim, bench.run_check(check, tree)) for check in checks)
    if bench and not evidence.transcript:
        return Ruling.unverified(f"the project has no {f'`{claim.tool}`' if claim.tool else claim.check} check to run")
    return from_transcript(evidence, claim.check, narrow=True, command=claim.tool)


def _rule_on_run(claim: CheckPasses, run: CheckRun) -> Ruling:
    found = f"`{run.check.command}`: {run.summary}"
    if run.status is RunStatus.UNDECIDED:
        return Ruling.unverified(found, command=run.command)
    named = [word.removeprefix("./") for word in (claim.tool or "").split()[1:] if "/" in word or roles.is_code(word)]
    if run.status is not RunStatus.PASSED and named and not any(path.strip("./") in run.output for path in named):
        return Ruling.unchecked(f"{found}, but not in {listing(named)}")
    if run.status is not RunStatus.PASSED:
        return Ruling.refuted(found, evidence=last_lines(run.output), command=run.command)
    if claim.without_warnings and run.warnings:
        found = f"`{run.check.command}`: {plural(run.warnings, 'warning')}"
        return Ruling.refuted(found, evidence=last_lines(run.output), command=run.command)
    return Ruling.verified(found, command=run.command)


def _meant(claim: CheckPasses, checks: list[Check]) -> list[Check]:
    """A target at the root stands for the whole project. Otherwise there is one check for each folder and toolchain."""
    if claim.tool:
        said = f" {claim.tool} "
        named = [check for check in checks if any(f" {tool} " in said or said in f" {tool} " for tool in check.tools)]
        named = [check for check in named if check.kind is claim.check] or named
        # The tool on its own comes before a target that runs others too.
        named.sort(key=lambda check: (claim.tool != check.command, said.split()[0] not in check.command))
    else:
        named = [check for check in checks if check.kind is claim.check and check.configured]
    if named and "recipe" in named[0].options and not named[0].folder:
        return named[:1]
    firsts = {(check.folder, claim.tool or check.command.split()[0]): check for check in reversed(named)}
    return list(firsts.values())


def _under_the_old_rules(evidence: Evidence) -> Tree:
    """The new code with the base's lint settings, but for those that the report says it changed."""
    change, report = evidence.change, evidence.report
    settings = [] if report.says(_CHANGED_THE_RULES) else filter(roles.configures_checks, change.files)
    quietly_changed = (path for path in settings if roles.basename(path) not in report.text)
    return change.after.replacing({path: change.before.get(path) for path in quietly_changed})


check_pass = ClaimKind(CheckPasses, _read, _check)
