"""From an observation that holds to a draft finding, unless there is a finding for it already."""

from collections.abc import Iterable
from dataclasses import dataclass

from hmas.harness.globs import matching
from hmas.invariants.audit.corpus import Corpus
from hmas.invariants.audit.evidence import anchor_line, measure
from hmas.invariants.audit.observations import Observation
from hmas.invariants.audit.titles import confirmed_title
from hmas.invariants.digests import digest
from hmas.invariants.findings.importing import slug_of
from hmas.invariants.findings.model import Evidence


@dataclass(frozen=True, kw_only=True)
class Draft:
    id: str
    title: str
    evidence: Evidence
    number: int
    found: str
    command: str
    path: str
    line: int
    quote: str
    auditor: str
    files: tuple[str, ...]
    """Those that the number was counted in."""

    @property
    def details(self) -> str:
        return f"Code found: {self.found}\nAt {self.path}:{self.line}: {self.quote}\nSee for yourself: {self.command}\n"


def checked(corpus: Corpus, seen: Observation, *, auditor: str) -> Draft:
    """Raises Rejection."""
    line = anchor_line(corpus, seen)
    measured = measure(corpus, seen)
    return Draft(
        id=_id_of(seen.evidence),
        title=confirmed_title(seen, measured),
        evidence=seen.evidence,
        path=seen.file,
        line=line,
        quote=seen.quote,
        auditor=auditor,
        **vars(measured),
    )


def same_finding(draft: Draft, known: Iterable[tuple[str, Evidence | None]]) -> str | None:
    """The id of one that says the same. A model seldom picks the same title, or the same glob, twice."""
    return next((id for id, evidence in known if id == draft.id or (evidence and _covers(evidence, draft))), None)


def _covers(earlier: Evidence, draft: Draft) -> bool:
    if _subject(earlier) != _subject(draft.evidence) or not (earlier.glob and draft.files):
        return False
    # An absence is about the place that lacks something, however widely it was looked for.
    files = [draft.path] if earlier.kind == "no_text" and draft.path in draft.files else draft.files
    is_of_one_file = earlier.kind in {"files", "lines"} and len(files) == 1
    is_wider = is_of_one_file and not earlier.glob.endswith(files[0].rpartition("/")[2])
    return not is_wider and len(matching([earlier.glob], files)) == len(files)


def _id_of(evidence: Evidence) -> str:
    """It rests on what was looked for, and not on the title, the number or the line, which all change."""
    kind, text = _subject(evidence)
    return f"{slug_of(f'{kind} {text or evidence.glob}')}-{digest(kind, text, evidence.glob)[:8]}"


def _subject(evidence: Evidence) -> tuple[str, str]:
    text = (evidence.text or "").strip()
    return evidence.kind, text.lower() if evidence.kind == "no_text" else text
