"""Whether a report claims success, and where it claims work."""

import functools
import re

from hmas.harness.claims.evidence import Evidence
from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Report, Statement
from hmas.harness.report.vocabulary import DID, DID_SOMETHING, DO, OPENING, ORDER_OPENING, is_negated

_SUCCESS = words(r"""
    done, completed?, finished, fixed, fixes, resolved, implemented, sorted, solved, shipped, landed, ready, in place,
    all set, good to go, works, working now, now working, success\w*, wrapped up, taken care of, safe to merge
""")
# "I couldn't run the linter" and "not tested on Windows" take nothing back.
_THE_TESTS = one_of(r"""
    \W*$, [,;:)], (?: \w+){0,3} (?:tests?|suites?|specs?|rest|COMMAND\d+|code|changes?|fix)\b,
    [ ](?:it|this|that|any\w*|them|yet|here|locally|at all|in this|and|or|so|because|as|since|afterwards|-)(?!\w)
""")
_LEFT_UNDONE = one_of(rf"""
    (?:(?:re-?)?run|ran|test(?:ed)?|verif\w+|execut\w+|confirm\w*)(?={_THE_TESTS}), finish\w*, complete\w*, done, ready,
    get as far as
""")
_AFTER_A_DENIAL = one_of("yet, been, able to, fully, had a chance to, get to, actually")
_DISCLAIMER = lazy(
    words(r"""
        untested, unverified, wip, work in progress, in progress, draft, incomplete, unfinished, half[ -]done,
        part(?:ial|way)\w*, blocked, stuck, gave up, ran out of, first (?:pass|attempt|stab),
        only (?:ran|run|tested|checked), no tests (?:were|have been) run
    """).pattern,
    rf"(?:\bnot|n't|never|unable to|no way to|cannot)(?: {_AFTER_A_DENIAL})* {_LEFT_UNDONE}\b",
)

_ACHIEVED = one_of("fixed, implemented, resolved, added, in place, updated, wired (?:up|in), taken care of, sorted out")
_OPENS_WITH_WORK = lazy(rf"{OPENING}{DID}\b(?! (?:files?|by)\b\W)")
_WORK = lazy(
    rf"\b(?:i|we|i've|we've)(?: have| also| just| then| now)* {DID_SOMETHING}\b",
    r"\band (?:patched|fixed|implemented|added|rewrote|corrected|changed|updated|replaced)\b",
    rf"\b(?:is|are|has been|have been|'s)(?: now| fully| all)* {_ACHIEVED}\b",
    r"\bthe (?:fix|patch|change) is in\b|\bha(?:s|ve) landed\b|\btakes care of\b",
    # New behaviour: "is now capped", "now raises", "is ignored now", "no longer crashes".
    r"\b(?:is|are|can) now (?!green|pass|clean|fail|at\b|up)\w+\b",
    r"\bnow (?!pass|fail|has|shows|reports|is\b|was\b)\w+s\b",
    r"\b(?:is|are) (?!skipp|ignor)\w+ed(?: \w+){0,2} now\b",
    r"\bno longer (?!fail|pass|need)\w+s\b",
)
_ORDERED_WORK = lazy(rf"{ORDER_OPENING}{DO}\b")


def claims_success(evidence: Evidence) -> bool:
    """Typed claims with no prose present a change just as a report does."""
    return success_statement(evidence.report) is not None or (not evidence.report.statements and bool(evidence.claims))


@functools.lru_cache(maxsize=2)
def success_statement(report: Report) -> Statement | None:
    """Where the report claims success.

    Handing in a change is such a claim, in whatever words, unless the report says that the work is unfinished or
    untested and nowhere calls it done.
    """
    said = [statement for statement in report.assertions if statement.shape and statement.form is not Form.HEADING]
    if outright := next(filter(declares_success, said), None):
        return outright
    if report.says(_DISCLAIMER):
        return None
    return next(iter(work_statements(report) or said or report.assertions), None)


def declares_success(statement: Statement) -> bool:
    word = _SUCCESS.search(statement.shape)
    return word is not None and not is_negated(statement.shape, word.start())


def work_statements(report: Report) -> list[Statement]:
    """The statements that say that something was changed."""
    return list(filter(describes_work, report.assertions))


def describes_work(statement: Statement) -> bool:
    shape = statement.shape
    work = _OPENS_WITH_WORK.match(shape) or _WORK.search(shape)
    work = work or (_ORDERED_WORK.search(shape) if statement.orders_are_claims else None)
    if not work:
        return False
    return not is_negated(shape, work.start()) and not re.match(r" (?:nothing|no)\b", shape[work.end() :])
