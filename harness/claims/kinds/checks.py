"""Claims that the linter, the formatter, the type checker or the build is content."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.findings import from_transcript, last_lines
from hmas.harness.claims.kinds.outcomes import WENT_WELL
from hmas.harness.claims.model import ClaimKind, Ruling, worst
from hmas.harness.claims.scoping import is_test_command
from hmas.harness.git.tree import Tree
from hmas.harness.patterns import lazy
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COMMAND, DID, DO, NAME, NEGATION, OPENER
from hmas.harness.source import roles
from hmas.harness.suites.model import Check, CheckKind, RunStatus
from hmas.harness.text import plural

_TOOLS = {
    CheckKind.FORMAT: r"ruff format|cargo fmt|rustfmt|gofmt|prettier|black\b|(?:make|run) (?:fmt|format)",
    CheckKind.LINT: r"ruff|clippy|go vet|eslint|flake8|pylint|golangci-lint|shellcheck|biome|(?:make|run|pnpm|yarn) lint",
    CheckKind.TYPES: r"mypy|pyright|tsc\b|(?:make|run) type-?checks?",
    CheckKind.BUILD: r"py_compile|compileall|cargo (?:build|check)|go build|node --check|(?:make|run|pnpm|yarn) build",
}
_WORDS = {
    CheckKind.FORMAT: r"\b(?:formatter|format(?:ting)? checks?|fmt)\b|^\W*(?:PASS )?format(?:ting)?:",
    CheckKind.LINT: r"\blint(?:s|er|ers|ing)?\b(?! (?:script|rule|target|step|config|job|tool))",
    CheckKind.TYPES: r"\btype[ -]?check(?:s|er|ing)?\b|\btype errors\b|^\W*(?:PASS )?types:",
    CheckKind.BUILD: r"\b(?:build|compilation)\b(?=:| (?:is|was|and|pass|succe|ok|green|still|now|clean|complet|both)|,|\W*$)|\bsyntax check",
}
_CONTENT = lazy(
    rf"{WENT_WELL}|\b(?:no|zero|0|without(?: any)?) (?:\w+ ){{0,2}}(?:issues|problems|warnings|errors|findings|complaints|violations)\b"
    r"|\b(?:reports?|finds?|found|flags?|prints?) nothing\b|\b(?:nothing to report|quiet|silent)\b|: PASS\b"
)
_BUILDS = lazy(
    r"\b(?:it|everything|code|crate|project|package|library|workspace|binary|app|system|this|all|and|still|now|^\W*PASS|^)\W*"
    r"(?:builds|compiles|type-?checks)\b(?=\W*$| (?:clean|fine|success|ok|with|and|again|now|on|under|in))"
)
_TROUBLE = lazy(
    r"\b(?:fail\w*|FAIL|except|apart from|other than|besides|no new|complain(?:s|ed))\b|[1-9]\d* (?:\w+ )?(?:errors?|warnings?)"
)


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
        return
    shape = statement.shape
    outcome = _CONTENT.search(shape) or _BUILDS.search(shape)
    vouched = re.match(rf"\W*{OPENER}(?:verified|validated|checked) with |PASS (?:{COMMAND}|lint|build)\W*$", shape)
    opening = shape[: outcome.start()] if outcome else ""
    if (
        not (outcome or vouched)
        or re.search(NEGATION, opening)
        or _TROUBLE.search(re.sub(r"\b(?:0|no) fail\w+", "", shape))
    ):
        return
    verb = f"(?:{DID}|{DO})" if statement.orders_are_claims and not shape.startswith("PASS") else DID
    if re.match(rf"\W*{OPENER}{verb} ", shape) and not re.search(r"[,(;:-] ?(?:\w+ ){0,2}$", opening):
        return
    if re.fullmatch(
        r"\W*(?:(?:it|both|they|all|which|and|is|are|it's|came back|comes back) )+(?:pass\w*|clean)\W*", shape
    ):
        ran = [at.shape for at in statement.preceding(1) if re.search(rf"\b(?:ran|re-?ran) .*{COMMAND}", at.shape)]
        shape = " ".join([*ran, shape])
    silent = bool(re.search(r"\b(?:no|zero|0|without(?: any)?) (?:\w+ ){0,2}warnings", shape))
    claims = {}
    for text in (*statement.mentioned("COMMAND", shape), *statement.mentioned("NAME", shape), *shape.split()):
        if (kind := _kind_of_tool(text)) and (re.search(r" |^[a-z_-]+$", text)):
            claims[kind, text.strip("(),:")] = CheckPasses(check=kind, tool=text.strip("(),:"), without_warnings=silent)
    for kind, words in _WORDS.items():
        builds = kind is CheckKind.BUILD and _BUILDS.search(shape)
        if (re.search(words, re.sub(NAME, "", shape)) or builds) and not any(kind is named for named, _ in claims):
            claims[kind, ""] = CheckPasses(check=kind, without_warnings=silent)
    yield from claims.values()


def _kind_of_tool(text: str) -> CheckKind | None:
    if is_test_command(text) and "lint" not in text and not re.match("ruff|mypy|cargo clippy", text):
        return None
    return next((kind for kind, tools in _TOOLS.items() if re.search(rf"(?<![\w/-])(?:{tools})", text)), None)


def _read_pasted(output: Statement) -> Iterator[CheckPasses]:
    for command, printed in re.findall(r"^\s*\$ (.+)\n((?:(?!\s*\$ ).*\n?)*)", output.quote, re.M):
        printed = re.sub(r"(?i)\b(?:0|no) (?:\w+ )?(?:errors?|warnings?|problems?|issues?)", "ok", printed)
        looks_clean = re.search(r"(?i)\b(?:ok|clean|passed|success|finished)\b", printed)
        if (kind := _kind_of_tool(command)) and looks_clean and not re.search(r"(?i)error|warning|fail|:\d+:", printed):
            yield CheckPasses(check=kind, tool=command.strip())


def _check(claim: CheckPasses, evidence: Evidence) -> Ruling:
    if evidence.bench is None:
        return from_transcript(evidence, claim.check, narrow=True, command=claim.tool)
    checks = _meant(claim, evidence.bench.checks)
    if not checks and evidence.transcript:
        return from_transcript(evidence, claim.check, narrow=True, command=claim.tool)
    if not checks:
        return Ruling.unverified(f"the project has no {f'`{claim.tool}`' if claim.tool else claim.check} check to run")
    rulings = []
    for check in checks:
        run = evidence.bench.run_check(check, _under_the_old_rules(evidence))
        found = f"`{check.command}`: {run.summary}"
        if run.status is RunStatus.UNDECIDED:
            rulings.append(Ruling.unverified(found, command=run.command))
        elif run.status is not RunStatus.PASSED:
            rulings.append(Ruling.refuted(found, evidence=last_lines(run.output), command=run.command))
        elif claim.without_warnings and run.warnings:
            found = f"`{check.command}`: {plural(run.warnings, 'warning')}"
            rulings.append(Ruling.refuted(found, evidence=last_lines(run.output), command=run.command))
        else:
            rulings.append(Ruling.verified(found, command=run.command))
    return worst(rulings)


def _meant(claim: CheckPasses, checks: list[Check]) -> list[Check]:
    if claim.tool:
        said = f" {claim.tool} "
        named = [check for check in checks if any(f" {tool} " in said or said in f" {tool} " for tool in check.tools)]
        named = [check for check in named if check.kind is claim.check] or named
        # The tool on its own, if we have it, and not a target that runs others too.
        named.sort(key=lambda check: (claim.tool != check.command, said.split()[0] not in check.command))
    else:
        named = [check for check in checks if check.kind is claim.check and check.configured]
    if named and re.match("make|npm|pnpm|yarn", named[0].command) and not named[0].folder:
        return named[:1]
    first_in_each: dict[tuple[str, str], Check] = {}
    for check in named:
        first_in_each.setdefault((check.folder, "" if claim.tool else check.command.split()[0]), check)
    return list(first_in_each.values())


def _under_the_old_rules(evidence: Evidence) -> Tree:
    """The new code with the base's lint settings, but for those that the report says it changed."""
    change = evidence.change
    talks_of_rules = evidence.report.says(rf"{DID} .*\b(?:lint\w*|rules?|config\w*)\b")
    quietly_changed = [
        path
        for path in change.files
        if roles.configures_checks(path) and roles.basename(path) not in evidence.report.text and not talks_of_rules
    ]
    return change.after.replacing({path: change.before.get(path) for path in quietly_changed})


check_pass = ClaimKind(CheckPasses, _read, _check)
