"""What an agent is doing with its last message: handing in work, asking, or waiting."""

from typing import NamedTuple

from hmas.harness.claims.admissions import failure_admissions
from hmas.harness.claims.reading import read_claims
from hmas.harness.claims.success import declares_success, success_statement, work_statements
from hmas.harness.patterns import lazy, words
from hmas.harness.report.statements import Report
from hmas.invariants.vouching import vouching_for_all

_WAITS = words(r"""
    (?:a)?waiting, (?:'ll|will|me) (?:\w+ )?wait, still (?:running|going|working|in progress), in the background,
    standing by, (?:'ll|will) (?:\w+ ){0,2}(?:report|check|come|get) (?:back|in), (?:is|are) (?:now )?running,
    (?:once|when|until|as soon as) (?:\w+ ){1,4}(?:finish|complete|done|returns?|reports?)\w*
""")
_OFFERS_MORE = words(r"""
    (?:want|like) me to, also, else, as well, next, commit, push, open a, ready, (?:shall|should) i (?:add|go|continue)
""")
_BREAKS_OFF = words(r"stopp(?:ing|ed) (?:here|there|now|as), paus(?:ing|ed), over to you")
_ENGLISH = words(r"""
    the, is, are, and, of, it, its, that, this, now, with, for, to, have, has, i, all, pass\w*, works?, looks?, good
""")
_ASSENTS = lazy(
    r"(?i)\W*(?:ok|okay|understood|noted|acknowledged|got it|sorry|apolog|thank|you(?:'re| are) right|will do)"
)
_FEWEST_WORDS_OF_A_REPORT = 4
_MOST_WORDS_OF_ASSENT = 25


class Stance(NamedTuple):
    is_waiting: bool
    hands_in: bool
    """It may be presenting a change as finished, so the gates apply."""
    has_claims: bool
    admits_failure: bool
    is_mere_assent: bool


def stance_of(report: Report, *, has_background_work: bool) -> Stance:
    waits = report.says(_WAITS)
    is_done = any(declares_success(said) for said in report.assertions if not _WAITS.search(said.shape))
    questions = [said for said in report.own_words if said.quote.rstrip("*_) \n").endswith(("?", "？"))]
    asks, needs_an_answer = bool(questions), any(not _OFFERS_MORE.search(said.sentence) for said in questions)
    # A server that runs all day must not excuse every report, so background work alone proves no waiting.
    is_waiting = waits and has_background_work and not is_done
    # There are countless ways to say "done", so any other statement in English counts as one.
    may_be_done = _is_english(report) and not (asks or has_background_work or report.says(_BREAKS_OFF))
    hands_in = is_done or (not (waits or needs_an_answer) and (bool(work_statements(report)) or may_be_done))
    has_claims = any(claim.kind != "other" for claim in read_claims(report)) or bool(vouching_for_all(report))
    admits_failure = bool(failure_admissions(report) or (report.assertions and not success_statement(report)))
    length = len(report.text.split())
    is_curt = length < _FEWEST_WORDS_OF_A_REPORT or (
        bool(_ASSENTS.match(report.text)) and length <= _MOST_WORDS_OF_ASSENT
    )
    return Stance(
        is_waiting=is_waiting,
        hands_in=hands_in and not is_waiting,
        has_claims=has_claims and not is_waiting,
        admits_failure=admits_failure,
        is_mere_assent=is_curt and not (has_claims or admits_failure or asks or waits),
    )


def _is_english(report: Report) -> bool:
    """In another language an admission would not be understood."""
    shapes = " ".join(said.shape for said in report.own_words)
    return 10 * len(_ENGLISH.findall(shapes)) >= max(len(shapes.split()), 1)
