"""`hmas audit`: show the code to an auditor, batch by batch, and keep what code can confirm."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hmas.harness.agents.router import Router
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.errors import InputError
from hmas.harness.panel.blinding import Blind
from hmas.harness.text import listing
from hmas.invariants.audit.auditors import Auditors
from hmas.invariants.audit.batches import batched, choose, file_list, may_hold_secrets
from hmas.invariants.audit.corpus import Corpus
from hmas.invariants.audit.prompt import request_for
from hmas.invariants.audit.report import AuditReport
from hmas.invariants.audit.sifting import Sieve
from hmas.invariants.audit.stake import authors_of, bench
from hmas.invariants.project import Project

NO_REPLY = "no valid reply"

_SHARE_OF_THE_LIST = 4


def audit(
    project: Project,
    path: Path | None,
    *,
    agent: str | None,
    batch_size: int,
    limit: int,
    dry_run: bool,
    progress: Callable[[str], None],
) -> AuditReport:
    """Raises an AgentError if every auditor has a stake. One that fails leaves the report incomplete."""
    corpus, place = Corpus(project), _from_the_root(project, path)
    under = [each for each in corpus.paths if place in {".", each} or each.startswith(f"{place}/")]
    texts, unread = choose(corpus, under, limit=limit)
    router = Router(project.config, folder=project.repository.root, store=project.store)
    authors = authors_of(project.repository, place)

    redacted = project.redactor.text
    texts = {each: redacted(text) for each, text in texts.items()}
    listed = [each for each in dict.fromkeys([*under, *corpus.paths]) if not may_hold_secrets(each)]
    files = redacted(file_list(listed, room=batch_size // _SHARE_OF_THE_LIST))
    everything = [files, *texts.values()]
    blind = Blind(list(_mentioned(authors, everything)), "", everything)
    exhibits = {each: Exhibit(blind.artifact(each), blind.artifact(text)) for each, text in texts.items()}
    files = blind.artifact(files)
    batches, too_long = batched(exhibits, room=batch_size - len(files.encode(errors="replace")))
    report = AuditReport(place, unread=unread | too_long)
    if not batches:
        raise InputError(_nothing_to_read(report))

    seated = bench(router, agent, authors)
    auditors, sieve = Auditors(router, seated), Sieve(project, corpus, report, writes=not dry_run)
    report.notes += [*project.config.notes, *project.notes, *seated.notes]
    if project.repository.is_shallow:
        report.notes.append("This clone is shallow, so an auditor may have written the code in an earlier commit.")
    spent_before = _spent(router)
    for number, batch in enumerate(batches, 1):
        progress(f"Auditing batch {number} of {len(batches)}")
        shown = {part.path for part in batch}
        answer, problems = auditors.ask(request_for(files, [part.exhibit for part in batch], alias=blind.prefix))
        report.notes += (f"Batch {number} of {len(batches)}: {problem}" for problem in problems)
        if answer is None:
            report.complete = False
            report.unread |= dict.fromkeys(sorted(shown), NO_REPLY)
        else:
            report.auditors = list(dict.fromkeys([*report.auditors, answer.agent.name]))
            sieve.sift([_revealed(blind, each) for each in answer.value], shown=shown, auditor=answer.agent.name)
    report.read = [each for each in texts if each not in report.unread]
    report.cost = round(_spent(router) - spent_before, 9)
    report.notes += filter(None, [router.meter.problem])
    return report


def _from_the_root(project: Project, path: Path | None) -> str:
    root = project.repository.root.resolve()
    if path is None:
        return "."
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long.)
        raise InputError(f"{path}: there is no such file or folder.")
    if not path.resolve().is_relative_to(root):
        raise InputError(f"{path} is outside the repository at {root}. Run the audit in the repository that has it.")
    return path.resolve().relative_to(root).as_posix()


def _nothing_to_read(report: AuditReport) -> str:
    if not report.unread:
        return f"{report.path}: there is nothing to audit. Empty files, those that git ignores and .hmas are left out."
    return f"{report.path}: nothing can be read: {listing(f'{path} ({why})' for path, why in report.unread.items())}."


def _mentioned(authors: Iterable[str], texts: Iterable[str]) -> Iterator[str]:
    """A long history has thousands of authors, and looking for each one in every file would take minutes."""
    words = set(re.findall(r"[^\W_]+", "\n".join(texts).lower()))
    for author in authors:
        if any(part and words.issuperset(re.findall(r"[^\W_]+", part)) for part in re.split("[<(/]", author.lower())):
            yield author


def _revealed(blind: Blind, values: Mapping[str, Any], depth: int = 1) -> dict[str, Any]:
    """Evidence is computed on the real files, which have the names and not their aliases."""

    def real(value: object) -> object:
        if isinstance(value, Mapping) and depth:
            return _revealed(blind, value, depth - 1)
        return blind.revealed(value) if isinstance(value, str) else value

    return {key: real(value) for key, value in values.items()}


def _spent(router: Router) -> float:
    """From the ledger, which also has the calls that failed."""
    return router.meter.purses[0].spent("run", run=router.meter.run)
