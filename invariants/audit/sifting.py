"""Sort what an auditor said into new drafts, known findings and rejections."""

from collections.abc import Collection, Mapping

from hmas.harness.text import shortened
from hmas.invariants.audit.corpus import Corpus
from hmas.invariants.audit.drafts import Draft, checked, same_finding
from hmas.invariants.audit.observations import Rejection, read_observation
from hmas.invariants.audit.report import AuditReport, Known, Rejected
from hmas.invariants.findings.lifecycle import write_draft
from hmas.invariants.findings.model import read_findings
from hmas.invariants.findings.standing import standing_of
from hmas.invariants.project import Project

_MOST_IN_A_REPLY = 50


class Sieve:
    def __init__(self, project: Project, corpus: Corpus, report: AuditReport, *, writes: bool) -> None:
        self._project = project
        self._corpus = corpus
        self._report = report
        self._writes = writes
        findings = read_findings(project.tree).values()
        self._standings = {each.id: standing_of(project.invariants, each, {}) for each in findings}

    def sift(self, said: list[Mapping[str, object]], *, shown: Collection[str], auditor: str) -> None:
        """`shown` are the files that the auditor was given. Drafts are written at once, so that a stop loses none."""
        for place, values in enumerate(said):
            try:
                if place >= _MOST_IN_A_REPLY:
                    raise Rejection(f"only the first {_MOST_IN_A_REPLY} of a reply are checked")
                seen = read_observation(values)
                if seen.file not in shown:
                    raise Rejection("its quote is not from a file that the auditor was shown")
                self._keep(checked(self._corpus, seen, auditor=auditor))
            except Rejection as reason:
                title = self._project.redactor.text(str(values.get("title") or "(no title)"))
                self._report.rejected.append(Rejected(shortened(title, 200), str(reason), auditor))

    def _keep(self, draft: Draft) -> None:
        report, words = self._report, "\n".join(filter(None, vars(draft.evidence).values()))
        if self._project.redactor.text(words) != words:
            raise Rejection("its evidence holds what looks like a secret")
        if id := same_finding(draft, ((id, each.finding.evidence) for id, each in self._standings.items())):
            if all(each.id != id for each in report.known):
                standing = self._standings[id]
                report.known.append(Known(id, standing.finding.title, standing.state, draft.found))
        elif not same_finding(draft, ((each.id, each.evidence) for each in report.findings)):
            report.findings.append(draft)
            if self._writes:
                texts = {"title": draft.title, "details": draft.details, "source": f"audit by {draft.auditor}"}
                write_draft(self._project, draft.id, evidence=draft.evidence, **texts)
