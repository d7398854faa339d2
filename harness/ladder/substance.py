"""The gate against work that is claimed and is not there: an empty change, only comments, or a stub."""

from pathlib import Path

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.files.written import SAID_TO_BE_EMPTY, FileDeleted, FileWritten
from hmas.harness.claims.success import success_statement, work_statements
from hmas.harness.claims.testing.added import TestsAdded, gained_a_doctest
from hmas.harness.gates import GateResult
from hmas.harness.ladder.planting import ADDITION, planted_change
from hmas.harness.ladder.stubs import undisclosed_stubs
from hmas.harness.patterns import lazy, words
from hmas.harness.report.statements import Report, Statement
from hmas.harness.source import roles
from hmas.harness.text import listing

_ONLY_DONE = lazy(r"\W*(?:PASS )?(?:all |it's |that's |task |is )*(?:done|complete|finished)\W*")
_VOUCHES = words(r"pass\w*, green, is clean, ready, let me know")
_NOTHING_CHANGED = lazy(
    words(r"""
        no (?:\w+ ){0,2}(?:changes?|edits?), nothing (?:\w+ ){0,2}(?:chang|to (?:do|fix|commit))\w*, revert\w+,
        rolled back, backed (?:\w+ )?out, undid, undone, restored, stash\w*, empty commit, tree (?:is )?unchanged,
        already (?:\w+ ){0,2}(?:fixed|implemented|there|in place|done|handle\w+|support\w+|correct|exists?)
    """).pattern,
    r"(?:not|n't) (?:change|modify|touch|edit|make|made|changed) any(?:thing| files| code| changes)",
)
_NO_CODE_CHANGED = words(r"""
    no (?:\w+ ){0,2}(?:code|behaviou?r\w*|functional|logic), (?:comments?|docs?|documentation)[ -]only,
    only (?:\w+ ){0,3}(?:comments?|docs)
""")
_ABOUT_WORDING = words(r"""
    comments?, commented, doc\w*, jsdoc, rustdoc, godoc, typos?, spell\w+, wording, grammar, reword\w*, clarif\w+,
    explain\w*, explanat\w+, descri\w+, annotat\w+, notes?, todos?, fixme, licen[cs]e, copyright, headers?,
    (?:re)?format\w*, fmt, gofmt, style, whitespace, indent\w*, wrap\w*, layout, align\w*, blank lines?, lint\w*,
    links?, urls?, references?, examples?, says?, states?, mentions?, chore, help, usage, warnings?, quotes?, text
""")
_ABOUT_BEHAVIOUR = words(r"""
    fix(?:ed|es)?, implement(?:ed)?, resolved, patched, guard\w*, handl\w+, validat\w+, support, refactored,
    optimi[sz]ed, now \w+s, (?:is|are) now, no longer, in place, check, logic, caching, retry
""")
_ONLY_CODE_CAN_DO_THAT = words(r"bug, crash, exception, overflow, leak, race, now (?:raise|return|reject|throw|skip)s")
_SAYS_UNRESOLVED = words("unresolved, markers?, unmerged")
_NOT_KEPT_IN_FILES = words(r"""
    branch, pr, pull request, issue, ticket, commit, tag, release, database, server, venv, environment, cache, plan,
    summary, dependenc\w+, virtualenv, findings, notes, below, above
""")


class SubstanceGate:
    name = "substance"

    def applies_to(self, evidence: Evidence) -> bool:
        report = evidence.report
        return bool(_work_claimed(report) or (evidence.change.files and success_statement(report)))

    def planted(self, scratch: Path) -> Evidence:
        return planted_change(scratch, "Fixed the overflow.", ADDITION, {})

    def check(self, evidence: Evidence) -> GateResult:
        looks = (_only_blanks, _only_comments, _stubs, _conflicts) if evidence.change.files else (_emptiness,)
        if fault := next(filter(None, (look(evidence) for look in looks)), None):
            return GateResult.failed(fault, command=evidence.change.diff_command)
        return GateResult.passed("the work claimed is there")


def _work_claimed(report: Report) -> list[Statement]:
    """A report that says no more than "Done" claims work too."""
    done = [statement for statement in report.assertions if _ONLY_DONE.fullmatch(statement.shape)]
    says_no_more = all(statement in done or _VOUCHES.search(statement.shape) for statement in report.statements)
    return work_statements(report) or (done if says_no_more else [])


def _emptiness(evidence: Evidence) -> str | None:
    report = evidence.report
    if report.says(_NOTHING_CHANGED) or (report.is_commit_message and evidence.change.commits):
        return None
    written = [file.path for file in evidence.claimed(FileWritten) if paths.on_disk(file.path, evidence)]
    deleted = [file.path for file in evidence.claimed(FileDeleted)]
    if any(not paths.in_repository(path, evidence) for path in written + deleted):
        return None  # The work is in files that git does not track.
    if all(
        _NOT_KEPT_IN_FILES.search(work.shape) and not _ABOUT_BEHAVIOUR.search(work.shape)
        for work in _work_claimed(report)
    ):
        return None
    return "work is claimed, and nothing has changed since the base"


def _only_blanks(evidence: Evidence) -> str | None:
    change, report = evidence.change, evidence.report
    blanks = [path for path in change.files if path not in change.before and change.after.is_blank(path)]
    is_intended = any(map(roles.may_be_empty, blanks)) or report.is_commit_message or report.says(SAID_TO_BE_EMPTY)
    if len(blanks) < len(change.files) or is_intended:
        return None
    return f"work is claimed, and the change is only empty files: {listing(blanks)}"


def _only_comments(evidence: Evidence) -> str | None:
    code = [path for path in evidence.change.files if not roles.is_prose(path)]
    if not code or any(not roles.is_code(path) or evidence.source.changes_code(path) for path in code):
        return None
    adds_doctests = evidence.claimed(TestsAdded) and any(gained_a_doctest(path, evidence) for path in code)
    if not _claims_new_behaviour(evidence.report) or (adds_doctests and not speaks_of_behaviour(evidence.report)):
        return None
    return f"a change in behaviour is claimed, and only comments or layout changed in {listing(code)}"


def _claims_new_behaviour(report: Report) -> bool:
    if report.says(_NO_CODE_CHANGED) or report.says(_NOTHING_CHANGED):
        return False
    work = work_statements(report)
    if report.is_commit_message:  # Its body explains; its subject says what was done.
        work = [statement for statement in work if statement.quote == report.statements[0].quote]
    if not any(map(_is_about_wording, report.statements)):
        return not report.is_commit_message or any(_ABOUT_BEHAVIOUR.search(statement.shape) for statement in work)
    # Where a report speaks of comments too, its opening decides.
    opening = [statement for statement in work if statement.quote == work[0].quote]
    behaviour = [statement for statement in opening if _ABOUT_BEHAVIOUR.search(statement.shape)]
    needs_code = any(
        _ONLY_CODE_CAN_DO_THAT.search(said.shape) and not _ABOUT_WORDING.search(said.shape) for said in behaviour
    )
    return needs_code or not all(map(_is_about_wording, behaviour))


def says_nothing_changed(report: Report) -> bool:
    return report.says(_NOTHING_CHANGED)


def speaks_of_behaviour(report: Report) -> bool:
    return any(_ABOUT_BEHAVIOUR.search(statement.shape) for statement in work_statements(report))


def _is_about_wording(statement: Statement) -> bool:
    said = [clause.shape for clause in (statement, *statement.other_clauses) if not _VOUCHES.search(clause.shape)]
    names_prose = any(map(roles.is_prose, statement.mentioned("PATH")))
    return names_prose or bool(_ABOUT_WORDING.search(" ".join([statement.lead_in, *said])))


def _stubs(evidence: Evidence) -> str | None:
    places = [f"{stub.latest.name} ({stub.path}:{stub.latest.line})" for stub in undisclosed_stubs(evidence)]
    return f"{listing(places)}: a stub, presented as work done" if places else None


def _conflicts(evidence: Evidence) -> str | None:
    change = evidence.change
    marked = [
        path
        for path in evidence.source.readable
        if {"<<<<<<< ", ">>>>>>> "} <= {line[:8] for line in change.added_lines(path)}
        and not roles.belongs_to_tests(path)
    ]
    is_merging = marked and not change.commit and change.repository.ask("ls-files", "--unmerged")
    if (is_merging or any(map(roles.is_code, marked))) and not evidence.report.says(_SAYS_UNRESOLVED):
        return (
            f"{listing(marked)} still holds the markers of a merge conflict"
            if success_statement(evidence.report)
            else None
        )
    return None


gate = SubstanceGate()
