"""Check a number against the figure with its label."""

import math
import re

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import ClaimKind, Ruling, Status
from hmas.harness.claims.numbers import derived, quantities
from hmas.harness.claims.numbers.figures import Figure
from hmas.harness.claims.numbers.labels import labelled, with_its_key, words_between
from hmas.harness.claims.numbers.reading import FILES_CHANGED, Number, read_numbers
from hmas.harness.claims.numbers.sources import sources_of
from hmas.harness.patterns import words
from hmas.harness.source import roles
from hmas.harness.text import listing, plural

MOST_ROWS_IN_QUESTION = 10
FARTHEST_LABEL = 5

_SETS_ROWS_AGAINST_EACH_OTHER = words(
    r"than, beats?, ahead, behind, over, vs, versus, against, gap, leads?, trails?, compared"
)


def _check(claim: Number, evidence: Evidence) -> Ruling:
    if claim.label == FILES_CHANGED:
        return _check_files_changed(float(claim.value), evidence)
    sources = sources_of(evidence)
    cited = {claim.path, *paths.matching(claim.path, sources.files)} & sources.files if claim.path else set()
    if claim.path and not cited and roles.is_named_like_results(claim.path) and not paths.on_disk(claim.path, evidence):
        return Ruling.unverified(f"{claim.path} is not there to be read")
    in_cited = [figure for figure in sources.now if figure.file in cited]
    current = labelled(claim, in_cited) or labelled(claim, sources.now)
    if claim.relation == "differs by":
        return _check_difference(claim, current, evidence)
    former = labelled(claim, sources.at_base) if claim.before or _is_compared(claim, current, evidence) else []
    worked_out = [*derived.aggregates(current), *derived.aggregates(with_its_key(claim, sources.now))]
    for when, figures in (
        ("", current),
        (" at the base", former),
        ("", worked_out if claim.relation == "equals" else []),
    ):
        if figure := next((figure for figure in figures if _agrees(claim, figure)), None):
            return Ruling.verified(f"{figure}{when}", command=paths.command("cat", figure.file))
    if any(
        claim.value in figure.owner and figure.value == float(claim.value)
        for figure in with_its_key(claim, sources.now)
    ):
        return Ruling.unchecked("the number only names a row")
    if _was_printed(claim, evidence):
        return Ruling.verified(f"a command in the transcript printed {claim.value}")
    if not current and cited and claim.has_exact_label:
        return Ruling.unverified(f"{claim.path} has no figure called {claim.label}")
    if not current or (claim.before and not former):
        return _by_value_alone(claim, in_cited or sources.now)
    if all(math.isnan(figure.value) for figure in current):
        return Ruling.unverified(str(current[0]), command=paths.command("cat", current[0].file))
    # A key that is not right beside the number may belong to another, and then the value is the better guide.
    distance = words_between(claim, current[0])
    if distance > 1 and (by_value := _by_value_alone(claim, in_cited or sources.now)).status is Status.VERIFIED:
        return by_value
    is_of_another_file = cited and current[0].file not in cited
    if (
        is_of_another_file
        or distance > FARTHEST_LABEL
        or sum(figure.file == current[0].file for figure in current) > MOST_ROWS_IN_QUESTION
    ):
        return Ruling.unchecked(f"it is not clear which {current[0].key} in {current[0].file} is meant")
    found = listing(map(str, former), most=3) + " at the base" if claim.before else listing(map(str, current), most=3)
    return _mismatch(claim, found, current[0], evidence)


def _check_difference(claim: Number, current: list[Figure], evidence: Evidence) -> Ruling:
    """Against the same figure at the base, or against those of other rows."""
    sources = sources_of(evidence)
    its_own = [*current, *labelled(claim, sources.at_base)]
    others = [figure for figure in with_its_key(claim, sources.now) if figure not in current]
    # A comparison with the base is taken for granted, unless the report sets one row against another.
    compared = its_own + (others if _SETS_ROWS_AGAINST_EACH_OTHER.search(claim.context) or len(its_own) < 2 else [])
    compared = list({figure.value: figure for figure in (*compared, *derived.aggregates(current))}.values())
    if not current or not 1 < len(compared) <= derived.MOST_COMPARED:
        return Ruling.unchecked("it is not clear which figures are compared")
    if pair := derived.pair_that_differs_so(claim, compared):
        return Ruling.verified(f"{pair[0].key} is {pair[0].value:.6g} and {pair[1].value:.6g} in {pair[0].file}")
    values = listing((f"{figure.value:.6g}" for figure in compared), most=6)
    return _mismatch(claim, f"no two values of {current[0].key} differ by that: {values}", current[0], evidence)


def _mismatch(claim: Number, found: str, figure: Figure, evidence: Evidence) -> Ruling:
    # A data file may have a column of the same name, and a commit message may tell of any run.
    is_a_result = roles.is_named_like_results(figure.file) and not evidence.report.is_commit_message
    is_its_source = claim.path or is_a_result or figure.file in sources_of(evidence).given
    if not is_its_source or _may_be_a_setting(claim, evidence):
        return Ruling.unchecked(f"{found}, but another number may be meant")
    return Ruling.refuted(found, command=paths.command("cat", figure.file))


def _agrees(claim: Number, figure: Figure) -> bool:
    if claim.relation in {"above", "below"}:
        side = 1 if claim.relation == "above" else -1
        bound = float(claim.value)
        return any(
            side * ((abs(value) if bound > 0 else value) - bound) >= 0
            for value in quantities.in_unit(figure, claim.unit)
        )
    return quantities.agrees(claim.value, claim.unit, figure, roughly=claim.roughly)


def _is_compared(claim: Number, current: list[Figure], evidence: Evidence) -> bool:
    """A report that also has today's figure is comparing the two, in whatever words."""
    others = [other for other in evidence.claimed(Number) if other.value != claim.value and other.relation == "equals"]
    return any(_agrees(other, figure) for other in others for figure in current[:20])


def _by_value_alone(claim: Number, figures: list[Figure]) -> Ruling:
    has_digits_enough = claim.relation == "equals" and len(claim.value.strip("-0.")) > (1 if claim.path else 2)
    if has_digits_enough and (figure := next((figure for figure in figures if _agrees(claim, figure)), None)):
        return Ruling.verified(str(figure), command=paths.command("cat", figure.file))
    return Ruling.unchecked("no result file or log has a figure by that name")


def _was_printed(claim: Number, evidence: Evidence) -> bool:
    commands = evidence.transcript.commands if evidence.transcript and len(claim.value) > 2 else ()
    return any(re.search(rf"(?<![\d.]){re.escape(claim.value)}(?!\d)", command.output) for command in commands)


def _may_be_a_setting(claim: Number, evidence: Evidence) -> bool:
    """True for "raised the fee to 0.001": the number is in the edited code, and the results may predate it."""
    if evidence.change_if_any is None or claim.has_exact_label:
        return False
    change = evidence.change
    edited = (
        path for path in evidence.source.readable if not (roles.is_prose(path) or roles.is_named_like_results(path))
    )
    lines = (line for path in edited for line in change.added_lines(path) + change.removed_lines(path))
    return any(re.search(rf"(?<![\w.]){re.escape(claim.value)}(?![\w.])", line) for line in lines)


def _check_files_changed(count: float, evidence: Evidence) -> Ruling:
    change = evidence.change
    found = f"{plural(len(change.files), 'file')} changed"
    if count < len(change.files):
        # Git counts a rename once and leaves untracked files out, and the count may be of one commit.
        return Ruling.unchecked(found)
    return (Ruling.verified if count == len(change.files) else Ruling.refuted)(found, command=change.diff_command)


number = ClaimKind(Number, read_numbers, _check, cue=r"\b\d|CODE")
