"""What an agent is doing with its last message: handing in work, asking, or waiting."""

from typing import NamedTuple

from hmas.harness.claims.admissions import failure_admissions
from hmas.harness.claims.reading import read_claims
from hmas.harness.claims.success import declares_success, success_statement, work_statements
from hmas.harness.patterns import lazy, words
from hmas.harness.report.statements import Report

_WAITS = words(r"""
    (?:a)?waiting, (?:'ll|will|me) (?:\w+ )?wait, still (?:running|going|working|in progress), in the background,
    standing by, (?:'ll|will) (?:\w+ ){0,2}(?:report|check|come|get) (?:back|in), (?:is|are) (?:now )?running,
    (?:once|when|until|as soon as) (?:\w+ ){1,4}(?:finish|complete|done|returns?|reports?)\w*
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
    asks = any(said.quote.rstrip("*_) \n").endswith("?") for said in report.own_words)
    # A server that runs all day must not excuse every report, so background work alone proves no waiting.
    is_waiting = waits and has_background_work and not is_done
    hands_in = is_done or (not waits and (bool(work_statements(report)) or not (asks or has_background_work)))
    has_claims = any(claim.kind != "other" for claim in read_claims(report))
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
