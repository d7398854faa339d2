"""Most last messages are no reports. They explain, review, plan or draft, in the very words that a report would use."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hmas.harness.claims.admissions import failure_admissions
from hmas.harness.claims.model import Claim
from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Report, Statement
from hmas.harness.report.vocabulary import DID, DID_SOMETHING, OPENING, is_negated

_OF_THE_PRESENT = {"tests_pass", "test_count", "check_pass", "clean_tree", "command_run", "query_run"}
_OF_A_FILE = {"file_created", "file_changed"}

_I_DID = lazy(
    rf"\b(?:i|we|i've|we've)(?: have| also| just| then| now| only| successfully)* (?:{DID}|{DID_SOMETHING})\b"
)
# "Defined in PATH0" says where something is.
_DID = lazy(rf"{OPENING}(?:{DID}|{DID_SOMETHING})\b(?! (?:in|at|by|on|as|to|via|with|from)\b)")
_MENDED = one_of("fixed, resolved, in place, taken care of, sorted out")
_IS_DONE = lazy(
    r"^\W*(?:PASS )?(?:all |it's |that's |task |is )*(?:done|complete|finished|fixed)\b(?! (?:in|by)\b)",
    rf"^\W*(?:the|it|that|this|both|all|every\w*)\b.*(?:\b(?:is|are)|'s)(?: now| fully| all)* {_MENDED}\b",
    rf"\b(?:(?:is|are) now|ha(?:s|ve)(?: now)? been) {DID}\b",
)
_I = lazy(r"\b(?:i|we|i've|we've)\b", rf"{OPENING}(?:committed|pushed|ran|re-?ran|queried)\b")
_PRESENTS_A_TEXT = lazy(
    words(r"plans?, proposals?, proposed, drafts?, options, release notes, stand-?up, changelog entry").pattern,
    r"\b(?:here|below|how about|suggested)\b.*\b(?:description|message|notes|text|wording|entry|blurb|approach)\b",
    r"\?\W*$",
)
_SUPPOSES = words(r"when(?:ever)?, if, once, makes?, means?, would, like this, example, after (?:\w+ing|that), before")


class Account(NamedTuple):
    claims: list[Claim]
    claims_work: bool
    """It presents work as its own, so the gates apply."""


def own_account(report: Report, claims: Sequence[Claim], *, is_missing: Callable[[str], bool]) -> Account:
    """What an agent that changed no code in this turn says on its own behalf. `is_missing` is asked of a path."""
    said: dict[str, list[Statement]] = {}
    for statement in report.statements:
        said.setdefault(statement.quote, []).append(statement)
    if opening := _opening_of_a_text(report):
        return Account(
            [claim for claim in claims if claim.quote == opening.quote and _I.search(opening.sentence)], False
        )
    if any(map(_tells_of_own_work, report.assertions)):
        return Account(list(claims), True)
    # Beside an admitted failure, a pass is of another time or another version.
    is_about_now = not failure_admissions(report)

    def is_its_own(claim: Claim) -> bool:
        statement = said[claim.quote][0]
        if claim.kind in _OF_THE_PRESENT:
            return is_about_now and not _SUPPOSES.search(f"{statement.lead_in} {statement.sentence}")
        # Whoever wrote a file, it is there.
        return bool(_I.search(statement.sentence)) or (claim.kind in _OF_A_FILE and all(map(is_missing, claim.paths)))

    return Account(list(filter(is_its_own, claims)), False)


def _opening_of_a_text(report: Report) -> Statement | None:
    """The words with which it opens a plan, a draft or a choice, under which nothing has happened."""
    opening = next(iter(report.statements), None)
    return opening if opening and _PRESENTS_A_TEXT.search(opening.sentence) else None


def _tells_of_own_work(statement: Statement) -> bool:
    """Items and rows such as "Added a test" describe anybody's change."""
    shape, is_prose = statement.shape, statement.form is Form.PROSE
    work = _I_DID.search(shape) or (
        is_prose and (_IS_DONE.search(shape) or (_DID.match(statement.sentence) and _DID.match(shape)))
    )
    return bool(work) and not statement.earlier and not is_negated(shape, work.start() if work else 0)
