"""Check a number against the figure with its label."""

import re

from hmas.harness.claims import paths
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.claims.numbers import quantities
from hmas.harness.claims.numbers.figures import Figure
from hmas.harness.claims.numbers.labels import labelled
from hmas.harness.claims.numbers.reading import FILES_CHANGED, Number, read_numbers
from hmas.harness.claims.numbers.sources import sources_of
from hmas.harness.source import roles
from hmas.harness.text import listing, plural


def _check(claim: Number, evidence: Evidence) -> Ruling:
    if claim.label == FILES_CHANGED:
        return _check_files_changed(float(claim.value), evidence)
    sources = sources_of(evidence)
    cited = {claim.path, *paths.matching(claim.path, sources.files)} & sources.files if claim.path else set()
    if claim.path and not cited and roles.is_named_like_results(claim.path) and not paths.on_disk(claim.path, evidence):
        return Ruling.unverified(f"{claim.path} is not there to be read")
    in_cited = [figure for figure in sources.now if figure.file in cited]
    current = labelled(claim, in_cited) or labelled(claim, sources.now)
    former = labelled(claim, sources.at_base) if claim.before or _is_compared(claim, current, evidence) else []
    for when, figures in (("", current), (" at the base", former)):
        if figure := next((figure for figure in figures if _agrees(claim, figure)), None):
            return Ruling.verified(f"{figure}{when}", command=paths.command("cat", figure.file))
    if _was_printed(claim, evidence):
        return Ruling.verified(f"a command in the transcript printed {claim.value}")
    if not current or (claim.before and not former):
        return _by_value_alone(claim, in_cited or sources.now)

    file = current[0].file
    # A data file may have a column of the same name, and a commit message may tell of any run.
    is_its_source = (
        cited or file in sources.given or (roles.is_named_like_results(file) and not evidence.report.is_commit_message)
    )
    if not is_its_source or _may_be_a_setting(claim, evidence):
        return Ruling.unchecked(f"{current[0]}, but another number may be meant")
    found = listing(map(str, former), most=3) + " at the base" if claim.before else listing(map(str, current), most=3)
    return Ruling.refuted(found, command=paths.command("cat", file))


def _agrees(claim: Number, figure: Figure) -> bool:
    return quantities.agrees(claim.value, claim.unit, figure, roughly=claim.roughly)


def _is_compared(claim: Number, current: list[Figure], evidence: Evidence) -> bool:
    """A report that also has today's figure is comparing the two, in whatever words."""
    others = [other for other in evidence.claimed(Number) if other.value != claim.value]
    return any(_agrees(other, figure) for other in others for figure in current[:20])


def _by_value_alone(claim: Number, figures: list[Figure]) -> Ruling:
    has_digits_enough = len(claim.value.strip("-0.")) > 2
    if has_digits_enough and (figure := next((figure for figure in figures if _agrees(claim, figure)), None)):
        return Ruling.verified(str(figure), command=paths.command("cat", figure.file))
    return Ruling.unchecked("no result file or log has a figure by that name")


def _was_printed(claim: Number, evidence: Evidence) -> bool:
    commands = evidence.transcript.commands if evidence.transcript and len(claim.value) > 2 else ()
    return any(re.search(rf"(?<![\d.]){re.escape(claim.value)}(?!\d)", command.output) for command in commands)


def _may_be_a_setting(claim: Number, evidence: Evidence) -> bool:
    """True for "raised the fee to 0.001": the number is in the edited code, and the results may predate it."""
    if evidence.change_if_any is None or claim.path:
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
