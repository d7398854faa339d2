"""Many last messages are no reports. They explain, review, plan or draft, in the very words that a report would use."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hmas.harness.claims.admissions import failure_admissions
from hmas.harness.claims.model import Claim
from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Report, Statement
from hmas.harness.report.vocabulary import DID, DID_SOMETHING, NAME, OPENING, PATH, is_negated

_OF_A_RUN = {"tests_pass", "test_count", "check_pass"}
_OF_ITSELF = {"committed", "pushed", "untouched", "clean_tree", "command_run", "query_run"}
_OF_A_FILE = {"file_created", "file_changed"}

# Research is "mapped" and "covered" too. Such a verb tells of an edit only beside a file or a name.
_EDITED = rf"(?:(?!noted|covered|recorded|made|put|set){DID}|(?:{DID}|{DID_SOMETHING})(?= .{{0,40}}(?:{PATH}|{NAME})))"
_ADVERB = one_of("have, has, also, just, then, now, only, successfully")
_I_DID = lazy(rf"\b(?:i|we|i've|we've|sub-?agents?)(?: {_ADVERB})* {_EDITED}\b")
# "Defined in PATH0" says where something is.
_DID = lazy(rf"{OPENING}{_EDITED}\b(?! (?:in|at|by|on|as|to|via|with|from)\b)")
_MENDED = one_of("fixed, resolved, in place, taken care of, sorted out") + r"(?:\W*$| now| and|,)"
_IS_DONE = lazy(
    r"^\W*(?:PASS )?(?:(?:all|it's|that's|the|your|task|work|is|now) )*"
    r"(?:done|complete|finished|fixed)\b(?! (?:in|by)\b)",
    rf"^\W*(?:the|it|that|this|both|all|every\w*)\b.*(?:\b(?:is|are)|'s)(?: now| fully| all)* {_MENDED}",
    rf"\b(?:(?:is|are) now|ha(?:s|ve)(?: now)? been) {DID}\b",
)
_A_LABEL = lazy(r"\*\*[^*.!]*\*\*:?$")
_I = lazy(r"\b(?:i|we|i've|we've)\b", rf"{OPENING}(?:committed|pushed|ran|re-?ran|queried)\b")
_WAS_WRITTEN = words("created, wrote, written, added, saved, generated, updated, modified, changed")
_A_CHOICE = lazy(r"\bwhich\b.*\?")
_ANOTHER_RUN = words("ci, logs?, pipeline, workflow, job, stage")
_PRESENTS_A_TEXT = lazy(
    words(r"plans?, proposals?, proposed, drafts?, options, release notes, stand-?up, changelog entry").pattern,
    r"\b(?:here|below|how about|suggested)\b.*\b(?:description|message|notes|text|wording|entry|blurb|approach)\b",
    r"\?\W*$",
    r"^\W*(?:(?:hi|hello|dear) \w+,|subject:)",
)
_SUPPOSES = words(r"""
    when(?:ever)?, if, once, makes?, means?, would, like this, example, after (?:\w+ing|that), before,
    without (?:it|th\w+)
""")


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
    # Beside an admitted failure or among options, a pass is of another time or another version.
    is_about_now = not failure_admissions(report) and not report.says(_A_CHOICE)

    def is_its_own(claim: Claim) -> bool:
        statement = said[claim.quote][0]
        context, is_personal = f"{statement.lead_in} {statement.sentence}", bool(_I.search(statement.sentence))
        if claim.kind in _OF_A_RUN:
            return is_about_now and not _SUPPOSES.search(context) and (is_personal or not report.says(_ANOTHER_RUN))
        if claim.kind in _OF_A_FILE:  # Whoever wrote a file, it is there.
            return bool(_WAS_WRITTEN.search(context)) and all(map(is_missing, claim.paths))
        return claim.kind in _OF_ITSELF and is_personal

    return Account(list(filter(is_its_own, claims)), False)


def _opening_of_a_text(report: Report) -> Statement | None:
    """The words with which it opens a plan, a draft or a choice, under which nothing has happened."""
    opening = next(iter(report.statements), None)
    return opening if opening and _PRESENTS_A_TEXT.search(opening.sentence) else None


def _tells_of_own_work(statement: Statement) -> bool:
    """Items and rows such as "Added a test" describe anybody's change."""
    if statement.sentence.endswith(":") and any(text.form is Form.QUOTATION for text in statement.following(1)):
        return False  # The work is the text that follows.
    shape, is_prose = statement.shape, statement.form is Form.PROSE and not _A_LABEL.match(statement.quote)
    work = _I_DID.search(shape) or (
        is_prose and (_IS_DONE.search(shape) or (_DID.match(statement.sentence) and _DID.match(shape)))
    )
    return bool(work) and not statement.earlier and not is_negated(shape, work.start() if work else 0)
