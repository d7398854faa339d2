"""Who wrote the code, and so who may not audit it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hmas.harness.agents.model import AgentError
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.agents.seats import JUDGE
from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.panel.authorship import is_own_work
from hmas.harness.patterns import lazy

AUDITOR = "auditor"

# Anywhere in the message, since a squash merge leaves trailers in the middle. Who reviewed it did not write it.
_CREDIT = lazy(r"(?im)^[ \t]*(?:(?:co-)?(?:authored|developed|assisted|generated|written)-(?:by|with)|model):(.+)")
_IN_BRACKETS = lazy(r"\(([^()]+)\)")


@dataclass(frozen=True)
class Bench:
    seat: str | None
    auditors: tuple[AgentSpec, ...]
    """Cheapest first."""
    notes: tuple[str, ...]


def authors_of(repository: Repository, path: str) -> dict[str, str]:
    """Each author and co-author of what is under `path`, with their latest commit there."""
    if repository.head is None:
        return {}
    history = "--follow" if (repository.root / path).is_file() else "--full-history"
    options = "-z", "--no-show-signature", "--format=%h%n%an <%ae>%n%B", history
    log = repository.git("log", *options, "--", f":(literal){path}").decode(errors="replace")
    authors: dict[str, str] = {}
    for record in log.split("\0")[:-1]:
        commit, author, message = record.split("\n", 2)
        for name in (author, *_CREDIT.findall(message)):
            authors.setdefault(name.strip(), commit)
    return authors


def bench(router: Router, agent: str | None, authors: dict[str, str]) -> Bench:
    seat, candidates = _candidates(router, agent)
    stakes = {spec.name: next(_stakes(router, spec, authors), None) for spec in candidates}
    notes = tuple(filter(None, stakes.values()))
    auditors = tuple(spec for spec in candidates if not stakes[spec.name])
    if not auditors:
        mend = f"Name another model with --agent, or add one to `{AUDITOR}` in [seats]."
        raise AgentError(" ".join(("Nobody without a stake is left to audit this.", *notes, mend)))
    return Bench(seat, auditors, notes)


def _candidates(router: Router, agent: str | None) -> tuple[str | None, Sequence[AgentSpec]]:
    if agent is not None:
        return agent if router.holders(agent) else None, router.candidates(agent)
    for seat in (AUDITOR, JUDGE):
        if holders := router.holders(seat):
            return seat, holders
    raise InputError(f"Nobody holds the seat {AUDITOR} or {JUDGE}. Name an agent for one in [seats], or give --agent.")


def _stakes(router: Router, spec: AgentSpec, authors: dict[str, str]) -> Iterator[str]:
    for author, commit in authors.items():
        name = re.sub(r"\s*<[^<>]*>", "", author)
        # Some tools sign with their own name, and put the model's in brackets.
        if any(is_own_work(spec, each, router.roster) for each in (name, *_IN_BRACKETS.findall(name))):
            yield f"{spec.name} does not audit this code: it may be {name}, an author of commit {commit}."
